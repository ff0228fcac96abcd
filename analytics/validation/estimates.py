"""Statistics with their 95% confidence intervals and tests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from analytics.arrays import Array, Indices


@dataclass(frozen=True)
class Estimate:
    """Without a value, `missing` says what it would take."""

    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    p: float | None = None
    missing: str = ""

    @classmethod
    def student(cls, value: float, error: float, freedom: float, ideal: float) -> Self:
        half = special.stdtrit(freedom, 0.975) * error
        p = 2 * special.stdtr(freedom, -abs(value - ideal) / error) if error else None
        return cls(float(value), float(value - half), float(value + half), p and float(p))

    @classmethod
    def deviation(cls, sd: float, freedom: float) -> Self:
        low, high = sd * np.sqrt(freedom / special.chdtri(freedom, [0.025, 0.975]))
        return cls(float(sd), float(low), float(high))

    @classmethod
    def percentage(cls, share: float, count: float) -> Self:
        """With the Clopper-Pearson interval for `count` independent cases."""
        hits = share * count
        low = special.betaincinv(hits, count - hits + 1, 0.025) if share > 0 else 0
        high = special.betaincinv(hits + 1, count - hits, 0.975) if share < 1 else 1
        return cls(100 * float(share), 100 * float(low), 100 * float(high))


def bias(errors: Array, samples: Indices) -> Estimate:
    """A sample's replicates share its error, so they count as one in the test."""
    sums = np.bincount(samples, errors - errors.mean())
    variance = sums @ sums / len(errors) ** 2 * len(sums) / (len(sums) - 1)
    return Estimate.student(errors.mean(), np.sqrt(variance), len(sums) - 1, 0)


@dataclass(frozen=True)
class Line:
    """The least-squares line of y on x, through at least three points."""

    x: Array
    intercept: float
    slope: float
    residuals: Array

    @classmethod
    def of(cls, x: Array, y: Array) -> Self:
        centred = x - x.mean()
        slope = float(centred @ (y - y.mean()) / (centred @ centred))
        return cls(x, float(y.mean() - slope * x.mean()), slope, y - y.mean() - slope * centred)

    @property
    def freedom(self) -> int:
        return len(self.x) - 2

    @property
    def sd(self) -> float:
        return float(np.sqrt(self.residuals @ self.residuals / self.freedom))

    def slope_against_one(self) -> Estimate:
        error = self.sd / (self.x.std() * np.sqrt(len(self.x)))
        return Estimate.student(self.slope, error, self.freedom, 1)

    def intercept_against_zero(self) -> Estimate:
        error = self.sd * np.sqrt((1 + self.x.mean() ** 2 / self.x.var()) / len(self.x))
        return Estimate.student(self.intercept, error, self.freedom, 0)

    def joint_test(self) -> Estimate:
        """F for intercept 0 and slope 1 together."""
        apart = self.intercept + (self.slope - 1) * self.x
        ratio = float(apart @ apart / (2 * self.sd**2))
        return Estimate(ratio, p=float(special.fdtrc(2, self.freedom, ratio)))

    def ellipse(self, points: int = 121) -> tuple[Array, Array]:
        """Intercepts and slopes around the 95% joint confidence region."""
        radius = self.sd * np.sqrt(2 * special.fdtri(2, self.freedom, 0.95) / len(self.x))
        angles = np.linspace(0, 2 * np.pi, points)
        tilt = radius * np.sin(angles) / self.x.std()
        return self.intercept + radius * np.cos(angles) - tilt * self.x.mean(), self.slope + tilt
