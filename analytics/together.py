"""Several targets of a joint model, for which one fit in each fold serves them all."""

import numpy as np

from analytics.arrays import Array
from analytics.assurance import MOST_REFITS
from analytics.calibration import Calibration
from analytics.models.joint import JointModel
from analytics.models.latent import LatentFit
from analytics.models.model import Training
from analytics.pipeline import Pipeline, Readings
from analytics.progress import Progress, between
from analytics.recipe import Recipe
from analytics.spectra import Spectra
from analytics.validation.cross_validation import scored
from analytics.validation.curve import CrossValidation
from analytics.validation.trial import Trial


class Together:
    def __init__(self, spectra: Spectra, targets: list[str], recipe: Recipe) -> None:
        assert isinstance(recipe.model, JointModel)
        self.model, self.targets = recipe.model, targets
        self.trial = Trial.of(spectra, targets[0], recipe)

    @staticmethod
    def suits(recipe: Recipe) -> bool:
        """A search for ranges follows one target, so its folds cannot be shared."""
        return isinstance(recipe.model, JointModel) and not recipe.searches

    def cross_validate(self, progress: Progress) -> dict[str, CrossValidation]:
        model, trial, targets = self.model, self.trial, self.targets
        for name in targets:  # each may be refused; those that are not have the same settings
            settings = model.settings(trial.for_target(name).whole)

        def predict(training: Training, new: Spectra) -> Array:
            each = [
                fit.predict_each(new, settings)
                if isinstance(fit, LatentFit)
                else fit.predict(new)[:, None]
                for fit in model.fit_together(training, targets, settings.max())
            ]
            return np.stack(each, axis=1)

        folds = trial.folds.watched(progress)
        found = model.predict_together(trial.rescaled, trial.whole, targets, settings, folds)
        found = trial.completed(folds, found, predict)
        progress(1.0)
        return {
            name: scored(trial.for_target(name), folds, settings, found[:, k])
            for k, name in enumerate(targets)
        }

    def calibrate(self, progress: Progress) -> dict[str, Calibration]:
        curves = list(self.cross_validate(between(progress, 0, 0.6)).values())
        chosen = [self.model.choose(cv) for cv in curves]
        settings, trial = curves[0].settings[chosen], self.trial

        def read(training: Training, new: Spectra) -> Array:
            pipelines = self._pipelines(training, settings)
            return np.stack([one.read_treated(new).columns for one in pipelines], axis=1)

        folds = trial.folds.merged(MOST_REFITS).watched(between(progress, 0.6, 1))
        columns = np.full((len(folds.rows), len(curves), 4), np.nan)
        columns = trial.completed(folds, columns, read)
        return {
            name: Calibration.of(
                trial.for_target(name),
                curves[k],
                chosen[k],
                Readings.from_columns(trial.spread(folds, columns[:, k])),
                pipeline=pipeline,
            )
            for k, (name, pipeline) in enumerate(
                zip(self.targets, self._pipelines(trial.whole, settings), strict=True)
            )
        }

    def _pipelines(self, training: Training, settings: Array) -> list[Pipeline]:
        """For each target, at its own setting."""
        fits, pipelines = self.model.fit_together(training, self.targets, settings.max()), []
        for fit, setting in zip(fits, settings, strict=True):
            fit = fit.first(int(setting)) if isinstance(fit, LatentFit) else fit
            assert fit.subspace
            pipelines.append(Pipeline(chain=training.chain, fit=fit, subspace=fit.subspace))
        return pipelines
