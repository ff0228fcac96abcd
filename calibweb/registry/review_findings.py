"""What a reviewer should weigh, in plain words, computed from the records."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects

from analytics.core.labels import instrument_key
from analytics.errors import listing
from calibweb.calibrations import corrections
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.calibrations.reproducing import Outcome
from calibweb.calibrations.results import ClassResults, Results
from calibweb.calibrations.validation.blocks import quantity
from calibweb.calibrations.validation.doubts import doubts, other_evaluations
from calibweb.calibrations.validation.evaluation import seal_of
from calibweb.datasets.models import Seal
from calibweb.registry import integrity
from calibweb.registry.models import ModelVersion, State, Version
from calibweb.registry.rejections import describe, rejections_of
from calibweb.server.hooks import hook
from calibweb.ui.numbers import count_spectra, counted, number

MANY_TRIALS = 20
EVALUATED_LATE = "It was evaluated after its submission, so no signature covers the verdicts."


@dataclass(frozen=True)
class Finding:
    topic: str
    finding: str
    needs_attention: bool
    why: str


def load_for_review(versions: list[ModelVersion]) -> None:
    """Fetch what the findings read, for all of a product's models at once."""
    seal = "opening__seal"
    evaluations = Evaluation.objects.select_related(f"{seal}__version__dataset", f"{seal}__project")
    related = ["project", "submitted_by", "signatures", "periods"]
    related += ["calibration__project", "calibration__evaluations"]
    prefetch_related_objects(versions, *related, Prefetch("evaluation", evaluations))
    for one in versions:
        if one.evaluation and one.evaluation.calibration_id == one.calibration_id:
            one.evaluation.calibration = one.calibration


def review_findings(version: ModelVersion, results: Results | ClassResults) -> list[Finding]:
    found = [
        _rejections(version),
        _imported(version),
        _validation(version),
        _grade(version),
        _challenges(version),
        _openings(version),
        _unsealings(version),
        _trials(version),
        _instruments(version),
        adjustment_finding(version),
        _exclusions(version),
        _corrections(version),
        _recomputation(version),
        *(
            Finding("Note on the fit", note, True, "The calibration itself raised this.")
            for note in results.notes
        ),
        *record_findings(version),
    ]
    return [finding for finding in found if finding]


def adjustment_finding(version: Version) -> Finding | None:
    is_to_come = version.state in (State.SUBMITTED, State.APPROVED)
    if not (left := hook("adjustments_left_behind", version) if is_to_come else []):
        return None
    names = listing([f"{one.station} ({one.title})" for one in left], most=10, quote="")
    finding = f"These adjustments were made for another model version, and will not apply: {names}."
    why = "Those results will shift, unless this version allows for the instrument itself."
    return Finding("Adjustments", finding, True, why)


def record_findings(version: Version) -> list[Finding]:
    why = "The database no longer agrees with the audit trail."
    return [Finding("Records", problem, True, why) for problem in integrity.problems_of(version)]


def trials_before(version: ModelVersion) -> int:
    """Calibrations of this target on this data set, in any line of work, up to the submission."""
    calibration = version.calibration
    return Calibration.objects.filter(
        project=version.project_id,
        target=calibration.target,
        dataset_version__dataset=calibration.dataset_version.dataset_id,
        created_at__lte=version.submitted_at,
    ).count()


def _rejections(version: ModelVersion) -> Finding | None:
    finding = " ".join(map(describe, rejections_of(version.calibration, apart_from=version.pk)))
    why = "Another name, or another reviewer, does not answer the reason for a rejection."
    return Finding("Rejected", finding, True, why) if finding else None


def _imported(version: ModelVersion) -> Finding | None:
    if not (imported := version.calibration.imported):
        return None
    finding = f"It was fitted elsewhere, and comes from “{imported.file}”."
    why = "Only the records of its makers can prove that it never saw the validation samples."
    return Finding("Imported", finding, True, why)


