"""The evidence, under the headings of three guidelines. It claims conformity with none."""

from dataclasses import dataclass

import numpy as np

from analytics.errors import listing
from analytics.validation.diagnostics import leverage_limit
from calibweb.calibrations.models import Evaluation
from calibweb.calibrations.results import SEALED, ClassResults, Results
from calibweb.calibrations.validation import merit, statistics
from calibweb.calibrations.validation.blocks import Cell, Note, Section, Table, quantity
from calibweb.calibrations.validation.evaluation import UNPROVEN, on_both_sides
from calibweb.calibrations.validation.evidence import Basis, ClassBasis
from calibweb.ui.numbers import number

Item = tuple[str, str]  # the outcome, and the evidence or what is missing

SPAN = 0.9  # of the calibrated range, which the validation samples should cover
NO_SET: Item = ("not assessed", "There is no test set and no evaluated sealed set.")
IMPORTED: Item = ("not assessed", "The model was imported without its calibration samples.")
EXPLANATION = (
    "The headings follow these guidelines; the checks are this program's own, computed from the"
    " data, and claim no conformity. “Reported” is evidence without a limit to judge it by. The"
    " acceptance criteria, not this list, decide the validation."
)


def checklist_section(results: Results, basis: Basis, evaluation: Evaluation | None) -> Section:
    check = Checks(results, basis)
    lists = {
        "ICH Q2(R2)": {
            "Reference procedure": reference_method(results),
            "Independent validation set": independence(results, basis, evaluation),
            "Specificity and selectivity": check.figure("selectivity"),
            "Range": check.span(),
            "Response (linearity)": check.test("curvature"),
            "Lower range limits": check.figure("lod", "loq"),
            "Accuracy": check.test("joint"),
            "Repeatability": check.precision("repeatability"),
            "Intermediate precision": check.precision("intermediate_precision"),
            "Robustness": check.robustness(),
        },
        "ASTM E1655": {
            "Calibration samples": check.calibration_size(),
            "Calibration outliers": check.outliers(),
            "Validation samples": check.validation_size(check.needed(20, 4, 5)),
            "Standard error of validation": check.error(),
            "Validation bias": check.test("bias"),
            "Agreement with the reference method": check.test("coverage"),
            "Extrapolation": check.extrapolation(),
        },
        "ISO 12099": {
            "Validation samples": check.validation_size(20),
            "Bias": check.test("bias"),
            "SEP": check.test("sep"),
            "Slope": check.test("slope"),
        },
    }
    return checklist(lists)


def checklist(lists: dict[str, dict[str, Item]]) -> Section:
    tables = [
        Table(
            ["Heading", "Outcome", "Evidence"],
            "tte",
            [[heading, Cell.outcome(outcome), text] for heading, (outcome, text) in items.items()],
            f"Under the headings of {guideline}",
        )
        for guideline, items in lists.items()
    ]
    return Section("Checklist", [Note(EXPLANATION), *tables])


def met(holds: object, evidence: str) -> Item:
    return "met" if holds else "not met", evidence


def reference_method(results: Results | ClassResults) -> Item:
    column = results.spectra.columns.get(results.calibration.target)
    if not column or not column.method:
        return "not assessed", "The data set names no reference method."
    return "reported", column.method


def independence(
    results: Results | ClassResults, basis: Basis | ClassBasis, evaluation: Evaluation | None
) -> Item:
    if not basis.independent:
        return NO_SET
    imported = results.calibration.imported
    if imported and basis.name != SEALED:
        return "reported", UNPROVEN
    if shared := on_both_sides(results, basis.spectra):
        return "not met", f"On both sides: {listing([one['what'] for one in shared], most=8)}."
    if basis.name != SEALED or not evaluation:
        return "reported", "A test set, whose errors were in view while the model was built."
    if evaluation.was_sealed_again:
        return "not met", "An earlier evaluation had revealed the values before they were sealed."
    if not evaluation.blind:
        return "not met", "The sealed values had been revealed before this model was built."
    if imported:
        return "reported", f"A sealed set. {UNPROVEN}"
    return "met", "A sealed set that shares no sample, group or spectrum with the calibration."


