"""The ways to make a model serve a new situation, from the mildest to the most thorough."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from analytics.arrays import Array, Indices, Mask
from analytics.errors import InputError
from analytics.grouping import means_by
from analytics.linear_algebra import principal_axes
from analytics.models.classical import ClassicalFit
from analytics.models.model import Fit, Model, Training
from analytics.models.nested import chosen_setting
from analytics.spectra import Spectra
from analytics.subspace import Subspace, companion_size, pca
from analytics.transfer.standardisation import Offset, Standardisation, direct, piecewise

RemedyName = Literal["bias", "slope_bias", "pacls", "pds", "ds", "adaptation", "refit"]

FEWEST_PAIRS = 2  # in a fold


@dataclass(frozen=True)
class Situation:
    """Training rows from before and after a change, and the model as it was before."""

    training: Training
    is_new: Mask
    model: Model
    given: Training  # with the rows of other remedies too

    @cached_property
    def old(self) -> Training:
        return part(self.training, ~self.is_new)

    @cached_property
    def new(self) -> Training:
        return part(self.training, self.is_new)

    @cached_property
    def setting(self) -> float:
        return chosen_setting(self.model, self.old)

    @cached_property
    def before(self) -> Fit:
        return self.model.fit(self.old, self.setting)

    @cached_property
    def standards(self) -> tuple[Array, Array]:
        """The mean new and old spectrum of each sample that was measured both times."""
        new, old = (part.spectra.table["sample"] for part in (self.new, self.old))
        both = pd.Index(new[new.isin(old)].unique())
        if len(both) < FEWEST_PAIRS:
            raise InputError(
                "This needs standards: at least three calibration samples measured again, under"
                " the same ids."
            )
        return _means(self.new.spectra, both), _means(self.old.spectra, both)

    @cached_property
    def subspace(self) -> Subspace:
        old = self.old.spectra
        size = companion_size(old.table["sample"].nunique(), len(old.axis))
        return self.before.subspace or pca(old.values, size)

    def refitted(self, training: Training, strengths: Indices) -> list[Fit]:
        """The model on other rows, at each strength."""
        return self.model.fit_each(training, raised(self.model, training, self.setting, strengths))


def raised(model: Model, training: Training, setting: float, strengths: Indices) -> Array:
    """The setting as it was at strength 1, and then ever more complex."""
    settings = model.settings(training)
    if model.setting == "components":
        return setting + strengths - 1.0
    return settings.take(np.abs(settings - setting).argmin() + strengths - 1, mode="clip")


def part(training: Training, rows: Mask) -> Training:
    return replace(training, spectra=training.spectra[rows], y=training.y[rows])


class Cure(Fit):
    """A new spectrum x is predicted as slope × fit(mapping(x)) + intercept."""

    fit: Fit
    mapping: Standardisation | None = None
    slope: float = 1.0
    intercept: float = 0.0

    def predict(self, spectra: Spectra) -> Array:
        return self.slope * self.fit.predict(self._mapped(spectra)) + self.intercept

    def gradient(self, spectra: Spectra) -> Array:
        gradient = self.slope * self.fit.gradient(self._mapped(spectra))
        return self.mapping.pull_back(gradient) if self.mapping else gradient

    def comparable(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self.fit.comparable(self._mapped(spectra), subspace)

    def leverage(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self.fit.leverage(self._mapped(spectra), subspace)

    def _mapped(self, spectra: Spectra) -> Spectra:
        if self.mapping is None:
            return spectra
        return spectra.with_values(self.mapping.apply(spectra.values), spectra.axis)


def bias(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    before, new = situation.before, situation.new
    return [Cure(fit=before.adapted(new.spectra, new.y, situation.subspace))] * len(strengths)


def slope_and_bias(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    shifted, y = bias(situation, strengths, half_window)[0], situation.new.y
    deviations = shifted.predict(situation.new.spectra) - y.mean()
    slope = deviations @ y / (deviations @ deviations) if np.ptp(y) and np.ptp(deviations) else 1
    cure = replace(shifted, slope=float(slope), intercept=float((1 - slope) * y.mean()))
    return [cure] * len(strengths)


def pacls(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    """The main shapes in the standards' differences join the pure spectra."""
    before = situation.before
    if not isinstance(before, ClassicalFit):
        raise InputError("This applies only to CLS, augmented CLS and CRACLS.")
    differences = np.subtract(*situation.standards)
    floor = 1e-9 * float(np.linalg.norm(differences))
    shapes = principal_axes(differences, strengths.max(), floor)[1]
    return [Cure(fit=before.with_interferents(shapes[:count])) for count in strengths]


def piecewise_direct(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    nested = piecewise(*situation.standards, half_window, strengths.max())
    return [Cure(fit=situation.before, mapping=nested[count - 1]) for count in strengths]


def direct_standardisation(
    situation: Situation, strengths: Indices, half_window: int
) -> list[Cure]:
    whole = direct(*situation.standards, strengths.max())
    cut = [replace(whole, axes=whole.axes[:k], images=whole.images[:k]) for k in strengths]
    return [Cure(fit=situation.before, mapping=mapping) for mapping in cut]


def adaptation(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    """Learn from the variation within each situation, and give each its own intercept."""
    training, old, new = situation.training, situation.old, situation.new
    offset = Offset(
        secondary_mean=new.spectra.values.mean(axis=0), primary_mean=old.spectra.values.mean(axis=0)
    )
    rise = float(new.y.mean() - old.y.mean())
    values, y = training.spectra.values.copy(), training.y - rise * situation.is_new
    values[situation.is_new] = offset.apply(new.spectra.values)
    spectra = training.spectra.with_values(values, training.spectra.axis)
    spectra.table = spectra.table.assign(**{training.target: y})
    fits = situation.refitted(replace(training, spectra=spectra, y=y), strengths)
    return [Cure(fit=fit, mapping=offset, intercept=rise) for fit in fits]


def refit(situation: Situation, strengths: Indices, half_window: int) -> list[Cure]:
    return [Cure(fit=fit) for fit in situation.refitted(situation.training, strengths)]


@dataclass(frozen=True)
class Remedy:
    title: str
    explanation: str
    cures: Callable[[Situation, Indices, int], list[Cure]]  # one for each strength
    strengths: int = 1  # how many to try


REMEDIES: dict[RemedyName, Remedy] = {
    "bias": Remedy("Bias", "Adds one number to every result.", bias),
    "slope_bias": Remedy("Slope and bias", "Corrects results by a straight line.", slope_and_bias),
    "pacls": Remedy("PACLS", "Makes a CLS model blind to the shapes that changed.", pacls, 5),
    "pds": Remedy(
        "Piecewise direct standardisation",
        "Rebuilds each old point from a few neighbouring new ones.",
        piecewise_direct,
        4,
    ),
    "ds": Remedy(
        "Direct standardisation",
        "Rebuilds the old spectrum from the whole new one.",
        direct_standardisation,
        15,
    ),
    "adaptation": Remedy(
        "Adaptation", "Fits old and new samples, each with their own intercept.", adaptation, 5
    ),
    "refit": Remedy("Refit", "Fits the same recipe to old and new samples together.", refit, 5),
}


def _means(spectra: Spectra, samples: pd.Index) -> Array:
    places = samples.get_indexer(pd.Index(spectra.table["sample"]))
    return means_by(spectra.values[places >= 0], places[places >= 0])
