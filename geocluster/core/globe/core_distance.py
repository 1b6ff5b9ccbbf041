"""Core distances: the least radius around a point that holds a given weight.

No list of neighbours is ever kept. A search gathers the points of a *shell* that brackets the
answer, counts whole nodes inside it by their weight, and finds the answer among the gathered
points by counting under a threshold. All the points of a leaf share one shell.
"""

import math

import numpy as np

from ..runtime.arrays import Floats, Ints, Points, Vector
from ..runtime.jit import helper, inlined, kernel
from ..runtime.lanes import (
    LANES,
    broadcast,
    lane_max,
    lane_min,
    lane_sum,
    lanes_below,
    load,
    load_some,
    store,
    store_some,
    where,
)
from ..runtime.threads import in_parallel
from ..runtime.tolerances import SLACK
from .balltree import (
    LEAF_SIZE,
    NODES_PER_CHUNK,
    ROUNDING,
    BallTree,
    center_of,
    farthest,
    is_leaf,
    nearest_sq,
)
from .sphere import BEYOND_ANTIPODE, normalized, point_at, points_at, squared_chord, to_chord_sq
from .within import QUERIES_PER_CHUNK

CENTIMETRE_SQ = float(to_chord_sq(0.01))
"""Anything closer is rounding noise, so no core distance is smaller."""

_WEIGHT, _LISTED_SQ, _LISTED_WEIGHT = 3, 4, 5  # Rows of a shell, after x, y and z.


