"""Submitting a model, its review page, and its report."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from calibweb.calibrations import corrections, figures
from calibweb.calibrations.results import ClassResults, Results, results_of
from calibweb.calibrations.scores import strongest
from calibweb.calibrations.tiles import tiles
from calibweb.calibrations.validation.classes import class_tables
from calibweb.calibrations.validation.evaluation import other_evaluation_blocks, seal_of
from calibweb.calibrations.validation.evidence import bases, class_bases
from calibweb.calibrations.validation.exclusions import exclusion_section
from calibweb.calibrations.validation.report import report_context
from calibweb.calibrations.validation.services import start_report
from calibweb.calibrations.validation.statistics import agreement_plots
from calibweb.calibrations.views.frame import find_calibration, render_tab
from calibweb.projects.access import Can, require
from calibweb.projects.pages import Request
from calibweb.registry import comparison
from calibweb.registry.dossier import dossier
from calibweb.registry.forms import SubmitForm
from calibweb.registry.models import USABLE, ModelVersion, NamedModel, ProductVersion, State
from calibweb.registry.remedies import remedy_review
from calibweb.registry.review_findings import load_for_review, review_findings
from calibweb.registry.services import checks, review
from calibweb.registry.views.signing import find_version
from calibweb.submissions.forms import posted, showing_errors

MOST_CORRECTIONS = 200
MOST_PRODUCTS = 20


@require_http_methods(["GET", "POST"])
def submit(request: Request, pk: int) -> HttpResponse:
    calibration = find_calibration(request, pk)
    require(request.user, calibration.project, Can.BUILD)
    related = Q(calibration__line=calibration.line_id) | Q(model__name=calibration.line.name)
    earlier = ModelVersion.objects.filter(related, project=calibration.project).first()
    form = SubmitForm(posted(request), results_of(calibration), earlier)
    if form.is_valid():
        with showing_errors(form):
            return redirect(review.submit(request.user, calibration, **form.submission()))
    named = NamedModel.objects.filter(project=calibration.project, target=calibration.target)
    context = {"form": form, "named": named, "evaluation": calibration.evaluations.first()}
    context["seal"] = seal_of(calibration)
    return render_tab(request, calibration, "registry/submit.html", context)


@require_POST
def recompute(request: Request, pk: int) -> HttpResponse:
    return redirect(checks.start_recomputation(request.user, find_version(request, pk)))


@require_http_methods(["GET", "POST"])
def report(request: Request, pk: int) -> HttpResponse:
    found = find_version(request, pk)
    if request.method == "POST":
        return redirect(start_report(request.user, found.calibration, dossier(found)))
    context: dict[str, Any] = {"version": found}
    try:
        context |= report_context(found.calibration, dossier(found))
    except PermissionDenied as why:
        context["closed"] = why
    return render(request, "registry/report.html", context)


def review_page(request: Request, version: ModelVersion, context: dict[str, Any]) -> HttpResponse:
    load_for_review([version])
    in_use = ProductVersion.objects.filter(state=State.IN_USE).select_related("product")
    older = {
        "parts__version__model": version.model_id,
        "parts__version__number__lt": version.number,
    }
    context |= {
        "outdated_products": in_use.filter(**older).distinct() if version.state in USABLE else [],
        "calibration": version.calibration,
        "recomputation": version.recomputations.first(),
        "products": ProductVersion.objects.with_sources().filter(parts__version=version)[
            :MOST_PRODUCTS
        ],
    }
    try:
        context |= _evidence(version, results_of(version.calibration))
    except PermissionDenied as why:
        context["closed"] = why
    return render(request, "registry/version.html", context)


def _evidence(version: ModelVersion, results: Results | ClassResults) -> dict[str, Any]:
    calibration, reasons = version.calibration, version.exclusion_reasons
    since = corrections.made_since(calibration)
    made = [*corrections.made_before(calibration), *since]
    predicted = results.samples["predicted"]
    evaluation, score = version.shown_evaluation, version.evidence
    drawn, tables = list(figures.workbench_plots(results).values()), []
    if isinstance(results, ClassResults):
        tables = class_tables(strongest(class_bases(results, evaluation)))
    elif evaluation:
        drawn = agreement_plots(strongest(bases(results, evaluation)))
    return {
        "score": score,
        "class_tables": tables,
        "other_evaluations": other_evaluation_blocks(calibration, evaluation),
        "tiles": tiles(calibration, evaluation),
        "points": review_findings(version, results),
        "plot": drawn[0],
        "limits": getattr(calibration.fitted, "limits", None),
        "exclusions": exclusion_section(results, {int(row): reasons[row] for row in reasons}),
        "corrections": [
            (one, predicted.get(one.change.row), one in since) for one in made[:MOST_CORRECTIONS]
        ],
        "correction_count": len(made),
        "comparison": comparison.with_version_in_use(version, results),
        "remedies": remedy_review({calibration.target: version}, {}),
    }
