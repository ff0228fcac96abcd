import hashlib
import io
import json
import re
import zipfile
from functools import partial
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from calibweb.calibrations.exports import model_file
from calibweb.calibrations.imported.services import source_file
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.calibrations.services import start_calibration
from calibweb.calibrations.urls import of_one
from calibweb.calibrations.validation.services import start_evaluation
from calibweb.datasets.models import ClosedBySeal
from calibweb.datasets.services import seals, shares
from calibweb.exports.services import start_export
from calibweb.operations.archive import write_archive
from calibweb.operations.selftest.versions import refitted
from calibweb.operations.verification import verify
from calibweb.registry.manifest import manifest
from calibweb.registry.services import use
from calibweb.registry.services.checks import start_recomputation
from calibweb.server.files import storage_name
from tests.fixtures.calibrations import PLS
from tests.fixtures.datasets import CRITERIA, labelled_mixtures
from tests.fixtures.imported import equation_source, import_into, model_source

ADAPTABLE = {"kind": "adaptable", "object": "batch", "adaptation_samples": 2}
TABS = "detail statistics merit diagnostics evaluation report predict samples"


@pytest.fixture
def people(analyst, finish):
    return SimpleNamespace(analyst=analyst, finish=finish)


def uploaded(source):
    return SimpleUploadedFile(source.name, source.read())


@pytest.mark.parametrize("make", [model_source, equation_source])
def test_it_goes_from_import_to_a_product(
    make, people, reviewer, version, seal, make_approved, make_calibration, make_product, signed_in
):
    source, analyst, finish = make(), people.analyst, people.finish
    one = import_into(people, version, source)
    assert (one.statistics["rmsecv"], one.evidence.on) == (None, "test")
    assert one.statistics["samples"] == 30  # the sealed ones take no part
    assert Evaluation.objects.get(pk=finish(start_evaluation(analyst, one))).passed
    model = use.put_in_use(reviewer, make_approved(one))
    product = make_product([model, make_calibration(target="c2")])
    finish(start_recomputation(reviewer, model))
    assert model.recomputations.get().agrees
    assert "agree in every output" in refitted(model)
    digest = hashlib.sha256(source.read()).hexdigest()
    assert json.loads(manifest(model))["recipe"]["model"]["sha256"] == digest
    write_archive(reviewer, model, packed := io.BytesIO())
    assert zipfile.ZipFile(packed).read(f"source/1-{source.name}") == source.read()

    client = signed_in(analyst)
    pages = [(f"calibrations:{tab}", one) for tab in TABS.split()]
    pages += [(f"registry:{page}", model) for page in ("version", "report")]
    for name, row in [*pages, ("routine:start_update", model)]:
        text = client.get(reverse(name, args=[row.pk])).text
        assert "Imported" in text or name == "calibrations:samples"
        assert not re.findall(r".{0,60}(?:SECV|ross-valid).{0,40}", text), name
    assert "never fitted again" in text
    assert "Imported" in client.get(product.get_absolute_url()).text
    for name, row in [("calibration", one), ("modelversion", model)]:
        found = client.get(reverse(f"api:{name}-detail", args=[row.pk])).json()
        assert found["imported"] == {"file": source.name, "sha256": digest}

    default_storage.delete(storage_name(digest))
    assert "source file of calibration" in repr(verify(one.project))


def test_no_view_of_a_calibration_fails_on_it(people, version, calibration, signed_in):
    recipe = {"steps": [{"kind": "ranges", "ranges": [[1010, 1140]]}], "model": {"kind": "gp"}}
    source, client = model_source(labelled_mixtures(seed=7), recipe), signed_in(people.analyst)
    one = import_into(people, version, source)
    urls = [
        reverse(f"calibrations:{route.name}", args=[one.pk])
        for route in of_one
        if not route.pattern.converters
    ]
    api = reverse("api:calibration-detail", args=[one.pk])
    urls += [f"{api}{name}/" for name in ("results", "plots", "components", "statistics")]
    urls += [reverse("registry:submit", args=[one.pk])]
    for url in urls:
        assert client.get(url, {"row": 1}).status_code < 500
    compare = reverse("calibrations:compare", args=[one.project_id])
    assert "10 samples" in client.get(compare, {"calibrations": [one.pk, calibration.pk]}).text


