"""What a product's reviewer should weigh, and how a version differs from the last approved one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied

from analytics.errors import listing
from analytics.products.identification import IDENTITY
from analytics.products.quantity import Quantity
from calibweb.calibrations.results import results_of
from calibweb.registry.comparison import Comparison, with_version
from calibweb.registry.models import USABLE, ModelVersion, ProductVersion, State
from calibweb.registry.rejections import describe, rejections_before
from calibweb.registry.review_findings import (
    Finding,
    adjustment_finding,
    load_for_review,
    record_findings,
    review_findings,
)

WHOLE = "The product"


@dataclass(frozen=True)
class Change:
    subject: str
    aspect: str
    before: str
    after: str


@dataclass(frozen=True)
class ModelReview:
    name: str
    version: ModelVersion
    is_new: bool  # it is not in the last approved version under this name
    points: list[Finding]
    exclusions: Sequence[tuple[str, list[str]]] = ()  # each reason, with its samples
    closed: str = ""  # why a seal or the end of a share hides its results
    comparison: Comparison | None = None


def last_approved(version: ProductVersion) -> ProductVersion | None:
    """What its review is measured against. A returned version's content was never accepted."""
    earlier = version.product.versions.filter(number__lt=version.number)
    found: ProductVersion | None = earlier.filter(state__in=[*USABLE, State.SUSPENDED]).first()
    return found


def changes(old: ProductVersion, new: ProductVersion) -> list[Change]:
    before, after = dict(_content(old)), dict(_content(new))
    return [
        Change(*key[1:], before.get(key, ""), after.get(key, ""))
        for key in after | before
        if before.get(key, "") != after.get(key, "")
    ]


def _content(version: ProductVersion) -> Iterator[tuple[tuple[str, str, str], str]]:
    """All that a signature covers, in words, by its kind, its subject and its aspect."""
    stated = version.specification
    yield ("whole", WHOLE, "Purpose"), version.purpose
    yield ("whole", WHOLE, "Scans of a sample"), f"at least {stated.replicates.scans}"
    yield ("whole", WHOLE, "Identity model"), str(version.identity or "")
    yield ("whole", WHOLE, "Expected material"), expected_in_words(version)
    for one in values_of(version):
        spread = stated.replicates.spread.get(one.name)
        aspects = {
            "Model": str(version.constituents.get(one.name, "")),
            "Formula": one.formula,
            "Limit": limit_in_words(one),
            "Materials": "; ".join(stated.applies_to.get(one.name, [])),
            "Unit": one.unit,
            "Decimals": "" if one.decimals is None else str(one.decimals),
            "Allowed spread": f"{spread:.15g}" if spread else "",
            "Adjustment bound": bound_in_words(version, one),
        }
        yield from ((("value", one.name, aspect), text) for aspect, text in aspects.items())
    for name, field in stated.fields.items():
        need = "required" if field.required else "optional"
        yield ("field", name, "Sample field"), f"{field.kind}, {need}"


def values_of(version: ProductVersion) -> list[Quantity]:
    return list(version.fitted.quantities.values())


def cells_of(version: ProductVersion, sample: Mapping[Any, Any]) -> list[list[str]]:
    """Each value of an analysed sample and the ends of its interval, as text."""
    return [[one.text(sample[column]) for column in one.columns] for one in values_of(version)]


def expected_in_words(version: ProductVersion) -> str:
    stated = version.specification
    if not version.identity or stated.material:
        return stated.material and f"“{stated.material}”"
    unlabelled = ", or else the material that is found" if stated.applies_to else ""
    return f"each sample's own label{unlabelled}"


def limit_in_words(value: Quantity) -> str:
    if value.limit is None:
        return ""
    return value.limit.summary() + (", with a guard band" if value.limit.guard_band else "")


def bound_in_words(version: ProductVersion, value: Quantity) -> str:
    bound = version.specification.adjustment_bounds.get(value.name)
    return f"± {bound:.15g}" if bound else ""


