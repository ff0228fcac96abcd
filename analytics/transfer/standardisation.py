"""Mapping new spectra onto what the primary instrument would have measured.

Both methods learn from standards: the same samples, row for row, measured on both.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analytics.arrays import Array
from analytics.linear_algebra import centred, principal_axes, rounding_level
from analytics.models.small_pls import pls_of_each
from analytics.stored import Stored


class Standardisation(Stored, ABC):
    """x becomes (x - secondary_mean) G + primary_mean."""

    secondary_mean: Array
    primary_mean: Array

    def apply(self, values: Array) -> Array:
        return self._times(values - self.secondary_mean) + self.primary_mean

    @abstractmethod
    def _times(self, x: Array) -> Array:
        """x G"""

    @abstractmethod
    def pull_back(self, gradient: Array) -> Array:
        """gradient G'"""


class Offset(Standardisation):
    def _times(self, x: Array) -> Array:
        return x

    def pull_back(self, gradient: Array) -> Array:
        return gradient


class Direct(Standardisation):
    """G = axes' images, of low rank."""

    axes: Array  # (rank, p)
    images: Array  # (rank, p)

    def _times(self, x: Array) -> Array:
        return (x @ self.axes.T) @ self.images

    def pull_back(self, gradient: Array) -> Array:
        return (gradient @ self.images.T) @ self.axes


class Piecewise(Standardisation):
    """G is banded: each primary point comes from a window of secondary points."""

    weights: Array  # (p, window)

    def _times(self, x: Array) -> Array:
        return np.einsum("ijk,jk->ij", _windows(x, self.weights.shape[1] // 2), self.weights)

    def pull_back(self, gradient: Array) -> Array:
        points, window = self.weights.shape
        padded = np.zeros((len(gradient), points + window - 1))
        for k in range(window):
            padded[:, k : k + points] += gradient * self.weights[:, k]
        return padded[:, window // 2 : window // 2 + points]


def direct(secondary: Array, primary: Array, rank: int, centre: bool = True) -> Direct:
    """DS: G is the pseudo-inverse of the secondary spectra, cut at `rank`, times the primary."""
    zero = np.zeros(secondary.shape[1])
    (s, s_mean), (x, x_mean) = (
        centred(one) if centre else (one, zero) for one in (secondary, primary)
    )
    singular, axes = principal_axes(s, rank, rounding_level(s, s_mean))
    images = (s @ axes.T / singular**2).T @ x
    return Direct(secondary_mean=s_mean, primary_mean=x_mean, axes=axes, images=images)


def piecewise(
    secondary: Array, primary: Array, half_window: int, components: int
) -> list[Piecewise]:
    """PDS, with 1 to `components` components: one PLS1 regression for each primary point."""
    (s, s_mean), (x, x_mean) = centred(secondary), centred(primary)
    windows = _windows(s, half_window).transpose(1, 0, 2).copy()  # (p, standards, window)
    rotations, y_loadings, _ = pls_of_each(windows, x.T.copy(), components)
    nested = (rotations * y_loadings[:, :, None]).cumsum(axis=1).swapaxes(0, 1)
    return [Piecewise(secondary_mean=s_mean, primary_mean=x_mean, weights=w.copy()) for w in nested]


def _windows(x: Array, half: int) -> Array:
    """(n, p, window). Zeros beyond the ends cut the windows short there."""
    return sliding_window_view(np.pad(x, ((0, 0), (half, half))), 2 * half + 1, axis=1)
