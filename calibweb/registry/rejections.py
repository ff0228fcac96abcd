"""Rejections follow a calibration and its line of work, whatever name it is submitted under."""

from datetime import UTC, datetime

from calibweb.calibrations.models import Calibration
from calibweb.registry.models import (
    BaseSignature,
    Meaning,
    ModelVersion,
    ProductSignature,
    ProductVersion,
    Signature,
)
from calibweb.ui.numbers import moment

REJECTIONS = "earlier_rejections"  # their name in a version's disclosures, which are signed
SAME_CALIBRATION, RELATED = "the same calibration", "another trial of its line of work"
SAME_MODELS, SAME_NAME, SHARED_MODEL = (
    "a product of the same calibrations",
    "another version of this product",
    "a product with one of its calibrations",
)
SAME = (SAME_CALIBRATION, SAME_MODELS)  # these must be disclosed in what is signed
Rejection = dict[str, str]


def rejections_of(calibration: Calibration, apart_from: int | None = None) -> list[Rejection]:
    """Oldest first. `apart_from` is the id of a version whose own rejection is left out."""
    signatures = Signature.objects.filter(
        project=calibration.project_id,
        meaning=Meaning.REJECT,
        version__calibration__target=calibration.target,
    ).exclude(version=apart_from or 0)
    return [
        _rejection(one, relation)
        for one in signatures.prefetch_related("version__model", "version__calibration")
        if (relation := _relation(one.version.calibration, calibration))
    ]


def rejections_before(version: ModelVersion | ProductVersion) -> list[Rejection]:
    """Those of other versions that bear on this one, oldest first."""
    if isinstance(version, ModelVersion):
        return rejections_of(version.calibration, apart_from=version.pk)
    signatures = ProductSignature.objects.filter(project=version.project_id, meaning=Meaning.REJECT)
    return [
        _rejection(one, relation)
        for one in signatures.exclude(version=version.pk or 0).select_related("version__product")
        if (relation := _product_relation(one.version, version))
    ]


def describe(rejection: Rejection) -> str:
    version = f"{rejection.get('product') or rejection['model']}, version {rejection['version']}"
    time = moment(datetime.fromisoformat(rejection["rejected_at"]))
    comment = f": “{rejection['comment']}”" if rejection["comment"] else "."
    what, who = rejection["of"].capitalize(), rejection["rejected_by"]
    return f"{what} was rejected as “{version}” by {who} on {time}{comment}"


def _rejection(signature: BaseSignature, relation: str) -> Rejection:
    return {
        "of": relation,
        signature.version.noun: signature.version.named.name,
        "version": str(signature.version.number),
        "digest": signature.digest,
        "rejected_by": signature.name,
        "rejected_at": signature.signed_at.astimezone(UTC).isoformat(),
        "comment": signature.comment,
    }


def _product_relation(one: ProductVersion, other: ProductVersion) -> str | None:
    shared = [
        any(_relation(ours, theirs) == SAME_CALIBRATION for theirs in other.calibrations)
        for ours in one.calibrations
    ]
    if all(shared) and len(shared) == len(other.calibrations):
        return SAME_MODELS
    if one.product_id == other.product_id:
        return SAME_NAME
    return SHARED_MODEL if any(shared) else None


def _relation(one: Calibration, other: Calibration) -> str | None:
    """Computing a calibration again, or in another line of work, does not make it a new one."""
    same_data = one.dataset_version_id == other.dataset_version_id
    same_plan = (one.plan, one.sealed_rows) == (other.plan, other.sealed_rows)
    if one.digest == other.digest or (same_data and same_plan):
        return SAME_CALIBRATION
    return RELATED if one.line_id == other.line_id else None
