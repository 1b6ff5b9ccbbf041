"""Each cluster's hull, drawn by shapely on a plane of the cluster's own."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..core import sphere
from ..core.arrays import Bools, Floats, Ints, Points
from ..core.balltree import BallTree
from ..core.planes import lay_flat, mark_rims
from ..core.spread import mean_directions
from ..core.threads import in_parallel

CONCAVITIES = {0: 0.6, 100: 0.4, 1000: 0.25}
"""shapely's `ratio`, by the least count of locations: 0 follows every gap, and 1 is convex.

Among few points, most gaps are chance.
"""

_MOST_ON_RIM = 8000
_THIN_ABOVE = 2000
_CELLS_ACROSS = 256


def in_chunks(operation: Callable[..., Any], *arrays: np.ndarray, **options: Any) -> np.ndarray:
    """Apply a shapely function on all cores."""
    size = len(arrays[0])
    result = np.empty(size, object)

    def apply(start: int, stop: int) -> None:
        result[start:stop] = operation(*(array[start:stop] for array in arrays), **options)

    in_parallel(apply, size, chunk=1 + size // 32)
    return result


class Planes:
    """The clusters of a tree's groups, each in metres around its own middle."""

    def __init__(self, tree: BallTree) -> None:
        self.tree, self.groups = tree, tree.groups
        self.centers: Points = mean_directions(
            tree.points, np.ones(tree.size), self.groups, tree.roots.size
        )
        self.xy, self.radii = lay_flat(tree, self.centers)

    @cached_property
    def convex(self) -> np.ndarray:
        return in_chunks(shapely.convex_hull, self._lines(self._rims[0] | self._rims[1]))

    @cached_property
    def is_flat(self) -> Bools:
        """One place or one line. A line that is straight in degrees bends a little here."""
        length = shapely.length(self.convex) / 2
        slope = np.abs(self.centers[2]) / np.hypot(*self.centers[:2]).clip(1e-9)
        bend = np.minimum(length * (1 + slope) / (8 * sphere.EARTH_RADIUS_M), 0.01) * length
        return shapely.area(self.convex) <= length * (bend + 1e-3)

    def concave(self) -> tuple[np.ndarray, Floats]:
        """The hulls, and how far outside each some members may lie."""
        one_per_cell, on_rim = self._rims
        crowded = np.bincount(self.groups, on_rim) > _MOST_ON_RIM
        lines = self._lines(one_per_cell | (on_rim & ~crowded[self.groups]))
        hulls, solid = self.convex.copy(), ~self.is_flat
        classes = np.searchsorted(list(CONCAVITIES), np.diff(self.tree.bounds), "right") - 1
        for number, ratio in enumerate(CONCAVITIES.values()):
            chosen = solid & (classes == number)
            hulls[chosen] = in_chunks(shapely.concave_hull, lines[chosen], ratio=ratio)
        return hulls, np.where(solid & crowded, self._cell_widths * np.sqrt(2), 0)

    @property
    def _cell_widths(self) -> Floats:
        return np.where(np.diff(self.tree.bounds) > _THIN_ABOVE, 2 * self.radii / _CELLS_ACROSS, 0)

    @cached_property
    def _rims(self) -> tuple[Bools, Bools]:
        return mark_rims(self.xy, self.tree.bounds, self._cell_widths, _CELLS_ACROSS)

    def _lines(self, kept: Bools) -> np.ndarray:
        """A line string through each cluster: far quicker to build than a multi-point."""
        repeats = kept.astype(np.int64)
        repeats[self.tree.bounds[:-1]] += 1  # A line needs two points.
        rows: Ints = np.repeat(np.arange(kept.size), repeats)
        return shapely.linestrings(self.xy[rows], indices=self.groups[rows])
