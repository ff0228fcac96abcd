"""Picking points that lie far apart, without ever holding all n² distances."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from analytics.arrays import Array, Indices, Mask

BLOCK = 256


class Space:
    """Points whose distance is the sum of the Euclidean distances in each of `parts`."""

    def __init__(self, *parts: Array) -> None:
        self.parts = [part - part.mean(axis=0) for part in parts]
        self.squares = [np.einsum("ij,ij->i", part, part) for part in self.parts]

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, rows: Indices) -> Self:
        subset = copy.copy(self)
        subset.parts = [part[rows] for part in self.parts]
        subset.squares = [squares[rows] for squares in self.squares]
        return subset

    def distances(self, other: Self) -> Array:
        """(len(self), len(other))"""
        total = np.zeros((len(self), len(other)))
        for k, part in enumerate(self.parts):
            squared = (-2 * part) @ other.parts[k].T
            squared += self.squares[k][:, None]
            squared += other.squares[k]
            total += np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
        return total

    def farthest_pair(self, free: Mask) -> tuple[Indices, float]:
        """The two free points that are farthest apart, and their distance."""
        radii = np.sqrt(self.squares).sum(axis=0)
        order = np.flatnonzero(free)[np.argsort(-radii[free], kind="stable")]
        pair, widest = order[:2], 0.0
        for start in range(0, len(order), BLOCK):
            rows, rest = order[start : start + BLOCK], order[start:]
            # Two points are never farther apart than the sum of their radii.
            columns = rest[radii[rest] + radii[rows[0]] > widest]
            if not len(columns):
                break
            distances = self[rows].distances(self[columns])
            distances[rows[:, None] == columns] = 0
            row, column = np.unravel_index(distances.argmax(), distances.shape)
            if distances[row, column] > widest:
                pair, widest = np.array([rows[row], columns[column]]), distances[row, column]
        return pair, widest

    def farthest_first(self, start: Indices, free: Mask) -> Iterator[int]:
        """After `start`, yield each time the free point that is farthest from those yielded.

        Points are struck from `free` as they go, so two of these can take turns on one mask.
        Distances to the chosen set only shrink, so the leading candidates can be settled among
        themselves until they fall behind the best of the others. One matrix product then brings
        all points up to date, which is many times as fast as a pass over the data for each pick.
        """
        nearest = np.full(len(self), np.inf)
        chosen, watched, rest = list(start), np.arange(len(self)), self
        while free.any():
            if free.sum() < 0.85 * len(watched):  # points that are taken need no distances
                watched = np.flatnonzero(free)
                rest = self[watched]
            if chosen:
                latest = self[np.array(chosen)].distances(rest)
                nearest[watched] = np.minimum(nearest[watched], latest.min(axis=0))
            ranked = np.flatnonzero(free)[np.argsort(-nearest[free], kind="stable")]
            leaders, others = ranked[:BLOCK], nearest[ranked[BLOCK:]].max(initial=0)
            among, gaps = self[leaders].distances(self[leaders]), nearest[leaders]
            chosen = []
            while (open_gaps := np.where(free[leaders], gaps, -1)).max() >= others:
                best = open_gaps.argmax()
                gaps = np.minimum(gaps, among[best])
                free[leaders[best]] = False
                chosen.append(leaders[best])
                yield int(leaders[best])
