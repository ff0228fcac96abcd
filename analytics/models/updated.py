from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from analytics.arrays import Array, Indices, Mask
from analytics.declaration import ColumnName
from analytics.errors import InputError
from analytics.exhibits import Exhibit, Fact
from analytics.labels import instrument_key, labels, places
from analytics.models.ensemble import models_except
from analytics.models.model import Fit, Model, Training
from analytics.spectra import Spectra
from analytics.subspace import Subspace
from analytics.transfer.remedies import REMEDIES, Cure, RemedyName, Situation
from analytics.transfer.standardisation import Standardisation
from analytics.validation.folds import Folds
from analytics.validation.schemes import Scheme

FEWEST_NEW = 3
MOST_FOLDS = 20


class UpdatedFit(Fit):
    """Spectra get the remedy, unless they are marked as earlier or from another instrument."""

    subspace: Subspace
    column: str
    earlier: list[str]
    instrument: str
    before: Fit
    after: Fit
    mapping: Standardisation | None
    slope: float
    intercept: float

    @property
    def linear(self) -> bool:
        return self.after.linear

    def predict(self, spectra: Spectra) -> Array:
        return self._each(spectra, lambda fit, rows: fit.predict(rows))

    def gradient(self, spectra: Spectra) -> Array:
        return self._each(spectra, lambda fit, rows: fit.gradient(rows))

    def comparable(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self._each(spectra, lambda fit, rows: fit.comparable(rows, subspace))

    def leverage(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self._each(spectra, lambda fit, rows: fit.leverage(rows, subspace))

    def exhibits(self, training: Training) -> list[Exhibit]:
        new = training.spectra[~self._is_earlier(training.spectra)]
        shift = float(np.mean(self.predict(new) - self.before.predict(new)))
        return [
            Fact("New samples", "Those that the remedy rests on.", new.table["sample"].nunique()),
            Fact("Mean correction", "What the remedy adds to their results.", shift),
        ]

    def _is_earlier(self, spectra: Spectra) -> Mask:
        earlier = places(spectra, self.column, self.earlier) >= 0
        if not self.instrument:
            return earlier
        codes, names = labels(spectra, "instrument").factorize()
        own = ("", instrument_key(self.instrument))
        elsewhere = np.array([instrument_key(name) not in own for name in names], bool)[codes]
        return earlier | elsewhere & (places(spectra, self.column, [""]) == 0)

    def _each(self, spectra: Spectra, read: Callable[[Fit, Spectra], Array]) -> Array:
        """Each spectrum as read by the fit that serves it."""
        cure = Cure(
            fit=self.after, mapping=self.mapping, slope=self.slope, intercept=self.intercept
        )
        found, earlier = read(cure, spectra), self._is_earlier(spectra)
        if earlier.any():
            found = found.copy()
            found[earlier] = read(self.before, spectra[earlier])
        return found


class NewSamples(Scheme):
    """Scores only the new rows. Their samples' old rows are withheld with them."""

    kind: Literal["new_samples"] = "new_samples"
    column: str
    label_of_new: str

    def split(self, spectra: Spectra) -> Folds:
        is_new = (labels(spectra, self.column) == self.label_of_new).to_numpy()
        samples = spectra.codes("sample")
        new = np.unique(samples[is_new])
        if len(new) < FEWEST_NEW:
            raise InputError(
                f'{len(new)} samples have "{self.label_of_new}" in "{self.column}" and a reference'
                f" value, and an update needs at least {FEWEST_NEW}. Add some, or check the label."
            )
        folds = self.split_units(pd.Index(new).get_indexer(pd.Index(samples)), len(new))
        return replace(folds, scored=is_new[folds.rows])

    def split_units(self, units: Indices, count: int) -> Folds:
        """A sample that is not new has the unit -1, and is never withheld."""
        dealt = np.where(units < 0, -1, units % MOST_FOLDS)
        withheld = [np.flatnonzero(dealt == fold) for fold in range(min(count, MOST_FOLDS))]
        return Folds.from_rows(withheld, len(units))


class Updated(Model):
    """A model of the earlier spectra, with a remedy that makes it serve a new instrument, lamp
    or season. Its errors and limits are those of new samples that were held out."""

    model_config = {"title": "Updated model"}
    kind: Literal["updated"] = "updated"
    column: ColumnName = Field(description="Tells the new spectra from the earlier ones")
    new: str = Field(min_length=1, description="The label of the new spectra in that column")
    remedy: RemedyName = Field("bias", description="From the mildest to the most thorough")
    strength: int | None = Field(
        None, ge=1, le=30, description="Components of the remedy; empty to cross-validate"
    )
    half_window: int = Field(2, ge=1, le=25, description="For PDS: points on each side")
    instrument: str = Field(
        "", description='If given, spectra with another name in "instrument" get no remedy'
    )
    base: Annotated[Model, models_except("updated", "adaptable")] = Field(
        {"kind": "pls"}, validate_default=True, description="The model as it was"
    )

    setting = "strength"

    def summary(self) -> str:
        return f"{self.base.summary()} (remedy: {REMEDIES[self.remedy].title})"

    def usable(self, spectra: Spectra) -> Mask:
        return self.base.usable(spectra)

    def scheme(self, asked: Scheme, spectra: Spectra) -> Scheme:
        return NewSamples(column=self.column, label_of_new=self.new)

    def settings(self, training: Training) -> Array:
        return np.arange(1.0, max(REMEDIES[self.remedy].strengths, self.strength or 0) + 1)

    def fit(self, training: Training, setting: float) -> UpdatedFit:
        return self.fit_in(self.situation(training), setting)

    def predict_each(self, training: Training, settings: Array, new: Spectra) -> Array:
        """Every row gets the remedy, since the earlier ones are never scored."""
        cures = self.cures(self.situation(training), settings)
        return np.column_stack([cure.predict(new) for cure in cures])

    def situation(self, training: Training) -> Situation:
        training.spectra.codes(self.column)  # refuses a column that is absent or has gaps
        is_new = (labels(training.spectra, self.column) == self.new).to_numpy()
        if is_new.all() or not is_new.any():
            raise InputError(
                f'An update needs spectra with "{self.new}" in "{self.column}", and earlier ones'
                " with another label. Check the label."
            )
        return Situation(training, is_new, self.base)

    def cures(self, situation: Situation, strengths: Array) -> list[Cure]:
        return REMEDIES[self.remedy].cures(situation, strengths.astype(np.intp), self.half_window)

    def fit_in(self, situation: Situation, strength: float) -> UpdatedFit:
        (cure,) = self.cures(situation, np.array([strength]))
        return UpdatedFit(
            subspace=cure.fit.subspace or situation.subspace,
            column=self.column,
            earlier=list(labels(situation.old.spectra, self.column).unique()),
            instrument=self.instrument,
            before=situation.before,
            after=cure.fit,
            mapping=cure.mapping,
            slope=cure.slope,
            intercept=cure.intercept,
        )
