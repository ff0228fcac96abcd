import json

import pytest
from django.urls import reverse

from calibweb import plots
from calibweb.calibrations.declarations import catalogue
from calibweb.calibrations.models import Calibration
from calibweb.calibrations.services import start_calibration
from calibweb.datasets.services.seals import seal_samples
from calibweb.jobs.models import Job
from tests.fixtures.datasets import CRITERIA, SEALED_SAMPLES, labelled_mixtures


@pytest.fixture
def client(signed_in, analyst):
    return signed_in(analyst)


def refit(client, calibration, **changes):
    plan = calibration.plan.model_dump(mode="json") | changes
    return client.post(f"{calibration.get_absolute_url()}refit/", {"plan": json.dumps(plan)}).json()


def test_a_first_calibration_keeps_the_declared_test_set_out(client, project, version, run_jobs):
    url = reverse("calibrations:new", args=[project.pk])
    form = client.get(url).context["form"]

    client.post(url, {field.name: field.value() or "" for field in form})

    run_jobs()
    made = Calibration.objects.get()
    assert (made.target, made.test_set) == ("c1", {"column": "set", "labels": ["test"]})


def test_a_refit_is_followed_to_its_plots(client, calibration, run_jobs):
    job = refit(client, calibration, excluded=[4])["job"]
    run_jobs()

    state = client.get(job["url"]).json()["state"]

    assert state["parent"] == calibration.get_absolute_url()
    traces = {trace["name"]: trace for trace in state["plots"]["predicted"]["figure"]["data"]}
    assert plots.decode(traces["Excluded"]["customdata"]).tolist() == [4]
    assert plots.decode(traces["Test"]["customdata"]).tolist() == list(range(30, 40))


@pytest.mark.parametrize("later", [None, {}, {"excluded": [-1]}, {"excluded": [5]}])
def test_a_later_request_ends_an_unfinished_refit(client, calibration, run_jobs, later):
    job = refit(client, calibration, excluded=[4])["job"]

    if later is None:
        client.post(f"{calibration.get_absolute_url()}keep/")
    else:
        refit(client, calibration, **later)

    run_jobs()
    assert "cancelled" in client.get(job["url"]).json()["error"]
    standing = Calibration.objects.latest("pk").line.current
    assert standing.excluded == ([5] if later == {"excluded": [5]} else [])


def test_the_workbench_leaves_a_programs_jobs_alone(client, analyst, version, calibration):
    job = start_calibration(analyst, version, calibration.plan, parent=calibration)

    refit(client, calibration, excluded=[4])

    assert job in Job.objects.unfinished()


def test_a_reloaded_workbench_follows_its_refit(client, calibration):
    job = refit(client, calibration, excluded=[4])["job"]

    under_way = client.get(calibration.get_absolute_url()).context["script"]["underWay"]

    assert (under_way["job"], under_way["plan"]["excluded"]) == (job, [4])


def test_an_unchanged_or_impossible_plan_starts_no_job(client, calibration):
    recipe = {"model": {"kind": "pls"}, "steps": [{"kind": "savgol", "window": 4}]}

    assert refit(client, calibration)["state"]["url"] == calibration.get_absolute_url()
    assert "must be odd" in refit(client, calibration, recipe=recipe)["error"]
    assert not Job.objects.unfinished().exists()


def test_a_selected_row_is_listed_with_its_replicates(client, make_calibration, make_version):
    made = make_calibration(version=make_version(labelled_mixtures(replicates=3)))

    lines = client.get(f"{made.get_absolute_url()}samples/?rows=4,x,9999").context["lines"]

    assert [line["row"] for line in lines] == [4, 3, 5]


def test_results_closed_by_a_seal_offer_a_refit(client, analyst, version, calibration, run_jobs):
    seal_samples(analyst, version, "c1", SEALED_SAMPLES, CRITERIA)
    url = calibration.get_absolute_url()

    assert "Refit without the sealed samples" in client.get(url).text
    for path in ("state/", "samples/", "samples.csv", "model.calib"):
        assert client.get(url + path).status_code == 403
    client.post(f"{url}again/", {"dataset_version": version.pk})
    run_jobs()
    assert "workbench-data" in client.get(calibration.children.get().get_absolute_url()).text


def test_every_declared_kind_has_help_and_is_on_the_reference_page(client):
    page = client.get(reverse("calibrations:reference")).text

    for section, kinds in catalogue().items():
        for kind in kinds:
            assert kind["help"], kind["kind"]
            assert f'id="{section}-{kind["kind"]}"' in page


def test_the_sealed_target_is_the_one_offered_for_calibration(client, analyst, project, version):
    seal_samples(analyst, version, "c2", SEALED_SAMPLES, CRITERIA)
    form = client.get(reverse("calibrations:new", args=[project.pk])).context["form"]
    assert form.initial["targets"] == ["c2"]
