"""The grid, a station's charts, and alarms."""

from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from calibweb.datasets.forms import ReasonForm
from calibweb.projects.access import Can, require
from calibweb.projects.models import Project
from calibweb.projects.pages import Request, find, page_of
from calibweb.registry.models import ModelVersion, ProductVersion, State
from calibweb.routine import figures
from calibweb.routine.forms import CountForm, MarkForm, PeriodForm
from calibweb.routine.grid import Survey, is_remedied, standing_of
from calibweb.routine.history import History, start_of_latest
from calibweb.routine.models import Alarm, Finding, Result, Station, Transfer
from calibweb.routine.services import alarms, exports, instruments
from calibweb.routine.suggestions import USUAL_COUNT
from calibweb.routine.suggestions import suggestions as suggested
from calibweb.submissions.forms import cleaned, showing_errors
from calibweb.ui.numbers import counted

LATEST = 20  # reference checks, which is ISO 12099's least for a standard error
MOST_LISTED = 10


@require_safe
def everywhere(request: Request) -> HttpResponse:
    projects = Project.objects.visible_to(request.user).select_related("lab")
    grids = Survey(list(projects.order_by("lab__name", "name"))).grids()
    return render(request, "routine/everywhere.html", {"grids": grids})


@require_safe
def monitoring(request: Request, pk: int) -> HttpResponse:
    project = find(request, Project, pk)
    listed = Alarm.objects.filter(project=project).with_findings().select_related("closed_by")
    context = {
        "grids": Survey([project]).grids(),
        "page": page_of(request, listed.order_by(F("closed_at").desc(nulls_first=True), "-pk")),
    }
    return render(request, "routine/monitoring.html", context)


@require_safe
def station(request: Request, pk: int) -> HttpResponse:
    found = find(request, Station.objects.select_related("model", "instrument"), pk)
    period = PeriodForm(request.GET)
    since = start_of_latest(found) if period.is_latest else period.since
    history, standing = History(found, since), standing_of(found)
    version = _current(history, standing.versions)
    open_alarms = list(found.alarms.open().with_findings())
    remedied = [
        alarm
        for alarm in open_alarms
        if all(
            is_remedied(one, found.instrument, standing.versions)
            for one in alarm.grounds
            if one.station == found
        )
    ]
    context = _charts(history, version) | {
        "period": period,
        "since": since,
        "standing": standing,
        "fitted": version.fitted_on(found.instrument.name_in(version)),
        "alarms": [one for one in open_alarms if one not in remedied],
        "remedied": remedied,
        "closed": found.alarms.exclude(closed_at=None)[:MOST_LISTED],
        "marks": found.instrument.marks.select_related("created_by")[:MOST_LISTED],
        "mark_form": MarkForm(),
        "count": len(history.distances),
        "has_known_check_sample": history.check_samples["reported"].any(),
        **_latest_checks(history, version),
    }
    return render(request, "routine/station.html", context)


@require_safe
def suggestions(request: Request, pk: int) -> HttpResponse:
    station, form = find(request, Station, pk), CountForm(request.GET)
    found = suggested(station, form.cleaned_data["count"] if form.is_valid() else USUAL_COUNT)
    return render(request, "routine/suggestions.html", {"suggestions": found})


@require_POST
def mark(request: Request, pk: int) -> HttpResponse:
    found = find(request, Station, pk)
    with showing_errors(request):
        instruments.mark(request.user, found.instrument, **cleaned(MarkForm(request.POST)))
    return redirect(found)


