"""A calibration's evaluation on a sealed set: the verdicts, and the set's history."""

from dataclasses import asdict

from analytics import Spectra
from analytics.importing.calibration import ImportedCalibration
from analytics.validation.criteria import Criteria
from analytics.validation.estimates import Estimate
from analytics.validation.overlap import Overlap, overlaps
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.calibrations.results import ClassResults, Results
from calibweb.calibrations.validation.blocks import Block, Cell, Facts, Note, Table
from calibweb.calibrations.validation.doubts import doubts, other_evaluations
from calibweb.calibrations.validation.identity import rates_table
from calibweb.datasets.contents import sealed_rows
from calibweb.datasets.models import Seal
from calibweb.ui.numbers import counted, moment, number

MOST_OVERLAPS = 100
UNPROVEN = (
    "No overlap with its calibration samples was found. The model was imported, so only the"
    " records of its makers can rule one out."
)
OVERLAPS = {"sample": "Sample", "group": "Group", "spectrum": "Duplicate spectrum"}


def seal_of(calibration: Calibration) -> Seal | None:
    """The project's newest sealed set for this target, of these data or else of a copy."""
    version = calibration.dataset_version
    seals = Seal.objects.covering(version.dataset).in_force()
    seals = seals.filter(project=calibration.project_id, target=calibration.target)
    for seal in sorted(seals, key=lambda one: one.dataset_id != version.dataset_id):
        if seal.dataset_id == version.dataset_id or sealed_rows(seal, version).any():
            return seal
    return None


def on_both_sides(results: Results | ClassResults, sealed: Spectra) -> list[dict[str, str]]:
    recipe = results.calibration.plan.recipe
    groups = [*sealed.declared("group"), *filter(None, [recipe.validation.group])]
    found = overlaps(results.spectra[results.used_rows], sealed, list(dict.fromkeys(groups)))
    if isinstance(fitted := results.fitted, ImportedCalibration):
        names = sealed.table["sample"][fitted.was_calibrated_on(sealed)].unique()
        found += [Overlap("spectrum", f"{name}, in the imported file") for name in names]
    return [asdict(overlap) for overlap in found]


def criteria_table(seal: Seal) -> Table:
    rows = [list(pair) for pair in Criteria(**seal.criteria).describe()]
    return Table(["Criterion", "Required"], "tt", rows, "Acceptance criteria")


def verdict_blocks(evaluation: Evaluation) -> list[Block]:
    verdicts, opening = evaluation.verdicts, evaluation.opening
    met = sum(verdict["outcome"] == "met" for verdict in verdicts)
    summary = Note(
        f"{met} of {len(verdicts)} acceptance criteria are met on"
        f" {counted(evaluation.sample_count, 'sealed sample')}, in evaluation"
        f" {opening.number} of that set.",
        *(("good", "Passed.") if evaluation.passed else ("bad", "Failed.")),
    )
    rows = [
        [
            Cell(v["title"], is_term=True),
            v["required"],
            v["missing"] or _found(v),
            Cell.outcome(v["outcome"]),
        ]
        for v in verdicts
    ]
    unit = evaluation.calibration.unit
    note = f"The criteria were fixed on {moment(opening.seal.created_at)}."
    note += f" Errors are in {unit}." if unit else ""
    table = Table(["Criterion", "Required", "Found", "Verdict"], "tttt", rows, note=note)
    return [summary, *(Note(doubt, "warn") for doubt in doubts(evaluation)), table]


def rate_blocks(evaluation: Evaluation | None) -> list[Block]:
    """A classifier's false acceptance and rejection, as they were recorded."""
    rates = ((evaluation and evaluation.statistics) or {}).get("identity")
    return [rates_table({name: Estimate(**one) for name, one in rates.items()})] if rates else []


def other_evaluation_blocks(calibration: Calibration, own: Evaluation | None) -> list[Block]:
    rows: list[list[str | Cell]] = [
        [
            moment(one.created_at),
            str(one.opening.created_by),
            one.opening.subject,
            f"{counted(len(one.opening.seal.samples), 'sample')} of {one.opening.seal.dataset}",
            _criteria_in_words(one),
            Cell("Passed", "good") if one.passed else Cell("Failed", "bad"),
        ]
        for one in other_evaluations(calibration, own)
    ]
    header = ["Time", "By", "Calibration", "Sealed set", "Criteria and results", "Verdict"]
    title = "Other evaluations on these samples"
    return [Table(header, "tteeet", rows, title)] if rows else []


def seal_blocks(seal: Seal, evaluation: Evaluation | None) -> list[Block]:
    """The history of the sealed set."""
    openings = list(seal.openings.select_related("created_by"))
    facts = [
        ("Sealed", f"{moment(seal.created_at)}, by {seal.created_by}, in {seal.version}"),
        ("Size", f"{len(seal.samples):,} samples in {len(seal.rows):,} spectra"),
        ("Evaluations so far", str(len(openings))),
    ]
    if seal.unsealed_at:
        by = f"{moment(seal.unsealed_at)}, by {seal.unsealed_by}"
        facts.append(("Unsealed", f"{by}: {seal.unsealing_reason}"))
    blocks: list[Block] = [Facts(facts)]
    if openings:
        rows = [
            [str(o.number), moment(o.created_at), str(o.created_by), o.subject] for o in openings
        ]
        blocks.append(Table(["No.", "Time", "By", "Calibration"], "nttt", rows, "Evaluations"))
    people = [[one["username"], ", ".join(one["grounds"]).capitalize()] for one in seal.could_see]
    title = "Who could see the reference values before sealing"
    blocks.append(Table(["Person", "Grounds"], "tt", people, title))
    if evaluation and (evaluation.overlaps or not evaluation.was_sealed_again):
        is_unknown = evaluation.calibration.imported and not evaluation.overlaps
        blocks.append(Note(UNPROVEN, "info") if is_unknown else _overlaps(evaluation.overlaps))
    return blocks


def _found(verdict: dict[str, float | str]) -> str:
    """The value in enough digits that a near miss does not read as the limit itself."""
    found, limit = verdict["found"], float(str(verdict["required"]).split()[-1])
    digits = next((d for d in range(3, 9) if float(f"{found:.{d}g}") != limit), 3)
    return number(int(found) if str(verdict["criterion"]).endswith("_samples") else found, digits)


def _criteria_in_words(evaluation: Evaluation) -> str:
    return "; ".join(
        f"{one['title']} {one['required']}: {one['missing'] or _found(one)}"
        for one in evaluation.verdicts
    )


def _overlaps(found: list[dict[str, str]]) -> Block:
    if not found:
        text = "No sample, group or duplicate spectrum is in both the calibration and this set."
        return Note(text, "good", "Independent.")
    rows = [[OVERLAPS[one["kind"]], one["what"]] for one in found[:MOST_OVERLAPS]]
    note = f"The first {MOST_OVERLAPS} of {len(found):,}." if len(found) > MOST_OVERLAPS else ""
    return Table(["Kind", "What"], "tt", rows, "In both the calibration and the sealed set", note)
