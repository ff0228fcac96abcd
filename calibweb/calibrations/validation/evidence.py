"""The sets of spectra on which a calibration can be judged, from the weakest to the strongest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from analytics import InputError, Spectra
from analytics.arrays import Indices
from analytics.validation.assessment import Assessment
from analytics.validation.class_assessment import ClassAssessment
from calibweb.calibrations.models import Evaluation
from calibweb.calibrations.results import SEALED, TEST, ClassResults, Results

CROSS_VALIDATION = "cross_validation"
LABELS = {CROSS_VALIDATION: "Cross-validation", TEST: "Test set", SEALED: "Sealed set"}


Judged = TypeVar("Judged", Assessment, ClassAssessment)


@dataclass(frozen=True)
class AnyBasis(Generic[Judged]):
    name: str
    assessment: Judged
    spectra: Spectra
    given_rows: Indices  # the data set's row behind each of the spectra

    @property
    def label(self) -> str:
        return LABELS[self.name]

    @property
    def independent(self) -> bool:
        return self.name != CROSS_VALIDATION

    @property
    def error_name(self) -> str:
        return "RMSEP" if self.independent else "RMSECV"

    @property
    def rows(self) -> Indices:
        """The data set's row behind each scored spectrum."""
        return self.given_rows[self.assessment.rows.index]


Basis = AnyBasis[Assessment]
ClassBasis = AnyBasis[ClassAssessment]


def bases(results: Results, evaluation: Evaluation | None) -> dict[str, Basis]:
    found = {}
    for name, spectra, rows in _sets(results, evaluation):
        judge = Assessment.cross_validated if name == CROSS_VALIDATION else Assessment.tested
        found[name] = AnyBasis(name, judge(results.fitted, spectra), spectra, rows)
    return found


def class_bases(results: ClassResults, evaluation: Evaluation | None) -> dict[str, ClassBasis]:
    found = {}
    for name, spectra, rows in _sets(results, evaluation):
        judge = (
            ClassAssessment.cross_validated if name == CROSS_VALIDATION else ClassAssessment.tested
        )
        found[name] = AnyBasis(name, judge(results.fitted, spectra), spectra, rows)
    return found


def strongest(found: dict[str, AnyBasis[Judged]], wanted: str | None = None) -> AnyBasis[Judged]:
    """The basis that is wanted, if there is one such."""
    return found.get(wanted or "") or list(found.values())[-1]


def _sets(
    results: Results | ClassResults, evaluation: Evaluation | None
) -> Iterator[tuple[str, Spectra, Indices]]:
    yield CROSS_VALIDATION, results.training, results.split.training
    if results.calibration.statistics["test"]:
        yield TEST, results.test, results.split.test
    if evaluation:
        yield SEALED, *results.calibration.judged_on(evaluation.opening.seal)


def of_numbers(results: Results | ClassResults) -> Results:
    if isinstance(results, ClassResults):
        raise InputError("This applies to regression models only. See the classifier's statistics.")
    return results