def test_sealed_samples_that_it_was_calibrated_on_are_disclosed(people, version, seal):
    one = import_into(people, version, model_source(labelled_mixtures()[25:]))
    assert one.statistics["samples"] == 25
    evaluation = Evaluation.objects.get(pk=people.finish(start_evaluation(people.analyst, one)))
    assert len(evaluation.overlaps) == 10


@pytest.mark.parametrize("model", [{"kind": "local_pls"}, ADAPTABLE])
def test_a_seal_on_shared_data_closes_what_may_hold_its_values(
    model, analyst, outsider, other_project, version, finish
):
    shares.share_version(analyst, version, to_lab=other_project.lab)
    seals.seal_samples(analyst, version, "c1", ["S1", "S2", "S3", "S4"], CRITERIA)
    source = model_source(labelled_mixtures()[:25], {"model": model})
    one = import_into(SimpleNamespace(analyst=outsider, finish=finish), version, source)
    for download in (source_file, model_file, partial(start_export, format="onnx")):
        with pytest.raises(ClosedBySeal):
            download(outsider, one)


def test_its_station_quotes_an_rmsep(people, reviewer, version, make_approved, measure, signed_in):
    one = import_into(people, version, equation_source())
    model = use.put_in_use(reviewer, make_approved(one, "Old"))
    station = measure(labelled_mixtures(4), version=model).station
    text = signed_in(reviewer).get(station.get_absolute_url()).text
    assert ("RMSEP" in text, "RMSECV" in text) == (True, False)


def test_it_stays_in_its_importers_line(people, owner, version, api):
    one, client = import_into(people, version, equation_source()), api(owner)
    start = {"dataset_version": version.pk, "target": "c1", "recipe": one.recipe}
    url = reverse("api:calibration-list")
    assert "only its own line" in client.post(url, start).text
    assert "never fitted" in client.post(url, start | {"parent": one.pk, "recipe": PLS}).text
    plan = one.plan.model_copy(update={"excluded": [0]})
    job = start_calibration(owner, version, plan, parent=one)
    assert Calibration.objects.get(pk=people.finish(job)).statistics["samples"] == 39


def test_the_page_and_the_api_ask_for_conventions(analyst, version, signed_in, api, run_jobs):
    page = reverse("calibrations:import", args=[version.dataset.project_id])
    asked = {"dataset_version": version.pk, "target": "c1"}
    form = asked | {"coefficients": equation_source().read().decode(), "step_1": "snv"}
    client = signed_in(analyst)
    assert "n-1 or by n, under “SNV divisor”" in client.post(page, form).text
    assert "needs “Window”" in client.post(page, form | {"step_1": "savgol"}).text
    assert client.post(page, form | {"snv_divisor": "n"}).status_code == 302

    def send(source, **more):
        body = asked | {"file": uploaded(source)} | more
        return api(analyst).post(reverse("api:imported-model-list"), body, format="multipart")

    equation = json.dumps({"steps": [{"kind": "snv"}], "snv_divisor": "n"})
    assert send(equation_source(), equation=equation).status_code == 202
    assert send(model_source(), subset='{"column": "set"}').status_code == 202
    damaged = SimpleNamespace(name="old.calib", read=lambda: b"PK\3\4 and no more")
    assert "damaged" in send(damaged).text
    run_jobs()
    file, by_api, by_page = Calibration.objects.all()
    assert file.statistics["samples"] == 10
    assert by_api.statistics == by_page.statistics
    assert "no better than" in by_page.fitted.notes[0]
