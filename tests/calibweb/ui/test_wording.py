"""A page names its own fields and buttons, and the API names its parameters."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analytics import InputError, Recipe
from analytics.io import write_spectra
from calibweb.calibrations.declarations import catalogue, place_in_recipe
from calibweb.datasets.models import Upload
from calibweb.ui.wording import for_page
from tests.fixtures.datasets import labelled_mixtures
from tests.servers import ROOT

PARAMETER = re.compile(r"[a-z]_[a-z]|›|\bTrue\b|import choice")
PLS = {"kind": "pls"}


@pytest.fixture
def client(signed_in, analyst):
    return signed_in(analyst)


def good_and_broken_files():
    good = SimpleUploadedFile("good.csv", write_spectra(labelled_mixtures(4)))
    return [good, SimpleUploadedFile("broken.spc", b"\0\1\2\3" * 40)]


def refusal_of(recipe):
    with pytest.raises(InputError) as refused:
        Recipe.parse(recipe)
    return for_page(refused.value, place_in_recipe)


def test_every_declared_parameter_is_named_by_its_label():
    for listed, place in {"steps": "steps", "models": "model", "schemes": "validation"}.items():
        for part in catalogue()[listed]:
            for field in part["fields"]:
                given = {"kind": part["kind"], field["name"]: object()}
                text = refusal_of({"model": PLS, place: [given] if place == "steps" else given})
                assert f"“{field['label']}”" in text
                assert f"“{part['label']}”" in text
                assert not PARAMETER.search(text), text


def test_a_nested_parameter_is_named_under_its_own_step():
    member = {"steps": [{"kind": "savgol", "window": 4.5}], "model": PLS}
    text = refusal_of({"model": {"kind": "ensemble", "members": [member]}})
    assert text.startswith("Check “Window” under “Savitzky-Golay”: it should be a whole number.")


def test_an_empty_field_of_the_workbench(client, calibration):
    plan = {"target": "c1", "recipe": {"model": {"kind": "updated"}}}
    page = client.post(f"{calibration.get_absolute_url()}refit/", {"plan": json.dumps(plan)})
    api = client.post(
        "/api/v1/calibrations/",
        plan | {"dataset_version": calibration.dataset_version_id},
        content_type="application/json",
    )
    assert re.search("Check “New” under “Updated.*”: it cannot be left empty", page.json()["error"])
    assert "model › updated › new" in api.json()["detail"]


def test_a_limit_of_a_seal(client, version):
    form = {"seal": "", "set": "set = test", "min_r2:c1": 95}
    page = client.post(reverse("datasets:seals", args=[version.pk]), form)
    assert page.context["form"].non_field_errors() == [
        "Check “R² of c1”: it should be less than or equal to 1."
    ]


def test_a_stray_file_of_a_trial_prediction(client, calibration):
    url = reverse("calibrations:predict", args=[calibration.pk])
    page = client.post(url, {"files": good_and_broken_files()}, follow=True).text
    assert "Left out: &quot;broken.spc&quot;" in page
    assert "skip_unreadable" not in page


def test_an_import_job_speaks_as_it_was_asked(client, project, run_jobs):
    client.post(f"/projects/{project.pk}/data/import/", {"files": good_and_broken_files()})
    upload = Upload.objects.get()
    page = client.post(reverse("datasets:finish", args=[upload.pk]), {"name": "Page"}).url
    body = {"project": project.pk, "name": "API", "files": good_and_broken_files()}
    job = client.post("/api/v1/datasets/", body).json()["job"]
    run_jobs()
    assert "Correct the files" in client.get(page).text
    assert "skip_unreadable to True" in client.get(f"/api/v1/jobs/{job}/").json()["error"]


def test_no_page_prints_errors_under_the_names_of_parameters():
    templates = (ROOT / "templates").rglob("*.html")
    assert not [one for one in templates if re.search(r"{{ \w*form\.errors }}", one.read_text())]
