"""Growing circles: each centre's places in order of distance, a few centres at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..globe.balltree import BallTree
from ..globe.sphere import EARTH_RADIUS_M, point_at, squared_chord
from ..globe.within import pairs_within
from ..runtime.arrays import Floats, Ints, Points
from ..runtime.jit import inlined, kernel
from ..runtime.threads import in_parallel
from ..runtime.tolerances import INSIDE
from .family import Family

TOGETHER = INSIDE / EARTH_RADIUS_M
"""Places whose chords differ by no more than this enter a circle together."""

_STEPS_PER_CHUNK = 1 << 15
_MOST_CENTERS = 1 << 11


class Circles(NamedTuple):
    """The circle of `centers[c]` takes the steps from `starts[c]` to `stops[c]`, a place each."""

    centers: Ints
    groups: Ints
    starts: Ints
    stops: Ints
    places: Ints
    chords: Floats
    populations: Floats
    """Of the circle after each step, or 0 if the next place enters together with this one."""


def for_circles(
    tree: BallTree, family: Family, centers: Ints, *users: Callable[[Circles], None]
) -> None:
    """Grow the circles around these centres in chunks, on all threads, and give each to `users`."""
    steps = family.sizes[centers].clip(_STEPS_PER_CHUNK // _MOST_CENTERS).cumsum()
    cuts = np.flatnonzero(np.diff(steps // _STEPS_PER_CHUNK)) + 1
    bounds = [0, *cuts.tolist(), centers.size]

    def work(start: int, stop: int) -> None:
        circles = _grow(tree, family, centers[bounds[start] : bounds[stop]])
        for use in users:
            use(circles)

    in_parallel(work, len(bounds) - 1, chunk=1)


@inlined
def steps_of(circles: Circles, circle: int) -> range:
    """Unsigned, since such an index needs no test for wrap-around."""
    return range(np.uint64(circles.starts[circle]), np.uint64(circles.stops[circle]))


def _grow(tree: BallTree, family: Family, centers: Ints) -> Circles:
    groups, limits = family.groups[centers], family.chords[centers]
    # Looking a little farther shows whether the last place is tied with one beyond the limit.
    widths, middles = limits + 3 * TOGETHER, tree.points.take(centers, axis=1)
    starts, found = pairs_within(tree, middles, groups, widths**2)
    keys, chords, step_bits = np.empty_like(found), np.empty(found.size), found.size.bit_length()
    _make_keys(tree.points, middles, widths, starts, found, step_bits, keys, chords)
    keys.sort()
    order = np.bitwise_and(keys, (1 << step_bits) - 1, out=keys)
    stops, populations = np.empty_like(centers), np.empty_like(chords)
    circles = Circles(centers, groups, starts, stops, found[order], chords[order], populations)
    _finish(circles, limits, tree.weights, family.most_population)
    return circles


@kernel
def _make_keys(
    points: Points,
    middles: Points,
    widths: Floats,
    starts: Ints,
    found: Ints,
    step_bits: int,
    keys: Ints,
    chords: Floats,
) -> None:
    """Pack circle, rounded chord and step into one integer, which NumPy sorts with SIMD."""
    n_rings = (1 << (62 - step_bits)) // widths.size
    for circle in range(widths.size):
        middle, rings_per_chord = point_at(middles, circle), n_rings / 2 / widths[circle]
        for step in range(np.uint64(starts[circle]), np.uint64(starts[circle + 1])):
            chords[step] = math.sqrt(squared_chord(middle, point_at(points, found[step])))
            ring = circle * n_rings + int(chords[step] * rings_per_chord)
            keys[step] = ring << step_bits | np.int64(step)


@kernel
def _finish(circles: Circles, limits: Floats, weights: Floats, most_population: Floats) -> None:
    """Add up each circle's population, and stop it at its limits."""
    chords = circles.chords
    for circle in range(circles.centers.size):
        start, end = circles.starts[circle], circles.starts[circle + 1]
        _mend_order(chords, circles.places, start, end)
        population, most, stop = 0.0, most_population[circles.groups[circle]], start
        for step in range(start, end):
            population += weights[circles.places[step]]
            if population > most or chords[step] > limits[circle] + TOGETHER / 2:
                break
            if step + 1 < end and chords[step + 1] - chords[step] <= TOGETHER:
                circles.populations[step] = 0.0
            else:
                circles.populations[step], stop = population, step + 1
        circles.stops[circle] = stop


@inlined
def _mend_order(chords: Floats, places: Ints, start: int, stop: int) -> None:
    """An insertion sort, for the rare chords that were rounded to one key."""
    for step in range(start + 1, stop):
        while step > start and chords[step] < chords[step - 1]:
            chords[step], chords[step - 1] = chords[step - 1], chords[step]
            places[step], places[step - 1] = places[step - 1], places[step]
            step -= 1
