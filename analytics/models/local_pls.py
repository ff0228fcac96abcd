"""Local PLS on the scores of a global PLS, which makes each local fit a few dozen columns wide."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from analytics.arrays import Array
from analytics.core.subspace import Subspace
from analytics.models.model import Fit, Model, Training
from analytics.models.pls import fit_pls
from analytics.models.small_pls import pls_of_each
from analytics.spectra import Spectra

GLOBAL_COMPONENTS = 30
DISTANCE_COMPONENTS = 10
MOST_COMPONENTS = 15
BLOCK = 500_000  # numbers in the neighbours' scores, for the spectra that are treated at once


class LocalFit(Fit, tag="LocalFit"):
    subspace: Subspace  # its first global components, which decide who is a neighbour
    rotations: Array  # (global components, p)
    scores: Array  # (n, global components)
    y: Array
    neighbours: int
    components: int

    def predict(self, spectra: Spectra) -> Array:
        return self.predict_each(spectra)[:, -1]

    def predict_each(self, spectra: Spectra) -> Array:
        """(n, components)"""
        models = self._local_models(spectra)
        return np.concatenate([_running(t, y_means, q) for t, y_means, _, q, _ in models])

    def gradient(self, spectra: Spectra) -> Array:
        """The local regression vector. The prediction jumps where the neighbours change."""
        vectors = [np.vecmat(q, r) for _, _, r, q, _ in self._local_models(spectra)]
        return np.concatenate(vectors) @ self.rotations

    def leverage(self, spectra: Spectra, subspace: Subspace) -> Array:
        return self.predict_with_leverage(spectra, subspace)[1]

    def predict_with_leverage(self, spectra: Spectra, subspace: Subspace) -> tuple[Array, Array]:
        """A spectrum's leverage is that in the local model of its neighbours."""
        values, leverages = [], []
        for scores, y_means, _, y_loadings, squares in self._local_models(spectra):
            values.append(_running(scores, y_means, y_loadings)[:, -1])
            leverages.append((scores**2 / squares).sum(axis=1))
        return np.concatenate(values), np.concatenate(leverages) + 1 / self.neighbours

    def _local_models(self, spectra: Spectra) -> Iterator[tuple[Array, Array, Array, Array, Array]]:
        """Block by block: the local scores, the neighbours' mean value, and their PLS."""
        scores = (spectra.values - self.subspace.centre) @ self.rotations.T
        deviations, leading = np.sqrt(self.subspace.variances), self.subspace.components
        places = self.scores[:, :leading] / deviations
        blocks = 1 + len(scores) * max(self.neighbours * scores.shape[1], len(places)) // BLOCK
        for block in np.array_split(scores, blocks):
            distances = np.vecdot(places, places) - 2 * (block[:, :leading] / deviations) @ places.T
            near = distances.argpartition(self.neighbours - 1, axis=1)[:, : self.neighbours]
            x, y = (np.asarray(known, like=near)[near] for known in (self.scores, self.y))
            means, y_means = x.mean(axis=1), y.mean(axis=1)
            fits = pls_of_each(x - means[:, None], y - y_means[:, None], self.components)
            yield np.matvec(fits[0], block - means), y_means, *fits


def _running(scores: Array, y_means: Array, y_loadings: Array) -> Array:
    """The predictions after each component."""
    return y_means[:, None] + (scores * y_loadings).cumsum(axis=1)


class LocalPLS(Model):
    """Fit a small PLS to the calibration spectra that are most like each new one. It suits large,
    varied sets, such as soils."""

    model_config = {"title": "Local PLS"}
    kind: Literal["local_pls"] = "local_pls"
    components: int | None = Field(
        None, ge=1, le=GLOBAL_COMPONENTS, description="Leave empty to choose by cross-validation"
    )
    neighbours: int | None = Field(
        None,
        ge=3,
        le=5000,
        description="Spectra in each local fit. Leave empty for a quarter of all, from 30 to 200",
    )

    setting = "components"

    def settings(self, training: Training) -> Array:
        return np.arange(1.0, max(MOST_COMPONENTS, self.components or 0) + 1)

    def fit(self, training: Training, setting: float) -> LocalFit:
        values, count = training.spectra.values, len(training.y)
        leading = min(DISTANCE_COMPONENTS, max(count // 5, 1))
        whole = fit_pls(values, training.y, GLOBAL_COMPONENTS).subspace
        # On orthonormal axes, a local PLS of all the rows is the global PLS.
        rotations = np.linalg.qr(whole.rotations.T)[0].T
        return LocalFit(
            subspace=whole.first(leading),
            rotations=rotations,
            scores=(values - whole.centre) @ rotations.T,
            y=training.y,
            neighbours=min(self.neighbours or int(np.clip(count // 4, 30, 200)), count),
            components=int(setting),
        )

    def predict_each(self, training: Training, settings: Array, new: Spectra) -> Array:
        return self.fit(training, settings.max()).predict_each(new)[:, settings.astype(int) - 1]
