"""Fixtures that any test may use live in tests/fixtures/, one topic a file."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))
]

settings.register_profile("seeded", deadline=None, derandomize=True, database=None)
settings.load_profile("seeded")
# At Python's default of 700 new objects, collecting garbage takes a tenth of the tests' time.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """The test processes already fill the cores."""
    threadpool_limits(1)


def pytest_collection_modifyitems(items):
    """The quick tests of analytics come last, so that all processes finish together."""
    items.sort(key=lambda item: item.nodeid.startswith("tests/analytics/"))
    gc.freeze()  # or every full collection would walk all the modules and tests again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CALIBWEB_TEST_SKIPS") == "fail":
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped here: {report.longrepr}"
    return report
