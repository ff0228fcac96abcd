"""The filter of Savitzky and Golay (1964), as in R prospectr's savitzkyGolay, for any spacing."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from analytics.arrays import Array, Indices
from analytics.core.axis import describe, segments
from analytics.errors import InputError
from analytics.preprocessing.step import State
from analytics.preprocessing.windows import WindowStep
from analytics.spectra import Spectra

CACHE = 20_000  # points in the windows that are treated at once


class SavitzkyGolay(WindowStep):
    """Smooth or differentiate with a polynomial fitted to a moving window. Derivatives are per
    axis unit, also on an uneven axis, and no window reaches across a gap."""

    model_config = {"title": "Savitzky-Golay"}
    kind: Literal["savgol"] = "savgol"
    window: int = Field(11, ge=3, le=201, description="Points in the window, an odd number")
    order: int = Field(2, ge=0, le=6, description="Order of the polynomial")
    derivative: int = Field(0, ge=0, le=4, description="0 only smooths")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError(f"the window must be odd: use {self.window + 1}, not {self.window}")
        if self.order >= self.window:
            raise ValueError(f"the window must be larger than the order, {self.order}: widen it")
        if self.derivative > self.order:
            raise ValueError(f"derivative {self.derivative} needs at least that order: raise it")
        return self

    def prepare(self, spectra: Spectra) -> State:
        starts = np.concatenate([self._starts(spectra, part) for part in segments(spectra.axis)])
        axis, blocks = spectra.axis, len(starts) * self.window // CACHE + 1
        weights = [
            self._weights(axis[points], axis[starts[points, None] + np.arange(self.window)])
            for points in np.array_split(np.arange(len(axis)), blocks)
        ]
        return {"axis": axis, "starts": starts, "weights": np.concatenate(weights)}

    def _starts(self, spectra: Spectra, segment: slice) -> Indices:
        """Points near an end use the polynomial of the first or last whole window."""
        points = np.arange(segment.start, segment.stop)
        if len(points) < self.window:
            raise InputError(
                f"The Savitzky-Golay window of {self.window} points is wider than the stretch of"
                f" {describe(spectra.axis[segment], spectra.axis_unit)}. Use a smaller window,"
                " or put this step before the ranges."
            )
        return np.clip(points - self.window // 2, segment.start, segment.stop - self.window)

    def _weights(self, axis: Array, windows: Array) -> Array:
        """For some points of the axis (p,), each with its window (p, window)."""
        middle = (windows[:, -1] + windows[:, 0]) / 2
        radius = (windows[:, -1] - windows[:, 0]) / 2
        design = np.polynomial.polynomial.polyvander(
            (windows - middle[:, None]) / radius[:, None], self.order
        )
        derivatives = np.polynomial.polynomial.polyder(np.eye(self.order + 1), self.derivative)
        at_point = np.polynomial.polynomial.polyval((axis - middle) / radius, derivatives).T
        solved = np.linalg.solve(design.mT @ design, at_point[:, :, None])
        return (design @ solved)[:, :, 0] / radius[:, None] ** self.derivative
