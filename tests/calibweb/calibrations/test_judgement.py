"""The grade, the error in a new week and the choice of detection, in pages and the API."""

import numpy as np
from django.urls import reverse

from calibweb.calibrations import computing
from calibweb.calibrations.automatic.models import Search
from calibweb.calibrations.models import Calibration
from tests.fixtures.datasets import labelled_mixtures

PLS = {"model": {"kind": "pls", "components": 3}}


def with_weeks(*shape):
    spectra = labelled_mixtures(*shape)
    spectra.table["week"] = np.arange(len(spectra)) // 8
    return spectra


def test_pages_and_the_api_give_the_grade_and_the_error_of_a_new_week(
    api, signed_in, analyst, make_calibration, make_version
):
    made = make_calibration(PLS, version=make_version(with_weeks()))
    found = api(analyst).get(f"/api/v1/calibrations/{made.pk}/").json()
    assert found["statistics"]["new_group"]["rmse"] == made.fitted.new_group.rmse
    assert found["evidence"]["figures"]["grade"] == "excellent"
    client = signed_in(analyst)
    for name in ("detail", "report"):
        text = client.get(reverse(f"calibrations:{name}", args=[made.pk])).text
        assert all(words in text for words in ("Excellent", "New week", "SECV", "RPD")), name

    forward = PLS | {"validation": {"kind": "forward", "column": "week"}}
    made = make_calibration(forward, version=made.dataset_version)
    assert made.statistics["cross_validation"]["count"] == 24
    for name in ("detail", "statistics", "diagnostics", "report"):
        assert client.get(reverse(f"calibrations:{name}", args=[made.pk])).status_code == 200


def test_a_calibration_of_an_earlier_release_is_graded_anew_and_keeps_its_verdicts(
    make_calibration,
):
    made = make_calibration(PLS)
    del made.recipe["noise"]["detection"]
    stored = {"count": 40, "rmse": 0.5, "bias": 0, "r2": -0.66, "rep": 4, "grade": "good"}
    made.statistics["cross_validation"] = dict(stored)
    figures = made.evidence.figures
    assert (figures["grade"], figures["rep_grade"]) == ("poor", "good")
    assert made.statistics["cross_validation"] == stored
    assert computing.recompute(made).recipe.noise.detection


def test_detection_is_chosen_where_a_calibration_or_a_search_begins(
    signed_in, analyst, project, make_version, run_jobs
):
    client, version = signed_in(analyst), make_version(with_weeks(24, 10))
    asked = {"dataset_version": version.pk, "targets": "c1", "detection": "on"}
    client.post(reverse("calibrations:new", args=[project.pk]), asked | {"method": "pls"})
    url = reverse("calibrations:new_search", args=[project.pk])
    client.post(url, asked | {"seconds": 60, "seed": 0})
    run_jobs()
    search = Search.objects.get()
    assert Calibration.objects.filter(short_listings=None).count() == 1
    assert all(one.fitted.recipe.noise.detection for one in Calibration.objects.all())
    best = search.short_list.get(role="accurate").calibration
    assert computing.recompute(best).recipe.noise.detection
    assert "New week" in client.get(search.get_absolute_url()).text
