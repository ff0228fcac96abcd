"""Several constituents: sealed, calibrated, changed and evaluated together."""

import html
import re

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from calibweb.calibrations.constituents import services
from calibweb.calibrations.constituents.models import ConstituentGroup
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.calibrations.validation import jobs
from calibweb.calibrations.validation.doubts import doubts
from calibweb.calibrations.validation.services import start_evaluation, start_evaluations
from calibweb.datasets import contents
from calibweb.datasets.models import Opening, Seal
from calibweb.datasets.seal_forms import AT_RANDOM
from calibweb.datasets.services.seals import open_for_evaluation, seal_set, unseal
from tests.fixtures.calibrations import PLS
from tests.fixtures.datasets import CRITERIA, SEALED_SAMPLES, labelled_mixtures

LIMITS = {"c1": CRITERIA, "c2": {"max_rmsep": 1e-9}}


@pytest.fixture
def client(signed_in, analyst):
    return signed_in(analyst)


@pytest.fixture
def seals(analyst, version):
    return seal_set(analyst, version, SEALED_SAMPLES, LIMITS)


@pytest.fixture
def group(client, version, seals, run_jobs):
    url = reverse("calibrations:new", args=[version.project.pk])
    answer = client.post(
        url, client.get(url).context["form"].initial | {"dataset_version": version.pk}
    )
    run_jobs()
    group = ConstituentGroup.objects.get()
    assert answer["Location"] == group.get_absolute_url()
    return group


def standing(group):
    return [one.line.current for one in group.constituents.all()]


def states():
    return [one.state for one in Seal.objects.order_by("pk")]


def evaluate(client, group, calibrations):
    shown = {"calibration": [one.pk for one in calibrations]}
    return client.post(reverse("calibrations:evaluate_all", args=[group.pk]), shown, follow=True)


def test_one_form_seals_each_target_that_has_a_limit_and_shows_one_set(client, version):
    form = {"seal": "", "set": AT_RANDOM, "max_rmsep:c1": 0.1, "min_r2:c3": 0.9, "min_r2:c2": ""}
    page = client.post(reverse("datasets:seals", args=[version.pk]), form, follow=True)
    first, second = Seal.objects.order_by("pk")
    assert (first.target, first.criteria) == ("c1", {"max_rmsep": 0.1})
    assert (second.target, second.criteria) == ("c3", {"min_r2": 0.9})
    assert first.samples == second.samples
    assert "c1, c3: 10 samples" in page.text
    table = contents.table_for_showing(version.project, version)
    assert table[["c1", "c2", "c3"]].isna().sum().tolist() == [10, 0, 10]
    assert table["batch"][table["c1"].isna()].nunique() == 2


def test_a_stale_form_seals_nothing_if_one_target_has_been_sealed(client, version, seal):
    form = {"seal": "", "set": "set = test", "max_rmsep:c1": 0.1, "max_rmsep:c2": 0.1}
    page = client.post(reverse("datasets:seals", args=[version.pk]), form)
    assert "“c1” has a sealed set" in page.text
    assert Seal.objects.get() == seal


def test_unsealing_one_target_unseals_the_set(analyst, seals):
    unseal(analyst, seals[1], "The wrong samples")
    assert states() == ["unsealed", "unsealed"]


def test_one_target_cannot_be_opened_alone(analyst, version, seals, group):
    first = standing(group)[0]
    with pytest.raises(ValidationError, match="also sealed for “c2”"):
        start_evaluation(analyst, first)
    with pytest.raises(ValidationError, match="also sealed for “c2”"):
        open_for_evaluation(analyst, seals[0], version, first.seals, "A model")
    assert states() == ["sealed", "sealed"]


def test_one_press_evaluates_all_blind_each_against_its_own_criteria(client, group, run_jobs):
    assert client.get(group.get_absolute_url()).context["step"] == "evaluate"
    evaluate(client, group, standing(group))
    evaluate(client, group, standing(group))  # from a second page, before the first has ended
    run_jobs()
    found = Evaluation.objects.order_by("pk")
    assert [(one.calibration.target, one.passed) for one in found] == [("c1", True), ("c2", False)]
    assert [doubts(one) for one in found] == [[], []]
    assert Opening.objects.count() == 2
    page = client.get(group.get_absolute_url())
    link = re.search(r'href="([^"]*)">(?:(?!</a>).)*Make a product', page.text)[1]
    assert link.endswith(
        "?calibration={}&amp;calibration={}".format(*(c.pk for c in standing(group)))
    )
    assert client.get(html.unescape(link)).status_code == 200
    assert page.text.index("Passed") < page.text.index("Failed")


