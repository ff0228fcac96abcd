import io

import pandas as pd
import pytest

from calibweb.calibrations.models import Calibration
from tests.fixtures.calibrations import PLS
from tests.fixtures.datasets import labelled_mixtures

PCR = {"model": {"kind": "pcr", "components": 2}}


def test_the_api_gives_statistics_merit_and_diagnostics(api, analyst, calibration):
    client, address = api(analyst), f"/api/v1/calibrations/{calibration.pk}"
    tested = client.get(f"{address}/statistics/?by=batch").json()
    assert tested["statistics"]["rmse"]["value"] == pytest.approx(calibration.statistics["rmsep"])
    assert [line["label"] for line in tested["by_column"]] == ["B7", "B8"]
    assert tested["samples"][0]["row"] == 30
    assert tested["statistics"]["repeatability"]["value"] is None
    assert tested["statistics"]["repeatability"]["missing"]
    held_out = client.get(f"{address}/statistics/?on=cross_validation").json()["statistics"]
    assert held_out["rmse"]["value"] == pytest.approx(calibration.statistics["rmsecv"])
    assert client.get(f"{address}/statistics/?by=nothing").status_code == 400

    merit = client.get(f"{address}/merit/").json()
    assert (merit["lod_max"], len(merit["samples"])) == (calibration.fitted.merit.lod_max, 40)
    assert len(client.get(f"{address}/diagnostics/").json()["rows"]) == 30
    assert len(client.get(f"{address}/contributions/?row=35").json()["residual"]) == 80
    assert client.get(f"{address}/contributions/?row=40").status_code == 400


def test_stating_the_noise_makes_a_trial_with_new_limits(analyst, calibration, signed_in, run_jobs):
    browser, address = signed_in(analyst), f"/calibrations/{calibration.pk}/merit/"
    assert "Estimated from residuals" in browser.get(address).text
    assert "greater than 0" in browser.post(address, {"spectral_sd": -1}).text
    browser.post(address, {"spectral_sd": 0.1})
    run_jobs()
    trial = Calibration.objects.get(parent=calibration)
    page = browser.get(f"/calibrations/{trial.pk}/merit/").text
    assert "Stated by the analyst" in page
    assert "no true zero" in page
    table = pd.read_csv(io.BytesIO(browser.get(f"/calibrations/{trial.pk}/merit.csv").getvalue()))
    assert table["from_spectrum"][0] == pytest.approx(0.1 / trial.fitted.merit.sensitivity)


def test_studies_show_chance_and_the_effect_of_exclusions(
    api, analyst, make_version, make_calibration, run_jobs, signed_in
):
    spectra = labelled_mixtures()
    spectra.table.loc[[3, 35], "c1"] += 0.5
    options = {"version": make_version(spectra), "test_set": {"column": "set"}}
    calibration, whole = make_calibration(excluded=[3, 35], **options), make_calibration(**options)
    client = api(analyst)
    for kind in ("exclusions", "permutations"):
        client.post("/api/v1/studies/", {"calibration": calibration.pk, "kind": kind})
    run_jobs()
    found = {one["kind"]: one["result"] for one in client.get("/api/v1/studies/").json()["results"]}
    assert found["permutations"]["p"] == 0.01
    nothing, everything, _, tested = found["exclusions"]
    assert nothing["rmsecv"] == pytest.approx(calibration.statistics["rmsecv"])
    assert everything["rmsep"] == pytest.approx(whole.statistics["rmsep"])
    assert (tested["put_back"], tested["rmsecv"]) == (["S36"], nothing["rmsecv"])
    assert tested["rmsep"] > 10 * nothing["rmsep"]

    browser = signed_in(analyst)
    assert (
        "Effect on the errors" in browser.get(f"/calibrations/{calibration.pk}/diagnostics/").text
    )
    assert "Better than chance" in browser.get(f"/calibrations/{calibration.pk}/statistics/").text
    refused = client.post("/api/v1/studies/", {"calibration": whole.pk, "kind": "exclusions"})
    assert "excludes nothing" in refused.json()["detail"]


def test_calibrations_are_compared_on_the_samples_that_they_share(
    api, analyst, project, make_calibration, make_version, signed_in
):
    reordered = make_version(labelled_mixtures()[::-1])
    poor, good = make_calibration(PCR, excluded=[0, 1]), make_calibration(PLS, version=reordered)
    client, query = api(analyst), f"?calibrations={poor.pk}&calibrations={good.pk}"
    found = client.get(f"/api/v1/calibrations/compare/{query}").json()
    assert (found["on"], found["samples"]) == ("cross_validation", 38)
    best, worse = found["ranking"]
    assert (best["calibration"], best["paired_p"]) == (good.pk, None)
    assert worse["rmse"] == pytest.approx(poor.statistics["rmsecv"])
    assert worse["paired_p"] < 0.01
    assert (
        "Worse"
        in signed_in(analyst).get(f"/projects/{project.pk}/calibrations/compare/{query}").text
    )

    other = make_calibration(target="c2")
    refused = client.get(f"/api/v1/calibrations/compare/{query}&calibrations={other.pk}")
    assert "the same samples" in refused.json()["detail"]
