from typing import Literal

from pydantic import Field

from analytics.arrays import Array
from analytics.models.joint import ColumnNames, JointModel
from analytics.models.latent import LatentFit, LatentModel
from analytics.models.model import Training
from analytics.models.nipals_folds import predict_targets
from analytics.models.pls import nipals
from analytics.validation.folds import Folds
from analytics.validation.rescaled import Rescaled


class PLS2(JointModel, LatentModel):
    """Partial least squares with components that serve several targets at once. Targets are not
    scaled, so those with large numbers count most."""

    model_config = {"title": "PLS2"}
    kind: Literal["pls2"] = "pls2"
    targets: ColumnNames = Field([], description="The other targets that share the components")

    joint = "targets"

    def fit_together(
        self, training: Training, targets: list[str], setting: float
    ) -> list[LatentFit]:
        names, values = self.known(training)
        fits = nipals(training.spectra.values, values, int(setting), self.centre)
        return [fits[names.index(name)] for name in targets]

    def predict_together(
        self,
        spectra: Rescaled | None,
        training: Training,
        targets: list[str],
        settings: Array,
        folds: Folds,
    ) -> Array:
        if not (spectra and self.centre):
            return super().predict_together(spectra, training, targets, settings, folds)
        names, values = self.known(training)
        found = predict_targets(spectra, values, folds, len(settings))
        return found[:, [names.index(name) for name in targets]]

    def predict_rescaled(
        self, spectra: Rescaled, training: Training, settings: Array, folds: Folds
    ) -> Array:
        return self.predict_together(spectra, training, [training.target], settings, folds)[:, 0]
