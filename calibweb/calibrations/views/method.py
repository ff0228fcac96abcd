"""A method's own plots and tables, and the reference page of all methods."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analytics.exhibits import Fact, Table
from calibweb.calibrations.declarations import catalogue, describe
from calibweb.calibrations.figures import method_plots
from calibweb.calibrations.results import ClassResults, Results
from calibweb.calibrations.views.frame import Answer, find_calibration, render_results
from calibweb.projects.pages import Request


@require_safe
def method(request: Request, pk: int) -> HttpResponse:
    calibration = find_calibration(request, pk)
    return render_results(request, calibration, "calibrations/method.html", _exhibits)


def _exhibits(results: Results | ClassResults) -> Answer:
    return {
        "method": describe(type(results.calibration.plan.recipe.model)),
        "facts": results.exhibits(Fact),
        "charts": method_plots(results),
        "tables": [(table, table.rows.to_dict("split")) for table in results.exhibits(Table)],
    }


@require_safe
def reference(request: Request) -> HttpResponse:
    kinds = catalogue()
    sections = [
        ("models", "Models", kinds["models"]),
        ("steps", "Preprocessing", kinds["steps"]),
        ("schemes", "Cross-validation", kinds["schemes"]),
    ]
    return render(request, "calibrations/reference.html", {"sections": sections})
