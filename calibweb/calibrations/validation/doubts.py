"""How far an evaluation on a sealed set can be trusted. It is worded here alone."""

from typing import Any

from analytics.errors import listing
from calibweb.calibrations.models import Calibration, Evaluation
from calibweb.datasets.revealed import revealed_rows


def doubts(evaluation: Evaluation) -> list[str]:
    seal, found = evaluation.opening.seal, []
    if evaluation.was_sealed_again:
        found.append(
            "An earlier evaluation had revealed these samples, and they were then sealed again."
            " The criteria could have been chosen to fit, and the evaluation is not blind."
        )
    elif not evaluation.blind:
        found.append(
            "This calibration was made after the sealed values had been revealed, so they could"
            " have guided it. The evaluation is not blind."
        )
    elif evaluation.opening.number > 1:
        found.append("Other calibrations were evaluated first. The best of several is optimistic.")
    version = evaluation.calibration.dataset_version
    if version.number > 1 and version.created_at > seal.created_at:
        found.append("The data were changed after sealing. Their history shows how.")
    found += _missing_samples(evaluation)
    if shared := [one["what"] for one in evaluation.overlaps]:
        found.append(f"In both the calibration and the sealed set: {listing(shared)}.")
    if seal.unsealed_at:
        found.append("The set has since been unsealed.")
    return found


def other_evaluations(calibration: Calibration, own: Evaluation | None) -> list[Evaluation]:
    """Evaluations of this target on any of its samples, in any seal or copy, oldest first."""
    data = {calibration.dataset_version, *([own.opening.seal.version] if own else [])}
    seals = {
        seal for one in data for seal in revealed_rows(calibration.project, one, calibration.target)
    }
    found = Evaluation.objects.filter(opening__seal__in=seals).exclude(pk=own.pk if own else 0)
    related = ["opening__created_by", "opening__seal__dataset"]
    return list(found.select_related(*related).order_by("pk"))


def disclosures(calibration: Calibration, own: Evaluation | None) -> dict[str, Any]:
    """What a signed document must say beside the verdicts, as it stands now."""
    earlier = [
        {
            "calibration": one.opening.subject,
            "data_set": one.opening.seal.dataset.name,
            "samples": one.opening.seal.samples,
            "by": one.opening.created_by.username,
            "at": one.created_at.isoformat(),
            "verdicts": one.verdicts,
            "passed": one.passed,
        }
        for one in other_evaluations(calibration, own)
    ]
    return {"earlier_evaluations": earlier, "doubts": doubts(own) if own else []}


def _missing_samples(evaluation: Evaluation) -> list[str]:
    sealed, scored = len(evaluation.opening.seal.samples), evaluation.sample_count
    measured = evaluation.spectra.table["sample"].nunique()
    lacks = {"a spectrum": (measured, sealed), "a value to compare": (scored, measured)}
    return [
        f"Only {count:,} of the {total:,} sealed samples had {what}."
        for what, (count, total) in lacks.items()
        if count < total
    ]