@require_http_methods(["GET", "POST"])
def alarm(request: Request, pk: int) -> HttpResponse:
    found = find(request, Alarm.objects.with_findings(), pk)
    if request.method == "POST":
        require(request.user, found.project, Can.RELEASE)
        with showing_errors(request):
            alarms.close(request.user, found, **cleaned(ReasonForm(request.POST)))
        return redirect(found)
    chosen = request.GET.get("finding")
    shown = next((one for one in found.grounds if str(one.pk) == chosen), found.grounds[0])
    station, survey = shown.station, Survey([found.project])
    serving = {one: survey.standing(one.station).versions for one in found.grounds}
    evidence = Result.on_record.shown_in([found.project]).filter(pk__in=shown.evidence)
    evidence = evidence.order_by("measured_at", "pk")
    history = History.around(station, shown.since, shown.found_at)
    context = _charts(history, shown.version) | {
        "alarm": found,
        "shown": shown,
        "findings": [
            (one, _affected(one), is_remedied(one, found.instrument, serving[one]))
            for one in found.grounds
        ],
        "evidence": exports.with_references(evidence, [found.project]),
        "transfers": Transfer.objects.filter(updates__alarm=found).distinct()[:3],
        "compare_url": _where_to_compare(found, serving),
    }
    return render(request, "routine/alarm.html", context)


def _affected(finding: Finding) -> int:
    results = finding.station.results.filter(version=finding.version_id)
    results = results.filter(measured_at__gte=finding.since)
    closed_at = finding.alarm.closed_at
    return (results.filter(measured_at__lte=closed_at) if closed_at else results).count()


def _where_to_compare(alarm: Alarm, serving: dict[Finding, list[ModelVersion]]) -> str:
    """Remedies start from the version in use, which may have replaced the alarm's."""
    versions = [one for own in serving.values() for one in own if not one.calibration.is_classifier]
    # An alarm may have led to the suspension of its version, which is then the one to mend.
    versions = versions or [
        one.version for one in serving if not one.version.calibration.is_classifier
    ]
    own = [one for one in versions if one.project_id == alarm.project_id]
    products = ProductVersion.objects.filter(
        project=alarm.project_id, parts__version__in=own, state__in=[State.IN_USE, State.SUSPENDED]
    )
    is_suspended = Q(state=State.SUSPENDED)
    ranked: QuerySet[Any] = products.annotate(found=Count("parts"), is_suspended=is_suspended)
    if product := ranked.order_by("is_suspended", "-found", "-pk").first():
        return reverse("routine:start_product_update", args=[product.pk])
    return reverse("routine:start_update", args=[own[0].pk]) if own else ""


def _current(history: History, serving: list[ModelVersion]) -> ModelVersion:
    """Of the versions that serve, the one that gave the latest result; or the last that did."""
    latest = history.station.results.values_list("version", flat=True).first()
    versions = serving or list(history.versions.values())[::-1]
    return max(versions, key=lambda one: one.pk == latest)


def _charts(history: History, version: ModelVersion) -> dict[str, Any]:
    unit = version.calibration.unit
    return {
        "station": history.station,
        "version": version,
        "calibration": version.calibration,
        "differences": figures.differences(history, unit),
        "plots": [*figures.distances(history), *figures.check_samples(history, unit)],
    }


def _latest_checks(history: History, version: ModelVersion) -> dict[str, Any]:
    """The error is that of what gives results now: this version, with its present adjustment."""
    checks, applying = history.references, history.station.adjustments.filter(version=version)
    adjustment = applying.filter(ended_at=None).exclude(started_at=None).first()
    is_alike = checks["adjustment"] == adjustment.pk if adjustment else checks["adjustment"].isna()
    latest = checks[(checks["version"] == version.pk) & is_alike].tail(LATEST)
    if latest.empty:
        return {"checks": len(checks)}
    return {
        "checks": len(checks),
        "latest": f"last {counted(len(latest), 'check')}",
        "bias": latest["difference"].mean(),
        "rmsep": (latest["difference"] ** 2).mean() ** 0.5,
        "wrong": int(latest["wrong"].sum()),
        "mistakes": checks[checks["wrong"] & (checks["label"] != "")][::-1][:LATEST].to_dict(
            "records"
        ),
    }
