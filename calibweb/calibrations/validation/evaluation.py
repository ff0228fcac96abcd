"""A calibration's evaluation on a sealed set: the verdicts, and how far they can be trusted."""

from dataclasses import asdict

from analytics import Spectra
from analytics.errors import listing
from analytics.validation.criteria import Criteria
from analytics.validation.overlap import overlaps
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.calibrations.results import ClassResults, Results
from calibweb.calibrations.validation.blocks import Block, Cell, Facts, Note, Table
from calibweb.datasets.contents import sealed_rows
from calibweb.datasets.models import Seal
from calibweb.ui.numbers import moment, number

MOST_OVERLAPS = 100
OVERLAPS = {"sample": "Sample", "group": "Group", "spectrum": "Duplicate spectrum"}


def seal_of(calibration: Calibration) -> Seal | None:
    """The project's newest sealed set for this target, of which these data have spectra."""
    version = calibration.dataset_version
    seals = Seal.objects.covering(version.dataset).in_force()
    for seal in seals.filter(project=calibration.project_id, target=calibration.target):
        if seal.dataset_id == version.dataset_id or sealed_rows(seal, version).any():
            return seal
    return None


def on_both_sides(results: Results | ClassResults, sealed: Spectra) -> list[dict[str, str]]:
    recipe = results.calibration.plan.recipe
    groups = [*sealed.declared("group"), *filter(None, [recipe.validation.group])]
    found = overlaps(results.spectra[results.used_rows], sealed, list(dict.fromkeys(groups)))
    return [asdict(overlap) for overlap in found]


def criteria_table(seal: Seal) -> Table:
    rows = [list(pair) for pair in Criteria(**seal.criteria).describe()]
    return Table(["Criterion", "Required"], "tt", rows, "Acceptance criteria")


def verdict_blocks(evaluation: Evaluation) -> list[Block]:
    verdicts, opening = evaluation.verdicts, evaluation.opening
    met = sum(verdict["outcome"] == "met" for verdict in verdicts)
    count = evaluation.spectra.table["sample"].nunique()
    summary = Note(
        f"{met} of {len(verdicts)} acceptance criteria are met on {count:,} sealed samples, in"
        f" evaluation {opening.number} of that set.",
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
    return [summary, *_doubts(evaluation, count), table]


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
    return blocks + ([_overlaps(evaluation.overlaps)] if evaluation else [])


def _found(verdict: dict[str, float | str]) -> str:
    """With enough figures that a near miss does not read as the limit itself."""
    found, limit = verdict["found"], float(str(verdict["required"]).split()[-1])
    digits = next((d for d in range(3, 9) if float(f"{found:.{d}g}") != limit), 3)
    return number(found if verdict["criterion"] != "min_samples" else int(found), digits)


def _doubts(evaluation: Evaluation, count: int) -> list[Note]:
    seal, doubts = evaluation.opening.seal, []
    if not evaluation.blind:
        doubts.append(
            "This calibration was made after the sealed values had been revealed, so they could"
            " have guided it. The evaluation is not blind."
        )
    elif evaluation.opening.number > 1:
        doubts.append("Other calibrations were evaluated first. The best of several is optimistic.")
    version = evaluation.calibration.dataset_version
    if version.number > (seal.version.number if version.dataset_id == seal.dataset_id else 1):
        doubts.append("The data were changed after sealing. Their history shows how.")
    if count < len(seal.samples):
        doubts.append(f"Only {count:,} of the {len(seal.samples):,} sealed samples had a spectrum.")
    if shared := [one["what"] for one in evaluation.overlaps]:
        doubts.append(f"In both the calibration and the sealed set: {listing(shared)}.")
    if seal.unsealed_at:
        doubts.append("The set has since been unsealed.")
    return [Note(doubt, "warn") for doubt in doubts]


def _overlaps(found: list[dict[str, str]]) -> Block:
    if not found:
        text = "No sample, group or duplicate spectrum is in both the calibration and this set."
        return Note(text, "good", "Independent.")
    rows = [[OVERLAPS[one["kind"]], one["what"]] for one in found[:MOST_OVERLAPS]]
    note = f"The first {MOST_OVERLAPS} of {len(found):,}." if len(found) > MOST_OVERLAPS else ""
    return Table(["Kind", "What"], "tt", rows, "In both the calibration and the sealed set", note)