@dataclass(frozen=True)
class Checks:
    results: Results
    basis: Basis

    def figure(self, *names: str) -> Item:
        fitted, parts = self.results.fitted, []
        for name in names:
            if not (value := merit.shown(fitted.merit, name)):
                return "not assessed", merit.why(fitted.merit, name)
            title, unit, _ = merit.FIGURES[name]
            parts.append(f"{title} {quantity(value, unit.format(fitted.unit))}")
        return "reported", "; ".join(parts) + "."

    def span(self) -> Item:
        if not self.basis.independent:
            return NO_SET
        if self.results.calibration.imported and self.basis.name != SEALED:
            return IMPORTED
        limits, values = self.results.fitted.limits, self.basis.assessment.reference
        share = np.ptp(values.clip(limits.lowest, limits.highest)) / (
            limits.highest - limits.lowest
        )
        ends = quantity(
            f"{number(values.min())} to {number(values.max())}", self.results.fitted.unit
        )
        text = f"Validated from {ends}: {share:.0%} of the calibrated range, of {SPAN:.0%} wanted."
        return met(share >= SPAN, text)

    def test(self, name: str) -> Item:
        if not self.basis.independent:
            return NO_SET
        estimate, finding = (
            self.basis.assessment.statistics[name],
            statistics.finding(self.basis, name),
        )
        if not finding.tone:
            return "not assessed", estimate.missing or "There are too few samples for its test."
        return met(
            finding.tone == "good", f"{statistics.in_words(self.basis, name)}. {finding.text}."
        )

    def error(self) -> Item:
        if not self.basis.independent:
            return NO_SET
        return "reported", f"{statistics.in_words(self.basis, 'rmse')}."

    def precision(self, name: str) -> Item:
        if missing := self.basis.assessment.statistics[name].missing:
            return "not assessed", missing
        return "reported", f"{statistics.in_words(self.basis, name)} ({self.basis.label.lower()})."

    def robustness(self) -> Item:
        spectra, parts = self.basis.spectra, []
        for name in [*spectra.declared("instrument"), *spectra.declared("condition")]:
            errors = self.basis.assessment.by_column(name)["rmse"]
            if len(errors) > 1:
                parts.append(f"{number(errors.min(), 3)} to {number(errors.max(), 3)} by {name}")
        if not parts:
            return "not assessed", "No declared instrument or condition varies in these samples."
        return "reported", f"{self.basis.error_name} {'; '.join(parts)}."

    def needed(self, least: int, each: int, above: int) -> int:
        """Samples: `each` for every parameter, once there are more than `above` components."""
        if self.results.calibration.imported:
            return least
        parameters = round(float(np.nansum(self.results.fitted.fitted.leverage)))
        return max(least, each * parameters) if parameters - 1 > above else least

    def calibration_size(self) -> Item:
        if self.results.calibration.imported:
            return IMPORTED
        count, needed = self.results.fitted.cv.sample_count, self.needed(24, 6, 3)
        return met(count >= needed, f"{count:,} samples; a model of this size wants {needed:,}.")

    def validation_size(self, needed: int) -> Item:
        if not self.basis.independent:
            return NO_SET
        count = self.basis.assessment.sample_count
        return met(count >= needed, f"{count:,} samples, of {needed:,} wanted.")

    def outliers(self) -> Item:
        if self.results.calibration.imported:
            return IMPORTED
        leverage = self.results.fitted.fitted.leverage
        high = int(np.sum(leverage > leverage_limit(leverage)))
        excluded = len(self.results.calibration.excluded)
        return "reported", f"Spectra of high leverage: {high:,}. Excluded: {excluded:,}."

    def extrapolation(self) -> Item:
        if not self.basis.independent:
            return NO_SET
        return "reported", f"{statistics.in_words(self.basis, 'flagged')}, by Q, T² and range."
