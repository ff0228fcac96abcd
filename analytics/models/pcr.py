from typing import Literal

from analytics.arrays import Array
from analytics.models.latent import LatentFit, LatentModel, latent_fit
from analytics.models.model import Training
from analytics.models.pcr_folds import predict_all_folds
from analytics.subspace import pca
from analytics.validation.folds import Folds


class PCR(LatentModel):
    """Principal component regression: regress on the directions in which the spectra vary most."""

    model_config = {"title": "PCR"}
    kind: Literal["pcr"] = "pcr"

    def fit(self, training: Training, setting: float) -> LatentFit:
        return fit_pcr(training.spectra.values, training.y, int(setting), self.centre)

    def predict_folds(self, training: Training, settings: Array, folds: Folds) -> Array:
        if not self.centre:
            return super().predict_folds(training, settings, folds)
        return predict_all_folds(training.spectra.values, training.y, folds, len(settings))


def fit_pcr(values: Array, y: Array, components: int, centre: bool = True) -> LatentFit:
    subspace = pca(values, components, centre)
    scores = subspace.scores(values)
    y_centre = float(y.mean()) if centre else 0.0
    return latent_fit(subspace, (y - y_centre) @ scores / (scores**2).sum(axis=0), y_centre)