def _validation(version: ModelVersion) -> Finding:
    why = "The error on samples that the analyst could not use is the one to trust."
    if evaluation := version.shown_evaluation:
        outcome = "met its" if evaluation.passed else "did not meet all its"
        samples = counted(evaluation.sample_count, "sealed sample")
        raised = doubts(evaluation) + ([] if version.evaluation else [EVALUATED_LATE])
        finding = " ".join([f"It {outcome} acceptance criteria on {samples}.", *raised])
        return Finding("Validation", finding, bool(raised) or not evaluation.passed, why)
    if test := version.calibration.statistics["test"]:
        finding = f"Tested on {count_spectra(test['count'])} whose values the analyst could see."
    elif not version.calibration.is_cross_validated:
        finding = "Not tested at all: no sample could be held out, and there is no test set."
    else:
        finding = "Only cross-validated, with no separate test set."
    seal = seal_of(version.calibration)
    if seal and seal.created_at < version.submitted_at:
        return Finding("Validation", f"{finding} A sealed set was there, but not used.", True, why)
    return Finding("Validation", f"{finding} No criteria were fixed beforehand.", True, why)


def _grade(version: ModelVersion) -> Finding | None:
    calibration, score = version.calibration, version.evidence
    if calibration.is_classifier:
        return None
    errors = score.errors
    finding = f"{errors.grade.capitalize()} ({score.label.lower()}). {errors.grade_reason}"
    if new := calibration.statistics.get("new_group"):
        error = quantity(number(new["rmse"], 3), calibration.unit)
        finding += f" For a new “{new['column']}”, the typical error is {error}."
    why = "A small error is of use only if it is small beside the differences between samples."
    return Finding("Grade", finding, errors.grade in ("poor", "unproven"), why)


def _challenges(version: ModelVersion) -> Finding | None:
    if not version.calibration.is_classifier:
        return None
    why = "Only materials that it does not know can show that a classifier refuses them."
    rate = version.evidence.figures.get("identity", {}).get("foreign_accepted")
    if not rate or rate["missing"]:
        return Finding("Challenge", "No test of foreign samples is on record.", True, why)
    finding = (
        f"It accepted {rate['value']:.3g}% of the foreign samples. The 95% interval reaches"
        f" {rate['upper']:.3g}%."
    )
    return Finding("Challenge", finding, rate["value"] > 0, why)


def _openings(version: ModelVersion) -> Finding | None:
    own = version.shown_evaluation
    why = "Each further opening lets the analyst adjust the model to the sealed samples."
    if not (others := other_evaluations(version.calibration, own)):
        return Finding("Sealed set", "Opened once, for this model.", False, why) if own else None
    failed = sum(not one.passed for one in others)
    finding = (
        f"Its samples had {counted(len(others), 'other evaluation')}, of which {failed} failed."
    )
    return Finding("Sealed set", finding, True, why)


def _unsealings(version: ModelVersion) -> Finding | None:
    calibration = version.calibration
    undone = Seal.objects.covering(calibration.dataset_version.dataset).filter(
        project=version.project_id, target=calibration.target, unsealed_at__isnull=False
    )
    finding = " ".join(
        f"A set of {counted(len(one.samples), 'sample')} was unsealed: “{one.unsealing_reason}”."
        for one in undone
    )
    why = "Giving up a sealed set can be a way to a kinder set, or to easier criteria."
    return Finding("Unsealed", finding, True, why) if finding else None


def _trials(version: ModelVersion) -> Finding:
    count = trials_before(version)
    finding = f"{counted(count, 'calibration')} of this target on these data."
    if searched := version.calibration.plan.recipe.searched:
        finding += f" Its recipe is the outcome of an automatic search of {searched:,} candidates."
    if version.lineage:
        tried = sum(bool(one["recipe"]) for one in version.lineage[0].outcomes)
        finding += f" Its remedy was chosen among {tried}."
    why = "The best of many trials looks better than it is. A sealed set is not affected."
    return Finding("Trials", finding, count > MANY_TRIALS and version.evaluation is None, why)


