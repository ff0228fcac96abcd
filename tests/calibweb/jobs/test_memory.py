"""Jobs count the spectra as unpacking and their recipe leave them."""

import gzip
import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analytics.io import write_spectra
from calibweb.calibrations.plans import Plan
from calibweb.calibrations.services import start_calibration
from calibweb.calibrations.validation.services import start_study
from calibweb.datasets.jobs import MEMORY_PER_BYTE
from calibweb.datasets.services.uploads import preview_files
from calibweb.jobs.kinds import KINDS
from calibweb.registry.services import review
from calibweb.registry.services.checks import start_recomputation
from tests.analytics.fitting.test_memory import peak_bytes
from tests.simulation import mixtures

RESAMPLED = {
    "steps": [{"kind": "resample", "spacing": 0.02}],
    "model": {"kind": "pls", "max_components": 5},
    "validation": {"kind": "kfold", "folds": 3},
}


@pytest.fixture
def start(analyst, version):
    plan = Plan.parse({"target": "c1", "recipe": RESAMPLED})
    return lambda: start_calibration(analyst, version, plan)


def test_peaks_stay_below_the_estimates(analyst, start, make_calibration, finish):
    calibration = make_calibration(RESAMPLED)
    version = review.submit(analyst, calibration, "Assay", "Release")
    for queued in (
        start,
        lambda: start_recomputation(analyst, version),
        lambda: start_study(analyst, calibration, "permutations"),
    ):
        job = queued()
        estimate, peak = KINDS[job.kind].memory(job), peak_bytes(lambda job=job: finish(job))
        assert 50 * calibration.dataset_version.size < peak < estimate, job.kind


def test_resampling_beyond_the_limit_is_refused(start, version, settings, run_jobs):
    settings.JOB_MEMORY_LIMIT = 100 * version.size
    job = start()
    run_jobs()
    job.refresh_from_db()
    assert "a coarser resampling" in job.error


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("spectra.csv", content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "kind", "pack"),
    [("a.zip", "csv", zipped), ("a.csv.gz", "csv", gzip.compress), ("a.xlsx", "xlsx", bytes)],
)
def test_packed_files_count_as_what_they_hold(analyst, project, run_jobs, name, kind, pack):
    spectra = mixtures(400, 500)
    content = pack(write_spectra(spectra.with_values(spectra.values.round(5), spectra.axis), kind))
    job = preview_files(analyst, project, [SimpleUploadedFile(name, content)], {}).job
    estimate, peak = KINDS[job.kind].memory(job), peak_bytes(run_jobs)
    assert MEMORY_PER_BYTE * len(content) < peak < estimate


def test_a_cut_off_gzip_file_is_not_taken_for_a_huge_one(analyst, project):
    cut = gzip.compress(write_spectra(mixtures(20), "csv"))[:5000] + (10**9).to_bytes(4, "little")
    job = preview_files(analyst, project, [SimpleUploadedFile("a.csv.gz", cut)], {}).job
    assert KINDS[job.kind].memory(job) < 1e6
