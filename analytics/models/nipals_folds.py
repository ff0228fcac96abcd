"""NIPALS for all folds at once: for several targets, and for folds that rescale the spectra.

Scores are found for every row, and made orthogonal over each fold's training rows. Those of the
withheld rows come along. A fold that runs out of rank is left NaN, to be refitted alone.
"""

import numpy as np

from analytics.arrays import Array
from analytics.validation.folds import Folds
from analytics.validation.rescaled import FoldSpectra, Rescaled

MEMORY = 2_000_000  # numbers that a block of folds may hold
FEWEST_FOLDS = 32  # in a block; with fewer, reading the spectra takes longer than multiplying
RESOLUTION = 1e-14  # the least share of the spectra's sum of squares that a score may have


def predict_targets(spectra: Rescaled, targets: Array, folds: Folds, components: int) -> Array:
    """(entries, targets, components), for `targets` (targets, n) that share their scores."""
    n, p = spectra.values.shape
    most = max(min(components, p, n - int(folds.sizes.min()) - 1), 1)
    if 1.5 * n < p and n < 2 * len(folds) * most:
        spectra = spectra.narrowed()
    size = max(MEMORY // ((most + len(targets)) * sum(spectra.values.shape)), FEWEST_FOLDS)
    with np.errstate(all="ignore"):
        predictions = [
            _predict(spectra.in_folds(block.weights()), targets, block, most, spectra.trace)
            for block in folds.blocks(size)
        ]
    return np.concatenate(predictions).take(np.arange(components), axis=2, mode="clip")


def _predict(
    spectra: FoldSpectra, targets: Array, folds: Folds, components: int, trace: float
) -> Array:
    kept, (n, p) = spectra.kept, spectra.x.shape
    means = kept @ targets.T / spectra.counts  # (folds, targets)
    residuals = (targets - means[:, :, None]) * kept[:, None]
    covariances = np.stack([spectra.sums(one) for one in residuals.swapaxes(0, 1)], axis=1)
    weights, scores = (np.empty((components, len(kept), m)).swapaxes(0, 1) for m in (p, n))
    y_loadings = np.empty((len(kept), len(targets), components))
    trusted = np.isfinite(covariances).all(axis=(1, 2))
    for a in range(components):
        weight = _strongest(np.nan_to_num(covariances, copy=False))
        weight = weight - np.vecmat(np.matvec(weights[:, :a], weight), weights[:, :a])
        weights[:, a] = weight / np.sqrt(np.vecdot(weight, weight))[:, None]
        score = spectra.scores(weights[:, a])
        for _ in range(2):  # the second pass removes what rounding left
            score -= np.vecmat(np.matvec(scores[:, :a], score * kept), scores[:, :a])
        squares = np.vecdot(score * kept, score)
        going = a < spectra.counts[:, 0] - 1  # a smaller fold has fewer components
        trusted &= (squares > RESOLUTION * trace) | ~going
        scores[:, a] = np.where(going[:, None], score / np.sqrt(squares)[:, None], 0)
        y_loadings[:, :, a] = np.matvec(residuals, scores[:, a])
        covariances -= y_loadings[:, :, a, None] * spectra.sums(scores[:, a] * kept)[:, None]

    means[~trusted] = np.nan
    own = np.repeat(np.arange(len(folds)), folds.sizes)
    steps = y_loadings[own] * scores[own, :, folds.rows][:, None]
    return steps.cumsum(axis=2) + means[own, :, None]


def _strongest(covariances: Array) -> Array:
    """For each fold, the mix of the targets' covariances with the spectra that is longest."""
    if covariances.shape[1] == 1:
        return covariances[:, 0]
    return np.vecmat(np.linalg.eigh(covariances @ covariances.mT)[1][:, :, -1], covariances)