def _instruments(version: ModelVersion) -> Finding | None:
    if lacking := version.lacking_remedies:
        finding = f"The version in use has a remedy for {listing(lacking)}, and this one has none."
        return Finding(
            "Instruments", finding, True, "Unless it knows them, their results will shift."
        )
    if any(not one.instrument for one in version.updates_behind):
        finding = "Its remedy changes the results of every instrument that has none of its own."
        why = "That is right after a change in the samples, and wrong for one instrument's fault."
        return Finding("Instruments", finding, True, why)
    if not (names := version.remedied_instruments):
        return None
    in_routine = hook("instruments_in_routine", version)
    keys = set(map(instrument_key, names))
    finding = f"Only spectra sent as {listing(names)} get a remedy of their own."
    if others := [name for key, name in in_routine.items() if key not in keys]:
        finding += f" Those from {listing(others)} do not."
    why = "A remedy goes by the instrument's name, so it must be the name used in routine."
    return Finding("Instruments", finding, bool(others and keys - in_routine.keys()), why)


def _exclusions(version: ModelVersion) -> Finding:
    count = len(version.calibration.excluded)
    finding = f"{count_spectra(count)} left out; the reasons are below." if count else "None."
    updated = {one.version for one in version.lineage}
    if inherited := sum(len(one.calibration.excluded) for one in updated):
        before = f"{count_spectra(inherited)} left out of the version that it updates."
        finding = f"{finding} Also {before}" if count else before
    if new := [_left_out(one) for update in version.updates_behind for one in update.left_out]:
        sentence = f"Left out of the new spectra: {'; '.join(new)}."
        finding = f"{finding} {sentence}" if count + inherited else sentence
    why = "Leaving out awkward samples lowers the error without improving the method."
    return Finding("Exclusions", finding, count + inherited + len(new) > 0, why)


def _left_out(spectrum: dict[str, Any]) -> str:
    on = f" on {spectrum['instrument']}" if spectrum["instrument"] else ""
    return f"{spectrum['sample']}{on} (“{spectrum['reason']}”)"


def _corrections(version: ModelVersion) -> Finding:
    calibration, data = version.calibration, version.data_versions
    before, since = (
        corrections.count(one for source in data for one in made(calibration, source))
        for made in (corrections.made_before, corrections.made_since)
    )
    sentences = [
        f"{counted(before, 'value')} corrected before the calibration." if before else "",
        f"{counted(since, 'value')} corrected since, which it does not know." if since else "",
        "This counts the data of the version that it updates."
        if data[1:] and before + since
        else "",
    ]
    why = "A reference value may be corrected for a cause, but not to suit the model."
    return Finding(
        "Corrections", " ".join(filter(None, sentences)) or "None.", before + since > 0, why
    )


def _recomputation(version: ModelVersion) -> Finding:
    latest = version.recomputations.first()
    why = "Fitting it again shows that the model really follows from the stored data and recipe."
    if latest is None:
        return Finding("Recomputation", "Not yet recomputed.", True, why)
    deed = "Read and validated" if version.calibration.imported else "Fitted"
    headings = {
        Outcome.SAME: f"{deed} again, it gave the same results",
        Outcome.REFIT_DIFFERS: f"{deed} again, it gave different results",
        Outcome.NEWER_RELEASE: f"Release {latest.release} fits it differently from release"
        f" {version.calibration.release}, which is no failure",
    }
    sentences = [headings.get(latest.outcome, latest.outcome.label), *latest.disagreements]
    if not (latest.outputs or latest.refusal):
        sentences.append("Only values or classes were compared")
    return Finding("Recomputation", ". ".join(sentences) + ".", not latest.passed, why)
