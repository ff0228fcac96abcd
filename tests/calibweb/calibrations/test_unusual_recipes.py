"""Every reading route of a calibration, for a transformed target and without cross-validation."""

import json
from contextlib import suppress

import numpy as np
import pytest
from django.urls import NoReverseMatch, get_resolver, reverse

from analytics import InputError
from calibweb.calibrations.constituents.models import ConstituentGroup
from calibweb.calibrations.models import Calibration
from calibweb.calibrations.urls import of_one
from calibweb.registry.services import review, use
from tests.fixtures.calibrations import try_on
from tests.fixtures.datasets import labelled_mixtures


def pages(client, calibration):
    """By name, the text of each page and API route that answers. None may fail."""
    urls = {one.name: reverse(f"calibrations:{one.name}", args=[calibration.pk]) for one in of_one}
    for name in get_resolver().namespace_dict["api"][1].reverse_dict:
        if str(name).startswith("calibration-"):
            with suppress(NoReverseMatch):
                urls[name] = reverse(f"api:{name}", args=[calibration.pk])
    urls["submit"] = reverse("registry:submit", args=[calibration.pk])
    answers = {name: client.get(url) for name, url in urls.items()}
    assert {one.status_code for one in answers.values()} <= {200, 302, 400, 404, 405}
    return {name: one.getvalue().decode(errors="ignore") for name, one in answers.items()}


def test_two_standards_are_fitted_but_never_judged(
    make_version, analyst, project, client, run_jobs
):
    version = make_version(labelled_mixtures(2))
    client.force_login(analyst)
    form = {"dataset_version": version.pk, "method": "cls", "unvalidated": "on"}
    form["targets"] = ["c1", "c2"]
    client.post(reverse("calibrations:new", args=[project.pk]), form)
    run_jobs()
    calibration = Calibration.objects.get(target="c1")
    assert calibration.statistics["rmsecv"] is None

    found = pages(client, calibration)
    assert "Not validated" in found["detail"] and "Fitted against reference" in found["detail"]
    json.loads(found["state"], parse_constant=pytest.fail)
    for name in ("sensors", "statistics", "diagnostics", "evaluation", "report", "submit"):
        assert "This needs cross-validation" in found[name]
    assert "without cross-validation" in found["calibration-statistics"]
    with pytest.raises(InputError, match="cannot be submitted"):
        review.submit(analyst, calibration, "Two", "Teaching")

    group = ConstituentGroup.objects.get().get_absolute_url()
    for url in (group, reverse("calibrations:list", args=[project.pk])):
        assert "Not validated" in client.get(url).content.decode()
    assert client.get("/api/v1/calibrations/").json()["results"][0]["statistics"]["rmsecv"] is None

    trial = try_on(analyst, calibration, labelled_mixtures(3, seed=5))
    page = client.get(trial.get_absolute_url()).content.decode()
    assert "Not validated: fitted" in page and "Spectrum OK" not in page


def test_a_transformed_target_goes_through_to_routine(world, client):
    recipe = {"model": {"kind": "pls"}, "transform": {"kind": "log", "offset": 1}}
    calibration = world.make_calibration(recipe)
    client.force_login(world.analyst)
    found = pages(client, calibration)
    assert "Gradients and mean spectrum" in found["detail"]
    assert "transformed target" in found["merit"] and "Logarithm" in found["report"]

    new = labelled_mixtures(3, seed=5)
    model = use.put_in_use(world.reviewer, world.make_approved(calibration, "Logged"))
    values = world.measure(new, version=model).results.order_by("pk").values_list("value")
    np.testing.assert_allclose(np.ravel(values), new.reference("c1"), atol=0.1)