def test_a_failure_of_the_last_reveals_nothing_of_the_first(analyst, group, run_jobs, monkeypatch):
    def assess(fitted, *others, real=jobs.assess):
        if fitted.target == "c2":
            raise ValidationError("It cannot be assessed.")
        return real(fitted, *others)

    monkeypatch.setattr(jobs, "assess", assess)
    job = start_evaluations(analyst, standing(group))
    run_jobs()
    job.refresh_from_db()
    assert job.error == "It cannot be assessed."
    assert states() == ["sealed", "sealed"]
    assert not Opening.objects.exists()


def test_a_stale_overview_evaluates_nothing(client, group, make_calibration, run_jobs):
    shown = standing(group)
    make_calibration(parent=shown[0], excluded=[1])
    assert "have changed since" in evaluate(client, group, shown).text
    run_jobs()
    assert states() == ["sealed", "sealed"]


def test_a_later_trial_is_evaluated_alone_and_is_not_blind(
    analyst, group, make_calibration, finish
):
    finish(start_evaluations(analyst, standing(group)))
    later = make_calibration(parent=standing(group)[0])
    assert not Evaluation.objects.get(pk=finish(start_evaluation(analyst, later))).blind


def test_targets_with_equal_values_do_not_count_as_revealed(
    analyst, make_version, make_calibration, finish
):
    spectra = labelled_mixtures()
    spectra.table["c2"] = spectra.table["c1"]
    version = make_version(spectra)
    seal_set(analyst, version, SEALED_SAMPLES, LIMITS)
    finish(
        start_evaluations(analyst, [make_calibration(version=version, target=t) for t in LIMITS])
    )
    assert states() == ["evaluated", "evaluated"]


def test_a_recipe_and_exclusions_are_applied_separately(client, group, make_calibration, run_jobs):
    recipe = {"steps": [{"kind": "snv"}], "model": {"kind": "pcr"}}
    source = make_calibration(recipe, parent=standing(group)[0], excluded=[2])
    url = reverse("calibrations:apply_to_all", args=[source.pk])
    for part, summary in (("exclusions", "PLS"), ("recipe", source.plan.recipe.summary())):
        assert client.post(url, {"part": part})["Location"] == group.get_absolute_url()
        run_jobs()
        other = standing(group)[1]
        assert (other.target, other.excluded, other.plan.recipe.summary()) == ("c2", [2], summary)
    assert "Nothing was refitted" in client.post(url, {"part": "recipe"}, follow=True).text
    page = client.get(reverse("calibrations:history", args=[source.pk]))
    assert page.context["constituents"][1] == (
        "c2",
        reverse("calibrations:history", args=[other.pk]),
    )


def test_calibrations_made_one_by_one_are_gathered(client, analyst, seals, make_calibration):
    first = make_calibration()
    page = client.post(reverse("calibrations:gather", args=[first.pk]), follow=True)
    group = page.context["group"]
    assert page.context["step"] == "calibrate"
    second = make_calibration(target="c2")
    client.post(reverse("calibrations:choose_line", args=[group.pk]), {"line": second.line_id})
    assert standing(group) == [first, second]
    assert services.gather(analyst, second) == group


def test_the_api_seals_calibrates_and_evaluates_several(client, version, run_jobs):
    def post(route, **body):
        return client.post(f"/api/v1/{route}/", body, format="json")

    both = {"dataset_version": version.pk, "target": ["c1", "c2"]}
    assert post("seals", **both, set="test", criteria=CRITERIA).status_code == 400
    made = post("seals", **both, set="test", criteria=LIMITS).json()
    assert [one["group"] for one in client.get("/api/v1/seals/").json()["results"]] == [
        made["id"]
    ] * 2
    group = post("calibrations", **both, recipe=PLS).json()["constituent_group"]
    run_jobs()
    members = client.get(f"/api/v1/constituent-groups/{group}/").json()["constituents"]
    ids = [one["calibration"] for one in members]
    assert post("evaluations", calibration=ids[0]).status_code == 400
    assert post("evaluations", calibrations=[ids[0], *ids]).status_code == 400
    assert post("evaluations", calibrations=ids).status_code == 202
    run_jobs()
    assert states() == ["evaluated", "evaluated"]


def test_a_search_of_several_gives_each_its_most_accurate_model(client, version, run_jobs):
    body = {"dataset_version": version.pk, "target": ["c1", "c2"], "seconds": 1}
    answer = client.post("/api/v1/searches/", body, format="json").json()
    run_jobs()
    best = Calibration.objects.filter(short_listings__role="accurate").order_by("target")
    assert standing(ConstituentGroup.objects.get(pk=answer["constituent_group"])) == list(best)
    assert len(answer["searches"]) == 2
