import json

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analytics import Column, InputError
from analytics.io import OpenQuestion, write_spectra
from calibweb.datasets.models import Upload
from calibweb.datasets.services.seals import seal_samples
from calibweb.registry.services import use
from calibweb.routine import integrity
from calibweb.routine.history import History
from calibweb.routine.measurements import Measurement
from calibweb.routine.models import Delivery, Reference, Result
from calibweb.routine.services import exports, references
from calibweb.routine.services.references import Entry
from calibweb.routine.updating import Asked, Source, evidence
from tests.fixtures.datasets import CRITERIA, SEALED_SAMPLES, labelled_mixtures
from tests.routine_use import new_samples


@pytest.fixture
def deliver(analyst, project, run):
    def send(text, reason="", **choices):
        file = ContentFile(text.encode(), "lab.csv")
        return references.add_file(analyst, project, file, reason, choices)

    return send


@pytest.fixture
def run_in(make_version, make_calibration, make_approved, reviewer, measure):
    """run_in(unit) is a run of another model of c1, on the samples of `run`."""

    def run_of(unit):
        spectra = labelled_mixtures(seed=3)
        spectra.columns["c1"] = Column(role="target", unit=unit)
        calibration = make_calibration(version=make_version(spectra, unit))
        version = use.put_in_use(reviewer, make_approved(calibration, unit))
        return measure(new_samples(), version=version)

    return run_of


def reference_of_r1(run):
    """As the charts and as the lists have it."""
    charted = History(run.station).references.set_index("sample")["reference"].get("R1")
    results = exports.with_references(Result.objects.filter(run=run, sample="R1"), [run.project])
    listed = results.get().reference
    assert charted == (float(listed) if listed else None)
    return charted


def test_a_certain_unit_is_converted_for_each_model(deliver, run, run_in, analyst, project):
    other = run_in("mg/kg")
    deliver("sample,C1 (g/kg)\nR1,5.1\nR2,<1\n")
    assert (reference_of_r1(run), reference_of_r1(other)) == (0.51, 5100)
    assert {*Reference.objects.filter(sample="R2").values_list("text", flat=True)} == {
        "<0.1",
        "<1000",
    }
    with pytest.raises(InputError, match="Give each value its unit"):
        references.add(analyst, project, [Entry("R1", "c1", "1")])
    assert references.add(analyst, project, [Entry("R1", "c1", "0.51", "%")]).unchanged == 2
    assert not list(integrity.changed_records(project))
    Reference.objects.filter(unit="%").update(unit="g/kg")
    assert list(integrity.changed_records(project))


def test_models_on_two_bases_share_no_value(deliver, run, run_in, analyst):
    dry = run_in("% dry basis")
    with pytest.raises(OpenQuestion, match="has no unit"):
        deliver("sample,c1\nR1,0.5\n")
    deliver("sample,c1\nR1,0.5\n", units={"c1": "%"})
    assert (reference_of_r1(run), reference_of_r1(dry)) == (0.5, None)
    deliver("sample,c1 (g/kg DM)\nR1,6\n")
    references.add_for(analyst, run.results.get(sample="R1"), "0.4", "Repeated")
    assert (reference_of_r1(run), reference_of_r1(dry)) == (0.4, 0.6)


def test_a_value_from_before_units_serves_until_its_model_has_its_own(deliver, run, run_in):
    deliver("sample,c1\nR1,0.5\n")
    Reference.objects.update(unit=None)
    dry = run_in("% dry basis")
    assert (reference_of_r1(run), reference_of_r1(dry)) == (0.5, 0.5)
    assert deliver("sample,c1 (% dry basis)\nR1,0.6\n", "Its own basis").corrected == 1
    assert (reference_of_r1(run), reference_of_r1(dry)) == (0.5, 0.6)


def test_a_column_on_another_basis_is_asked_about_unless_the_right_one_is_beside_it(deliver, run):
    with pytest.raises(OpenQuestion, match="No conversion is certain"):
        deliver("sample,c1 (% dry basis)\nR1,0.6\n")
    deliver("sample,c1 (% dry basis),c1 (%)\nR1,0.6,0.5\n")
    assert reference_of_r1(run) == 0.5


def test_the_page_previews_and_asks_before_it_saves(
    deliver, run, analyst, project, signed_in, run_jobs
):
    deliver("sample,c1\nR2,0.2\n")
    client = signed_in(analyst)
    long = "Sample,Analyte,Result,Unit\nr1,c1,5,g/kg\nr1,c1,7,g/kg\nR2,c1,3,g/kg\nX9,c1,n.d.,g/kg\n"
    files = {"files": SimpleUploadedFile("lims.csv", long.encode())}
    url = client.post(reverse("routine:references", args=[project.pk]), files)["Location"]
    for question, choice, value in [
        ("nearly match", "near_matches", "accept"),
        ("conflicting values", "conflicts", "mean"),
    ]:
        run_jobs()
        assert question in client.get(url).text
        client.post(f"{url}choose/?choice={choice}", {"value": value})
    run_jobs()
    assert "c1 of R2 from 0.2 to 0.3" in client.get(url).text
    assert "Say why" in client.post(f"{url}import/", follow=True).text
    assert Reference.objects.count() == 1
    client.post(f"{url}import/", {"note": "Repeated"})
    run_jobs()
    texts = dict(Reference.objects.current().values_list("sample", "text"))
    assert texts == {"R1": "0.6", "R2": "0.3", "X9": "n.d."}
    assert (Delivery.objects.latest("pk").name, Upload.objects.count()) == ("lims.csv", 0)


def test_a_preview_quotes_no_sealed_value(deliver, version, analyst, project, api, run_jobs):
    deliver("sample,c1\nS40,0.4321\n")
    client = api(analyst)

    def preview():
        file = SimpleUploadedFile("lab.csv", b"sample,c1\nS40,0.9\nR1,0.5\n")
        body = {"project": project.pk, "for_routine": True, "files": file}
        client.post("/api/v1/uploads/", body, format="multipart")
        run_jobs()
        return json.dumps(client.get("/api/v1/uploads/").json())

    assert "0.4321" in preview()
    seal_samples(analyst, version, "c1", SEALED_SAMPLES, CRITERIA)
    assert "0.4321" not in preview()


def test_a_time_of_measurement_is_read_as_people_write_it():
    spectra = new_samples(2)
    spectra.table["measured_at"] = ["03/04/2026 2:05 PM", "04/04/2026 9:00 AM"]
    files = [SimpleUploadedFile("scans.csv", write_spectra(spectra))]
    with pytest.raises(OpenQuestion, match="more than one order"):
        Measurement.read(files)
    read = Measurement.read(files, {"date_order": "day_first"}).spectra
    assert read.table["measured_at"][0] == "2026-04-03T14:05:00"


def test_an_update_takes_a_data_sets_values_in_the_models_unit(in_use, make_version):
    def evidence_in(unit):
        spectra = new_samples(8)
        spectra.table["c1"] *= 10
        spectra.columns["c1"] = Column(role="target", unit=unit)
        asked = Asked(sources=[Source(dataset_version=make_version(spectra, unit).pk)])
        return evidence(in_use, asked).usable.reference("c1")

    assert evidence_in("g/kg") == pytest.approx(new_samples(8).reference("c1"))
    with pytest.raises(ValidationError, match="No conversion"):
        evidence_in("g/L")
