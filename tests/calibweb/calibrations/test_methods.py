"""Every method, through the pages and the API."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import analytics
from analytics import Spectra
from calibweb import plots
from calibweb.calibrations.declarations import catalogue
from calibweb.calibrations.models import Calibration
from calibweb.datasets.services.seals import seal_samples
from tests.figures import faults_of, figures_in
from tests.fixtures.calibrations import upload
from tests.fixtures.datasets import CRITERIA, SEALED_SAMPLES, labelled_mixtures
from tests.simulation import bands

TEST_SET = {"column": "set"}
REQUIRED = {
    "updated": {"column": "batch", "new": "B6"},
    "adaptable": {"object": "batch", "adaptation_samples": 2},
    "ensemble": {"members": [{"weight": 1, "model": {"kind": "pls"}}]},
}


def with_classes(**options):
    spectra = labelled_mixtures(40, 30, **options)
    rich = spectra.reference("c1") > 0.5
    spectra.values[rich, 3:6] += 1
    spectra.table["grade"] = np.where(rich, "<rich>", "lean")
    return spectra


def predict(client, calibration, **spectra):
    files = {name: [upload(one)] for name, one in spectra.items()}
    url = f"/api/v1/calibrations/{calibration.pk}/predict/"
    return client.post(url, files, format="multipart").json()


@pytest.mark.parametrize("kind", catalogue()["models"], ids=lambda kind: kind["kind"])
def test_every_model_is_shown_and_predicts(
    kind, signed_in, analyst, make_version, make_calibration
):
    made = make_calibration(
        {"model": {"kind": kind["kind"], **REQUIRED.get(kind["kind"], {})}},
        version=make_version(with_classes(replicates=2)),
        target="grade" if kind["classifies"] else "c1",
        test_set=TEST_SET,
        excluded=[7],
    )
    client, url = signed_in(analyst), made.get_absolute_url()

    state = json.loads(client.get(f"{url}state/").text, parse_constant=pytest.fail)
    assert all(one["figure"]["data"] for one in state["plots"].values())
    for figure in figures_in(client.get(url).text + client.get(f"{url}method/").text):
        assert not faults_of(figure, made.target)
    for path in ("samples/", "history/", "samples.csv"):
        assert client.get(url + path).status_code == 200
    assert len(client.get(f"/api/v1{url}results/").json()["samples"]) == 80
    page = client.post(f"{url}predict/", {"files": upload(with_classes(seed=1))}, follow=True)
    assert len(page.context["lines"]) == 40


def test_a_classifier_reports_its_confusion(api, analyst, make_version, make_calibration):
    spectra = with_classes()
    spectra.table.loc[35, "grade"] = "other"
    recipe = {"model": {"kind": "plsda"}}
    made = make_calibration(
        recipe, version=make_version(spectra), target="grade", test_set=TEST_SET
    )
    expected = analytics.calibrate(spectra[:30], "grade", recipe)

    figure = api(analyst).get(f"/api/v1/calibrations/{made.pk}/plots/").json()["plots"][0]["figure"]

    assert made.statistics["cross_validation"]["sensitivity"] == expected.sensitivity
    matrix = figure["data"][0]
    assert matrix["y"] == ["&lt;rich&gt;", "lean", "other"]
    assert plots.decode(matrix["z"]).sum() == 40
    assert [row for cell in matrix["meta"]["cells"][2] for row in cell] == [35]


def test_joint_targets_are_fitted_together_and_respect_each_seal(api, analyst, version, run_jobs):
    seal_samples(analyst, version, "c2", SEALED_SAMPLES, CRITERIA)
    targets, recipe = ["c1", "c2", "c3"], {"model": {"kind": "cls"}}
    body = {"dataset_version": version.pk, "target": targets, "recipe": recipe}

    api(analyst).post("/api/v1/calibrations/", body)

    run_jobs()
    expected = analytics.calibrate(labelled_mixtures()[:30], targets, recipe)
    found = {one.target: one.statistics["rmsecv"] for one in Calibration.objects.all()}
    assert found == pytest.approx(expected.rmsecv)
    assert all(one.seals for one in Calibration.objects.all())


def test_selected_sensors_become_the_next_trial(api, analyst, calibration, run_jobs):
    client = api(analyst)
    client.post(
        "/api/v1/sensor-searches/", {"calibration": calibration.pk, "search": {"intervals": 4}}
    )
    run_jobs()
    (found,) = client.get("/api/v1/sensor-searches/").json()["results"]

    client.post(f"/api/v1/sensor-searches/{found['id']}/apply/")

    run_jobs()
    child = calibration.children.get()
    assert child.recipe["steps"][-1]["ranges"] == found["ranges"]
    assert child.statistics["rmsecv"] == pytest.approx(found["rmsecv"])
    assert child.test_set == calibration.test_set


def test_known_spectra_adapt_a_model_to_a_shifted_instrument(api, analyst, calibration):
    client, shifted = api(analyst), labelled_mixtures(12, seed=2)
    shifted.values += 0.5 * bands(80)[0]

    plain = predict(client, calibration, files=shifted[4:])
    adapted = predict(client, calibration, files=shifted[4:], known=shifted[:4])

    before, after = (pd.DataFrame(one["results"]) for one in (plain, adapted))
    assert (before["value"] - before["reference"]).abs().min() > 0.4
    assert (after["value"] - after["reference"]).abs().max() < 0.03
    file = client.get(f"/api/v1/trial-predictions/{adapted['id']}/model/").getvalue()
    assert np.allclose(
        analytics.load(io.BytesIO(file)).predict(shifted[4:])["value"], after["value"]
    )


def test_cls_takes_pure_spectra_and_ignores_an_interferent(
    signed_in, analyst, calibration, make_calibration
):
    client, new = signed_in(analyst), labelled_mixtures(6, seed=3)
    pure = Spectra(bands(80), new.axis, pd.DataFrame({"sample": ["c1", "c2", "c3"]}))
    read = client.post(f"{calibration.get_absolute_url()}read-spectra/", {"files": upload(pure)})
    made = make_calibration({"model": {"kind": "cls", "pure_spectra": read.json()["spectra"]}})
    interferent = Spectra(bands(80, 7)[0], new.axis)
    new.values += interferent.values

    plain = pd.DataFrame(predict(client, made, files=new)["results"])
    pacls = pd.DataFrame(predict(client, made, files=new, interferents=interferent)["results"])

    assert (plain["value"] - plain["reference"]).abs().min() > 0.3
    assert (pacls["value"] - pacls["reference"]).abs().max() < 0.05


def test_the_charts_of_many_classes_come_in_pages(
    signed_in, analyst, make_version, make_calibration
):
    spectra = labelled_mixtures(100, 20)
    spectra.table["grade"] = [f"G{number % 10}" for number in range(100)]
    recipe = {"model": {"kind": "simca", "components": 1}}
    made = make_calibration(recipe, version=make_version(spectra), target="grade")
    url = f"{made.get_absolute_url()}method/"
    first, second = (signed_in(analyst).get(url, {"page": page}).text for page in (1, 2))
    assert "?page=2" in first
    assert "Acceptance by G9" not in first
    assert "Acceptance by G9" in second
