from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from analytics.arrays import Array
from analytics.core.exhibits import Chart, Exhibit, Series, Table
from analytics.core.subspace import Subspace
from analytics.models.gaussian_process.curvature import Curvature, matern
from analytics.models.gaussian_process.many_rows import (
    fit_all_rows,
    spread_rows,
    tuning_rows,
)
from analytics.models.gaussian_process.posterior import References
from analytics.models.gaussian_process.relevance import Relevance
from analytics.models.gaussian_process.triangular import cholesky, triangular_inverse
from analytics.models.model import Fit, LinearFit, Model, Training
from analytics.spectra import Spectra

MOST_VARIANCE_ROWS = 300  # their factor is stored, and grows with the square
CACHE = 100_000  # numbers of a kernel that stay in the processor's cache while it is formed


class GaussianFit(Fit):
    relevance: Array  # (p,): the prior variance of each coefficient, over the largest
    row_weights: Array  # (n,): below 1 where a reference value is in doubt

    def exhibits(self, training: Training) -> list[Exhibit]:
        spectra, doubted = training.spectra, self.row_weights < 1
        doubts = {
            "Sample": spectra.table["sample"][doubted],
            "Reference": training.y[doubted],
            "Fitted": self.predict(spectra[doubted]),
            "Weight": self.row_weights[doubted],
        }
        regions = Chart(
            "Relevance",
            "How much room the model gives each part of the axis.",
            None,
            "Relevance",
            [Series("Relevance", spectra.axis, np.sqrt(self.relevance))],
        )
        weights = Table(
            "Reference values given less weight",
            "They lie far from what the other samples predict. All others have the weight 1.",
            pd.DataFrame(doubts).sort_values("Weight", ignore_index=True),
        )
        return [regions, weights] if doubted.any() else [regions]


class StraightFit(GaussianFit, LinearFit, tag="StraightFit"):
    pass


class CurvedFit(GaussianFit, tag="CurvedFit"):
    centre: Array  # (p,)
    rotations: Array  # (scores, p)
    anchors: Array  # (anchors, scores)
    duals: Array  # (anchors,)
    mean: float
    amplitude: float
    known: Array  # (rows, scores): the rows that the model variance is worked out from
    whitening: Array  # (rows, rows): the inverse Cholesky factor of their covariance

    def predict(self, spectra: Spectra) -> Array:
        return self._values(self._blocks(spectra))

    def gradient(self, spectra: Spectra) -> Array:
        parts = []
        for scores in self._blocks(spectra):
            pulls = matern(scores, self.anchors)[1] * self.duals
            parts.append(pulls.sum(axis=1, keepdims=True) * scores - pulls @ self.anchors)
        return 2 * self.amplitude * np.concatenate(parts) @ self.rotations

    def leverage(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self._leverages(self._blocks(spectra))

    def predict_with_leverage(self, spectra: Spectra, subspace: Subspace) -> tuple[Array, Array]:
        blocks = self._blocks(spectra)
        return self._values(blocks), self._leverages(blocks)

    def _values(self, blocks: list[Array]) -> Array:
        parts = [matern(scores, self.anchors)[0] @ self.duals for scores in blocks]
        return self.mean + self.amplitude * np.concatenate(parts)

    def _leverages(self, blocks: list[Array]) -> Array:
        """The model variance, over the noise or over its own usual size if that is larger."""
        parts = [matern(scores, self.known)[0] @ self.whitening.T for scores in blocks]
        explained = self.amplitude**2 * np.concatenate([np.vecdot(part, part) for part in parts])
        usual = np.median(1 / (self.whitening**2).sum(axis=0)) - 1
        return np.maximum(self.amplitude - explained, 0) / max(usual, 1)

    def _blocks(self, spectra: Spectra) -> list[Array]:
        scores = (spectra.values - self.centre) @ self.rotations.T
        return np.array_split(scores, len(scores) * len(self.anchors) // CACHE + 1)


class GaussianProcess(Model):
    """Bayesian regression that can follow curved responses, and learns from the data which parts
    of the axis matter and how much noise there is."""

    model_config = {"title": "Gaussian process"}
    kind: Literal["gp"] = "gp"
    focus: int | None = Field(
        1,
        ge=0,
        le=2,
        description="0 uses the whole axis, 1 favours broad regions, 2 narrow bands."
        " Leave empty to choose by cross-validation",
    )
    curved: bool = Field(True, description="Without this, the model is one regression vector")
    robust: bool = Field(True, description="Give less weight to doubtful reference values")

    setting = "focus"
    costly = True

    def settings(self, training: Training) -> Array:
        return np.arange(3.0) if self.focus is None else np.array([float(self.focus)])

    def fit(self, training: Training, setting: float) -> GaussianFit:
        rows = tuning_rows(training.spectra)
        spectra = training.spectra[rows]
        references = References.of(spectra, training.y[rows], self.robust)
        relevance = Relevance.even(spectra.values, references)
        while relevance.focus < setting:
            relevance = relevance.sharpened(spectra.values)
        if self.curved and relevance.kernel.any():
            return curved_fit(Curvature.of(relevance, spectra.values), training)
        return straight_fit(relevance, training)


def straight_fit(tuned: Relevance, training: Training) -> StraightFit:
    posterior, x = tuned.posterior, training.spectra.values - tuned.centre
    duals, mean, row_weights = posterior.duals, posterior.mean, posterior.row_weights
    if len(training.y) > len(duals):
        anchors, duals, mean, row_weights = fit_all_rows(
            x, training.y, lambda a, b: (a * tuned.weights) @ b.T, posterior
        )
        x = x[anchors]
    coefficients = tuned.weights * (duals @ x)
    return StraightFit(
        coefficients=coefficients,
        intercept=float(mean - tuned.centre @ coefficients),
        relevance=tuned.weights / tuned.weights.max(),
        row_weights=row_weights,
    )


def curved_fit(tuned: Curvature, training: Training) -> CurvedFit:
    def kernel(first: Array, second: Array) -> Array:
        parts = np.array_split(first, len(first) * len(second) // CACHE + 1)
        return np.concatenate([tuned.amplitude * matern(part, second)[0] for part in parts])

    posterior, scores, relevance = tuned.posterior, tuned.scores, tuned.relevance
    duals, mean, row_weights = posterior.duals, posterior.mean, posterior.row_weights
    if len(training.y) > len(scores):
        scores = (training.spectra.values - relevance.centre) @ tuned.rotations.T
        anchors, duals, mean, row_weights = fit_all_rows(scores, training.y, kernel, posterior)
        scores = scores[anchors]
    known = tuned.scores[spread_rows(len(tuned.scores), MOST_VARIANCE_ROWS)]
    root = cholesky(kernel(known, known) + np.eye(len(known)))
    return CurvedFit(
        centre=relevance.centre,
        rotations=tuned.rotations,
        anchors=scores,
        duals=duals,
        mean=mean,
        amplitude=tuned.amplitude,
        known=known,
        whitening=triangular_inverse(root),
        relevance=relevance.weights / relevance.weights.max(),
        row_weights=row_weights,
    )
