"""Predict each row from models that never saw it."""

import numpy as np

from analytics.arrays import Array
from analytics.preprocessing.ranges import Ranges
from analytics.progress import Progress, between, unwatched
from analytics.recipe import Recipe, RecipeLike
from analytics.selection.sensors import find_sensors
from analytics.spectra import Spectra
from analytics.validation.curve import CrossValidation
from analytics.validation.folds import Folds
from analytics.validation.trial import Trial

OUTER_FOLDS = 10


def cross_validate(
    spectra: Spectra, target: str, recipe: RecipeLike, *, progress: Progress = unwatched
) -> CrossValidation:
    """Held-out predictions for every setting of the model. Rows without a value stay out."""
    return run(Trial.of(spectra, target, Recipe.parse(recipe)), progress)


def run(trial: Trial, progress: Progress = unwatched, *, fast: bool = True) -> CrossValidation:
    """Without `fast`, every fold is refitted from scratch: the reference for the fast routes."""
    folding = between(progress, 0, 0 if trial.recipe.searches else 1)
    model, folds = trial.recipe.model, trial.folds.watched(folding)
    settings = model.settings(trial.whole)
    if fast and not trial.learns:
        predictions = model.predict_folds(trial.whole, settings, folds)
    elif fast and (spectra := trial.rescaled):
        predictions = model.predict_rescaled(spectra, trial.whole, settings, folds)
    else:
        predictions = np.full((len(folds.rows), len(settings)), np.nan)

    predictions = trial.completed(
        folds,
        predictions,
        lambda training, withheld: model.predict_each(training, settings, withheld),
    )
    cv = scored(trial, folds, settings, predictions)
    if trial.recipe.searches:
        # The ranges may have been edited since the search, so the worse of the two is quoted.
        outer = _around_searches(trial, settings, progress)
        cv = max(outer, cv, key=lambda one: one.rmse[model.choose(one)])
    progress(1.0)
    return cv


def _around_searches(trial: Trial, settings: Array, progress: Progress) -> CrossValidation:
    """The outer loop: each fold searches its own training rows for its own ranges."""
    folds = trial.folds.merged(OUTER_FOLDS)
    predictions = np.empty((len(folds.rows), len(settings)))
    for number, entries in enumerate(folds):
        progress(number / len(folds))
        steps = list(trial.recipe.steps)
        for place, step in enumerate(steps):
            if isinstance(step, Ranges) and step.search:
                before = trial.with_steps(steps[:place]).fold(folds, entries)[0]
                steps[place] = Ranges(ranges=find_sensors(before, step.search).ranges)
        training, withheld = trial.with_steps(steps).fold(folds, entries)
        predictions[entries] = trial.recipe.model.predict_each(training, settings, withheld)
    return scored(trial, folds, settings, predictions)


def scored(trial: Trial, folds: Folds, settings: Array, predictions: Array) -> CrossValidation:
    errors = (predictions - trial.y[folds.rows, None])[folds.scored]
    return CrossValidation(
        settings=settings,
        predictions=trial.spread(folds, predictions),
        rmse=np.sqrt(np.einsum("ij,ij->j", errors, errors) / len(errors)),
        reference=trial.reference,
        sample_count=trial.sample_count,
    )