def model_reviews(version: ProductVersion, approved: ProductVersion | None) -> list[ModelReview]:
    known = approved.members if approved else {}
    reviews = []
    load_for_review(list(version.members.values()))
    for name, model in version.members.items():
        old = known.get(name)
        try:
            results = results_of(model.calibration)
            points = review_findings(model, results)
            against = with_version(old, model, results) if old else None
            excluded = _exclusions(model, results.spectra.table["sample"])
            reviews.append(ModelReview(name, model, old != model, points, excluded, "", against))
        except PermissionDenied as why:
            reviews.append(ModelReview(name, model, old != model, [], closed=str(why)))
    return reviews


def _exclusions(model: ModelVersion, samples: Any) -> list[tuple[str, list[str]]]:
    by_reason: dict[str, list[str]] = {}
    for row, reason in model.exclusion_reasons.items():
        by_reason.setdefault(reason, []).append(samples[int(row)])
    return list(by_reason.items())


def product_findings(version: ProductVersion, models: list[ModelReview]) -> list[Finding]:
    models = [one for one in models if one.name != IDENTITY]
    found = [
        _rejections(version),
        _limits(version),
        _identity(version),
        _ranges(version, models),
        _labels(version, models),
        _instruments(version),
        _bounds(version, models),
        adjustment_finding(version),
    ]
    return [*filter(None, found), *record_findings(version)]


def _rejections(version: ProductVersion) -> Finding | None:
    finding = " ".join(map(describe, rejections_before(version)))
    why = "Another name, or another reviewer, does not answer the reason for a rejection."
    return Finding("Rejected", finding, True, why) if finding else None


def _limits(version: ProductVersion) -> Finding | None:
    finding = "It sets no limit, so its samples neither pass nor fail."
    why = "A verdict needs a specification."
    is_judged = version.specification.limits or version.identity
    return None if is_judged else Finding("Limits", finding, True, why)


def _identity(version: ProductVersion) -> Finding | None:
    in_use = version.product.in_use
    if in_use and in_use.identity and not version.identity:
        finding = "The version in use checks the identity, and this one does not."
        return Finding("Identity", finding, True, "A wrong material could then pass.")
    remedied = [name for one in version.constituents.values() for name in one.remedied_instruments]
    if not (version.identity and remedied):
        return None
    finding = (
        f"The constituents have remedies for {listing(list(dict.fromkeys(remedied)))}. The identity"
        " model has none, and sees those spectra as they are measured."
    )
    why = "Unless it was calibrated with such spectra too, it may refuse or mistake a material."
    return Finding("Identity", finding, True, why)


def _labels(version: ProductVersion, models: list[ModelReview]) -> Finding | None:
    sentences = []
    for one in models:
        target, unit = one.version.calibration.target, one.version.calibration.unit
        stated = version.specification.units.get(one.name, unit)
        if one.name.casefold() != target.casefold():
            sentences.append(f"“{one.name}” comes from a model of “{target}”.")
        if unit and stated != unit:
            sentences.append(f"“{one.name}” is given in “{stated}”, and its model in “{unit}”.")
    why = "A name or a unit is only a label. It converts nothing, so it must mean the same."
    return Finding("Labels", " ".join(sentences), True, why) if sentences else None


def _instruments(version: ProductVersion) -> Finding | None:
    if not (lacking := version.lacking_remedies):
        return None
    finding = f"The version in use has a remedy for {listing(lacking)} that this one lacks."
    return Finding("Instruments", finding, True, "Without it, their results will shift.")


def _bounds(version: ProductVersion, models: list[ModelReview]) -> Finding | None:
    bounds = version.specification.adjustment_bounds
    wide = [
        one.name
        for one in models
        if not one.closed and bounds.get(one.name, 0) > 2 * version.fitted.models[one.name].rmsecv
    ]
    finding = f"The adjustment bound of {listing(wide)} is more than twice the model's RMSECV."
    why = "Within a bound, an analyst can move an instrument's results without a signature."
    return Finding("Bounds", finding, True, why) if wide else None


def _ranges(version: ProductVersion, models: list[ModelReview]) -> Finding | None:
    limits, beyond = version.specification.limits, []
    for one in models:
        if one.name in limits and not one.closed:
            covered = version.fitted.models[one.name].limits
            if any(not covered.lowest <= end <= covered.highest for end in limits[one.name].ends):
                beyond.append(one.name)
    why = "A model was never tested beyond its range, so samples near such a limit are undecided."
    finding = f"The limit of {listing(beyond)} lies outside the calibrated range."
    return Finding("Range", finding, True, why) if beyond else None
