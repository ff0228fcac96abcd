"""The project's registry, and one named model or product."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from calibweb.projects.models import Project
from calibweb.projects.pages import Request, find, page_of
from calibweb.registry.forms import DayForm, RollBackForm
from calibweb.registry.models import (
    CLOSED,
    ModelVersion,
    Named,
    NamedModel,
    Part,
    ProductVersion,
    State,
    Version,
)
from calibweb.registry.services import use
from calibweb.submissions.forms import cleaned, showing_errors
from calibweb.ui.times import day_span


@require_safe
def registry(request: Request, pk: int) -> HttpResponse:
    project = find(request, Project, pk)
    serving = Part.objects.filter(
        version__model=OuterRef("pk"), product_version__state=State.IN_USE
    )
    page = page_of(
        request, _with_versions(project, ModelVersion).annotate(serves_a_product=Exists(serving))
    )
    context = {
        "page": page,
        "models": [_standing(one) for one in page],
        "products": [_standing(one) for one in _with_versions(project, ProductVersion)],
        "received": [*_received(project, ProductVersion), *_received(project, ModelVersion)],
    }
    return render(request, "registry/list.html", context)


def _with_versions(project: Project, kind: Any) -> QuerySet[Any]:
    named: QuerySet[Any] = kind.named_kind().objects.filter(project=project)
    return named.prefetch_related(Prefetch("versions", kind.objects.with_sources()))


def _received(project: Project, kind: Any) -> QuerySet[Any]:
    shares: QuerySet[Any] = kind.share_kind().objects.listed_in([project]).exclude(project=project)
    versions = Prefetch("version", kind.objects.with_sources())
    return shares.select_related("project__lab").prefetch_related(versions)


@require_safe
def named(request: Request, pk: int, kind: type[Version]) -> HttpResponse:
    found = find(request, kind.named_kind(), pk)
    versions = found.versions.with_sources().select_related("submitted_by")
    periods = kind.period_kind().objects.filter(version__in=versions).select_related("version")
    form = DayForm(request.GET if "day" in request.GET else None)
    if form.is_valid():
        periods = periods.overlapping(*day_span(form.cleaned_data["day"], request.project.lab.zone))
    else:
        periods = periods[:20]
    context = {
        "named": found,
        "views": kind.views,
        "form": form,
        "periods": periods,
        "fallback": use.fallback(found),
    }
    if isinstance(found, NamedModel):
        versions = versions.select_related("evaluation").prefetch_related(
            "calibration__evaluations"
        )
        live = ProductVersion.objects.with_sources().exclude(state__in=CLOSED)
        context["products"] = live.filter(parts__version__model=found).distinct()
    context["page"] = page_of(request, versions)
    return render(request, f"registry/{kind.noun}.html", context)


@require_POST
def roll_back(request: Request, pk: int, kind: type[Version]) -> HttpResponse:
    found = find(request, kind.named_kind(), pk)
    with showing_errors(request):
        version = use.roll_back(request.user, found, **cleaned(RollBackForm(request.POST, found)))
        messages.success(request, f"Version {version.number} is in use again.")
    return redirect(found)


def _standing(named: Named) -> tuple[Named, Any, Version, list[Version]]:
    """A model or a product, its version in use, its newest, and those that are stopped."""
    versions = list(named.versions.all())
    in_use = next((one for one in versions if one.state == "in_use"), None)
    return named, in_use, versions[0], [one for one in versions if one.stopped_because]
