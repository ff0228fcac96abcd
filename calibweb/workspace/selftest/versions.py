"""Whether a model version in use still gives the predictions that it gave."""

import pandas as pd

from analytics.version import VERSION
from calibweb.calibrations import computing
from calibweb.datasets import contents
from calibweb.registry.jobs import AGREEMENT
from calibweb.registry.models import ModelVersion
from calibweb.routine import measurements
from calibweb.routine.services.predicting import predicted
from calibweb.workspace.selftest.checks import Mismatch, agree

LATEST_RUNS = 20


def refitted(version: ModelVersion) -> str:
    row = version.calibration
    fitting = contents.for_recomputing(
        row.project, row.dataset_version, row.plan.learned, row.seals
    )
    fresh = computing.recompute(row)
    try:
        return same(fresh.predict(fitting.spectra), row.fitted.predict(fitting.spectra))
    except Mismatch as mismatch:
        if (fitted_by := row.fitted.software["calibweb"]) == VERSION:
            raise
        raise Mismatch(f"{mismatch}. See CHANGELOG.md for changes since {fitted_by}") from None


def repeated(version: ModelVersion) -> str:
    found, recorded = [], []
    for run in version.runs.select_related("station__instrument")[:LATEST_RUNS]:
        again = pd.DataFrame(predicted(version, run.station, measurements.load(run.spectra_digest)))
        recorded.append(results := pd.DataFrame(run.results.values("row", *again.columns)))
        found.append(again.iloc[results["row"]])
    return same(pd.concat(found), pd.concat(recorded)) if found else "it has no results yet"


def same(found: pd.DataFrame, expected: pd.DataFrame) -> str:
    for name in {"class", "label"} & set(found):
        if list(found[name].fillna("")) != list(expected[name].fillna("")):
            raise Mismatch("some spectra are given another class")
    numbers = ["score"] if "score" in found else ["value", "lower", "upper"]
    return f"{len(found)} spectra; {agree(found[numbers], expected[numbers], AGREEMENT)}"
