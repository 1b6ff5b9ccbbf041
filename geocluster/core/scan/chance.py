"""How strong the strongest circle is by chance alone.

A circle grows once for many worlds, whose counts ride along as one vector. The highest count in it
tells whether the circle matters in any world, and it nearly never does.
"""

from collections.abc import Iterator
from threading import Lock

import numpy as np

from ..globe.balltree import BallTree
from ..runtime.arrays import Floats
from ..runtime.jit import helper, inlined, kernel, prefetch
from ..runtime.threads import stage
from .circles import Circles, steps_of
from .family import Family
from .likelihood import Question, Totals, expected_among, log_ratio, may_reach, totals_of
from .worlds import Census, Counts, count_type, fill_worlds

TABLE_BYTES = 512_000_000
"""Of the worlds held at once. Each further batch grows every circle again."""

_LEAST_WORLDS, _MOST_WORLDS = 64, 1024
_WORLDS_PER_BLOCK = 128
"""A table's width is a multiple of this, which whole vectors cover."""

_CACHE_LINE = 64
_STEPS_AHEAD = 12
_FLOOR_STEP = 0.125


class Chance:
    """The highest ratio that each random world has shown. Only the top `n_wanted` are exact."""

    def __init__(
        self, tree: BallTree, family: Family, question: Question, n_worlds: int, n_wanted: int
    ) -> None:
        self.highest = np.zeros(n_worlds)
        self._tree, self._question, self._n_wanted, self._lock = tree, question, n_wanted, Lock()
        self._place_type = count_type(tree.weights, family.groups, question)
        self._sum_type = count_type(family.most_population, np.arange(tree.roots.size), question)

    def batches(self, seed: int) -> Iterator[None]:
        """Deal as many worlds as fit in memory, in turn. Each time, `weigh` all the circles."""
        size, n_worlds, census = self._tree.size, self.highest.size, Census.of(self._tree)
        seeds = np.random.SeedSequence(seed).generate_state(n_worlds, np.uint64)
        n_blocks = TABLE_BYTES // (size * self._place_type.itemsize * _WORLDS_PER_BLOCK)
        width = min(n_blocks * _WORLDS_PER_BLOCK or _LEAST_WORLDS, _MOST_WORLDS)
        width = min(width, n_worlds + -n_worlds % _WORLDS_PER_BLOCK)
        self._table = _aligned(size * width, self._place_type).reshape(size, width)
        for first in range(0, n_worlds, width):
            self._floor = _ranked(self.highest, self._n_wanted)
            self._batch = self.highest[first : first + width]
            stage(f"Simulations {first + 1:,} to {first + self._batch.size:,} of {n_worlds:,}")
            fill_worlds(census, self._question, seeds[first : first + width], self._table)
            yield
        del self._table

    def weigh(self, circles: Circles) -> None:
        """Try these circles in the worlds of the present batch."""
        with self._lock:
            highest = self._batch.copy()
        n_wanted = min(self._n_wanted, highest.size)
        floor = max(self._floor, _ranked(highest, n_wanted))
        counts = _aligned(self._table.shape[1], self._sum_type)
        _raise_highest(circles, self._question, self._table, counts, n_wanted, floor, highest)
        with self._lock:
            np.maximum(self._batch, highest, out=self._batch)


def _ranked(values: Floats, rank: int) -> float:
    return float(np.partition(values, -rank)[-rank])


def _aligned(size: int, dtype: np.dtype) -> Counts:
    """An array that starts on a cache line. Vectors that straddle two take twice as long."""
    raw = np.empty(size * dtype.itemsize + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][: size * dtype.itemsize].view(dtype)


@kernel
def _raise_highest(
    circles: Circles,
    question: Question,
    table: Counts,
    counts: Counts,
    n_wanted: int,
    floor: float,
    highest: Floats,
) -> None:
    """Ratios below the floor are passed over. It rises as soon as enough worlds are above it."""
    for circle in range(circles.centers.size):
        totals, has_risen = totals_of(question, circles.groups[circle]), False
        for world in range(counts.size):
            counts[world] = 0
        for step in steps_of(circles, circle):
            _fetch_ahead(table, circles, step)
            most = _add_place(counts, table, circles.places[step])
            population = circles.populations[step]
            if population > 0 and may_reach(floor, question.sign * most, population, totals):
                has_risen |= _credit_worlds(counts, most, population, totals, floor, highest)
        while has_risen and _count_from(floor + _FLOOR_STEP, highest) >= n_wanted:
            floor += _FLOOR_STEP


@inlined
def _fetch_ahead(table: Counts, circles: Circles, step: int) -> None:
    """Start fetching a later place's counts, since a large circle's do not fit in the cache."""
    place = circles.places[min(int(np.int64(step)) + _STEPS_AHEAD, circles.places.size - 1)]
    for part in range(4):
        prefetch(table, place * table.shape[1] + part * (_CACHE_LINE // table.itemsize))


@inlined
def _add_place(counts: Counts, table: Counts, place: int) -> int:
    """Add a place's count in every world, and return the highest sum."""
    most = counts.dtype.type(np.iinfo(counts.dtype).min)
    for world in range(np.uint64(counts.size)):
        counts[world] += table[np.uint64(place), world]
        most = max(most, counts[world])
    return int(np.int64(most))


@helper
def _credit_worlds(
    counts: Counts, most: int, population: float, totals: Totals, floor: float, highest: Floats
) -> bool:
    """Give the circle's ratio to the worlds in which it reaches the floor, if there are any."""
    sign = totals[2]
    if log_ratio(sign * most, population, totals) < floor:
        return False
    too_few, enough = int(np.floor(sign * expected_among(population, totals))), most
    while enough - too_few > 1:
        middle = (too_few + enough) >> 1
        if log_ratio(sign * middle, population, totals) >= floor:
            enough = middle
        else:
            too_few = middle
    for world in range(np.uint64(highest.size)):
        if counts[world] >= enough:
            cases = sign * counts[world]
            if may_reach(highest[world], cases, population, totals):
                highest[world] = max(highest[world], log_ratio(cases, population, totals))
    return True


@inlined
def _count_from(level: float, values: Floats) -> int:
    count = 0
    for i in range(values.size):
        count += values[i] >= level
    return count
