"""What siting asks of a distance: the trip from each site to each row, in its own unit."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ..runtime.arrays import Floats, Ints
from ..runtime.tolerances import INSIDE

_CELLS_PER_BLOCK = 1 << 22


class Pairs(NamedTuple):
    """Row `r` has the sites `sites[starts[r]:starts[r + 1]]`, in rising order, at `figures`."""

    starts: Ints
    sites: Ints
    figures: Floats


class Trips(ABC):
    """`take` and `matrix` are enough. A distance overrides the rest where it knows a faster way."""

    n_rows: int
    n_sites: int

    @abstractmethod
    def take(self, rows: Ints | None = None, sites: Ints | None = None) -> Self:
        """The trips between some rows and some sites, renumbered from 0. None keeps all."""

    @abstractmethod
    def matrix(self) -> Floats:
        """Every trip, as (rows, sites), with infinity where there is no way."""

    def cheapest(self, count: int) -> tuple[Ints, Floats]:
        """Each row's `count` nearest sites and their trips, as (rows, count), nearest first.

        Ties go to the lower site. Where a row has too few, the rest are -1 and infinity.
        """
        sites, figures = np.full((self.n_rows, count), -1), np.full((self.n_rows, count), np.inf)
        for rows, block in self._blocks():
            order = np.argsort(block, axis=1, kind="stable")[:, :count]
            sites[rows, : order.shape[1]] = order
            figures[rows, : order.shape[1]] = np.take_along_axis(block, order, axis=1)
        sites[np.isinf(figures)] = -1
        return sites, figures

    def within(self, limit: float) -> Pairs:
        """The pairs whose trip is at most the limit."""
        counts, sites, figures = [np.zeros(1, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
        for _, block in self._blocks():
            near = (block <= limit + INSIDE) & np.isfinite(block)
            counts.append(near.sum(axis=1))
            sites.append(near.nonzero()[1])
            figures.append(block[near])
        return Pairs(np.hstack(counts).cumsum(), np.hstack(sites), np.hstack(figures))

    def _blocks(self) -> Iterator[tuple[Ints, Floats]]:
        """The matrix, a few rows at a time."""
        height = 1 + _CELLS_PER_BLOCK // (self.n_sites + 1)
        for first in range(0, self.n_rows, height):
            rows = np.arange(first, min(first + height, self.n_rows))
            yield rows, self.take(rows).matrix()