def own_core_distances(tree: BallTree, min_samples: Floats) -> Floats:
    """The squared core chord of each of the tree's points; infinite in too light a group."""
    core_sq = np.empty(tree.size)
    lightest, capacity = _plan(tree, min_samples)
    need = min_samples * SLACK

    def solve(start: int, stop: int) -> None:
        shells = np.empty((2, 6, capacity))
        _solve_leaves(tree, need, lightest, shells[0], shells[1], core_sq, start, stop)

    in_parallel(solve, tree.nodes.size, chunk=max(8, NODES_PER_CHUNK * 512 // capacity))
    return core_sq


def core_distances(tree: BallTree, queries: Points, groups: Ints, min_samples: Floats) -> Floats:
    """The squared core chord of each query, which itself weighs nothing. Sorted is fastest."""
    core_sq = np.empty(groups.size)
    lightest, capacity = _plan(tree, min_samples)
    need = min_samples * SLACK

    def solve(start: int, stop: int) -> None:
        shell = np.empty((6, capacity))
        _solve_queries(tree, queries, groups, need, lightest, shell, core_sq, start, stop)

    in_parallel(solve, groups.size, chunk=QUERIES_PER_CHUNK)
    return core_sq


def _plan(tree: BallTree, min_samples: Floats) -> tuple[float, int]:
    """The lightest weight, and room for a shell, which grows as the rim of a disc does."""
    if tree.size == 0:
        return 1.0, LANES
    neighbours = min(min_samples.max() / tree.weights.mean(), tree.size)
    return float(tree.weights.min()), LEAF_SIZE * int(8 + 4 * math.sqrt(neighbours))


@kernel
def _solve_leaves(
    tree: BallTree,
    need: Floats,
    lightest: float,
    shell: Floats,
    spare_shell: Floats,
    core_sq: Floats,
    start: int,
    stop: int,
) -> None:
    for n in range(start, stop):
        leaf = tree.nodes[n]
        if not is_leaf(leaf) or leaf.start == leaf.stop:
            continue
        root, wanted = tree.roots[leaf.group], need[leaf.group]
        center = normalized(center_of(leaf), point_at(tree.points, leaf.start))
        spread = farthest(leaf, center)
        guess_sq = spread * spread * wanted / leaf.weight
        if n > start and leaf.start > 0:
            guess_sq = core_sq[leaf.start - 1] if wanted > 4 * leaf.weight else guess_sq
        guess_sq = _search(tree, root, center, wanted, lightest, guess_sq, spare_shell)

        # A step changes the core distance by no more than its length, and mostly by far less.
        typical = math.sqrt(min(guess_sq, BEYOND_ANTIPODE))
        inner = typical - 2 * spread
        outer = min(typical + 2 * spread, 1.25 * typical + spread)
        inside, rim, count = _gather(tree, root, center, _signed_square(inner), outer**2, shell)
        usable = count >= 0 and inside < wanted <= inside + rim

        previous = center
        for i in range(leaf.start, leaf.stop):
            point, settled, found_sq = point_at(tree.points, i), False, 0.0
            if usable:
                radius = math.sqrt(guess_sq)
                step = math.sqrt(squared_chord(point, previous)) + 4 * ROUNDING
                window = _signed_square(radius - step), (radius + step) ** 2
                found_sq = _select(shell, count, point, window, inside, wanted, lightest, guess_sq)
                radius = math.sqrt(found_sq)
                offset = math.sqrt(squared_chord(point, center)) + ROUNDING
                settled = radius + offset <= outer and (inside == 0 or radius - offset >= inner)
            if not settled:  # Its disc sticks out of the leaf's shell.
                found_sq = _search(tree, root, point, wanted, lightest, guess_sq, spare_shell)
            core_sq[i], guess_sq, previous = max(found_sq, CENTIMETRE_SQ), found_sq, point


@kernel
def _solve_queries(
    tree: BallTree,
    queries: Points,
    groups: Ints,
    need: Floats,
    lightest: float,
    shell: Floats,
    core_sq: Floats,
    start: int,
    stop: int,
) -> None:
    guess_sq = 1e-8
    for q in range(start, stop):
        root, wanted = tree.roots[groups[q]], need[groups[q]]
        guess_sq = _search(tree, root, point_at(queries, q), wanted, lightest, guess_sq, shell)
        core_sq[q] = guess_sq


@helper
def _search(
    tree: BallTree,
    root: int,
    point: Vector,
    wanted: float,
    lightest: float,
    guess_sq: float,
    shell: Floats,
) -> float:
    """The squared core chord of one point: move a shell until it holds the answer."""
    if tree.nodes[root].weight < wanted:
        return np.inf
    low, high = 0.0, BEYOND_ANTIPODE
    guess_sq = min(max(guess_sq, 2 * CENTIMETRE_SQ), high)
    growth = 1.02 + 4 * math.sqrt(min(lightest / wanted, 1.0))
    inner, outer = max(guess_sq * (2 - growth), CENTIMETRE_SQ), guess_sq * growth
    while True:
        inside, rim, count = _gather(tree, root, point, inner, outer, shell)
        if inside < wanted <= inside + rim:
            if count >= 0:
                window = inner, outer
                return _select(shell, count, point, window, inside, wanted, lightest, guess_sq)
            # The shell overflowed, so halve it.
            middle = math.sqrt(inner) * math.sqrt(outer)
            if not inner < middle < outer:
                return outer
            low, high, outer = inner, outer, middle
            continue
        growth = min(growth * growth, 16.0)
        if inside < wanted:
            if outer >= high:
                return high
            low, inner, outer = outer, outer, min(outer * growth, high)
        elif inner <= max(low, CENTIMETRE_SQ):
            return inner
        else:
            high, outer, inner = inner, inner, max(inner / growth, max(low, CENTIMETRE_SQ))


@helper
def _gather(
    tree: BallTree,
    root: int,
    center: Vector,
    inner_sq: float,
    outer_sq: float,
    shell: Floats,
) -> tuple[float, float, int]:
    """Copy the points beyond `inner_sq` and within `outer_sq` of `center` to `shell`.

    Returns the weight inside the shell, the weight in it, and its length, or -1 if it overflows.
    """
    nodes, inner, outer = tree.nodes, math.sqrt(max(inner_sq, 0.0)), math.sqrt(outer_sq)
    inside, rim, first_lane = broadcast(0.0), broadcast(0.0), lanes_below(1)
    count, n = 0, root
    while n < nodes[root].skip:
        node = nodes[n]
        gap_sq, full = nearest_sq(node, center), count + LEAF_SIZE + LANES > shell.shape[1]
        if gap_sq > outer_sq:
            n = node.skip
        elif node.radius < inner and farthest(node, center) < inner:
            inside += where(first_lane, node.weight, 0.0)
            n = node.skip
        elif full and gap_sq > inner_sq and farthest(node, center) < outer:
            rim += where(first_lane, node.weight, 0.0)
            n = node.skip
        else:
            for i in range(node.start, node.stop if is_leaf(node) else node.start, LANES):
                used = lanes_below(node.stop - i)
                points, weights = points_at(tree.points, i, used), load_some(tree.weights, i, used)
                chord_sq = squared_chord(points, center)
                in_shell = (chord_sq > inner_sq) & (chord_sq <= outer_sq) & used
                inside += where(chord_sq <= inner_sq, weights, 0.0)
                rim += where(in_shell, weights, 0.0)
                if not full:
                    store_some(shell, (0, count), points[0], in_shell)
                    store_some(shell, (1, count), points[1], in_shell)
                    store_some(shell, (2, count), points[2], in_shell)
                    count += store_some(shell, (_WEIGHT, count), weights, in_shell)
            n += 1
    if count + LEAF_SIZE + LANES > shell.shape[1]:
        return lane_sum(inside), lane_sum(rim), -1
    store(shell, (0, count), broadcast(np.inf))  # Fill the last lanes with points out of reach.
    store(shell, (1, count), broadcast(0.0))
    store(shell, (2, count), broadcast(0.0))
    return lane_sum(inside), lane_sum(rim), count


@helper
def _select(
    shell: Floats,
    count: int,
    point: Vector,
    window_sq: tuple[float, float],
    inside: float,
    wanted: float,
    lightest: float,
    threshold: float,
) -> float:
    """The least squared chord from `point` at which the shell tops `inside` up to `wanted`.

    Only the points in the window are counted more than once. An answer outside it is infinite.
    """
    nearer, n_listed = broadcast(0.0), 0
    for i in range(0, count, LANES):
        others = load(shell, (0, i)), load(shell, (1, i)), load(shell, (2, i))
        chord_sq, weights = squared_chord(others, point), load(shell, (_WEIGHT, i))
        in_window = (chord_sq > window_sq[0]) & (chord_sq <= window_sq[1])
        nearer = where(chord_sq <= window_sq[0], nearer + weights, nearer)
        store_some(shell, (_LISTED_WEIGHT, n_listed), weights, in_window)
        n_listed += store_some(shell, (_LISTED_SQ, n_listed), chord_sq, in_window)
    store(shell, (_LISTED_SQ, n_listed), broadcast(np.inf))
    inside += lane_sum(nearer)
    if inside >= wanted:
        return np.inf
    low, high, attempts = 0.0, np.inf, 0
    while True:
        weight, below, above = _tally(shell, n_listed, threshold)
        weight += inside
        if weight >= wanted:
            high = below
            if weight - lightest < wanted:
                return high
        else:
            low = above
            if weight + lightest >= wanted:
                return low
        if low >= high:
            return low
        # Weight grows with area, which is the squared chord. Where it does not, bisect.
        threshold *= wanted / max(weight, wanted / 4)
        attempts += 1
        if high < np.inf and (threshold >= high or attempts > 3):
            threshold = (low + high) / 2
        if not low <= threshold < high:
            threshold = low


@inlined
def _tally(shell: Floats, count: int, threshold: float) -> tuple[float, float, float]:
    """The weight within the threshold, and the squared chords just within and just beyond it."""
    weight, below, above = broadcast(0.0), broadcast(0.0), broadcast(np.inf)
    for i in range(0, count, LANES):
        chord_sq = load(shell, (_LISTED_SQ, i))
        within = chord_sq <= threshold
        weight = where(within, weight + load(shell, (_LISTED_WEIGHT, i)), weight)
        below = where(within, max(below, chord_sq), below)
        above = where(chord_sq > threshold, min(above, chord_sq), above)
    return lane_sum(weight), lane_max(below), lane_min(above)


@inlined
def _signed_square(chord: float) -> float:
    return chord * abs(chord)
