"""A calibration for each remedy. They share each fold's model, which is most of the work."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Array
from analytics.calibration import Calibration, previous_calibration
from analytics.errors import InputError
from analytics.models.updated import Updated
from analytics.pipeline import Pipeline, Readings
from analytics.progress import Progress
from analytics.recipe import Recipe
from analytics.spectra import Spectra
from analytics.transfer.remedies import REMEDIES, RemedyName, Situation
from analytics.validation.cross_validation import scored
from analytics.validation.trial import Trial

HALF_WINDOWS = (1, 2, 4, 8)


def remedied(
    spectra: Spectra, target: str, recipe: Recipe, progress: Progress
) -> dict[RemedyName, Calibration | InputError]:
    """What `calibrate` gives for this updated recipe with each remedy, or why it gives nothing."""
    template = recipe.model
    assert isinstance(template, Updated)
    variants = {
        name: [
            template.model_copy(update={"remedy": name, "half_window": half})
            for half in (HALF_WINDOWS if name == "pds" else [template.half_window])
        ]
        for name in REMEDIES
    }
    found: dict[RemedyName, Calibration | InputError] = {}
    readings: dict[RemedyName, list[list[Array]]] = {name: [] for name in REMEDIES}
    try:
        trial = Trial.of(spectra, target, recipe)
        whole, previous = template.situation(trial.whole), previous_calibration(trial)
        for number, entries in enumerate(trial.folds):
            progress(number / len(trial.folds))
            training, withheld = trial.fold(trial.folds, entries)
            situation = template.situation(training)
            for name in [name for name in REMEDIES if name not in found]:
                try:
                    readings[name].append([_read(m, situation, withheld) for m in variants[name]])
                except InputError as error:
                    found[name] = error
    except InputError as error:
        return dict.fromkeys(REMEDIES, error)

    for name in [name for name in REMEDIES if name not in found]:
        columns = np.concatenate(readings[name], axis=1)
        try:
            found[name] = _best(trial, whole, previous, variants[name], columns)
        except InputError as error:
            found[name] = error
    return {name: found[name] for name in REMEDIES}


def _read(model: Updated, situation: Situation, withheld: Spectra) -> Array:
    """(withheld, strengths, 4)"""
    chain, columns = situation.training.chain, []
    for cure in model.cures(situation, model.settings(situation.training)):
        pipeline = Pipeline(chain=chain, fit=cure, subspace=cure.fit.subspace or situation.subspace)
        columns.append(pipeline.read_treated(withheld).columns)
    return np.stack(columns, axis=1)


def _best(
    trial: Trial,
    whole: Situation,
    previous: Calibration | None,
    models: list[Updated],
    columns: Array,
) -> Calibration:
    """`columns` is (models, entries, strengths, 4)."""
    settings = models[0].settings(trial.whole)
    curves = [scored(trial, trial.folds, settings, own[:, :, 0]) for own in columns]
    best = int(np.argmin([cv.rmse.min() for cv in curves]))
    model, cv = models[best], curves[best]
    chosen = model.choose(cv)
    fit = model.fit_in(whole, settings[chosen])
    return Calibration.of(
        replace(trial, recipe=trial.recipe.model_copy(update={"model": model})),
        cv,
        chosen,
        Readings.from_columns(trial.spread(trial.folds, columns[best, :, chosen])),
        pipeline=Pipeline(chain=trial.whole.chain, fit=fit, subspace=fit.subspace),
        previous=previous,
    )
