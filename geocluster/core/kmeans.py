"""K-Means on the sphere: several starts on a summary of the points, then the best on them all."""

from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints, Points, Records, Vector
from .balltree import BallTree, is_leaf
from .jit import inlined, kernel
from .lanes import LANES, broadcast, lane_sum, lanes_below, load_some
from .lloyd import Cloud, Runs, converge
from .locations import merge_locations
from .sphere import point_at, points_at, put_point, squared_chord
from .threads import in_parallel, stage


class Search(NamedTuple):
    n_init: int
    spread_out: bool
    """Seed by k-means++ rather than at random."""
    tolerance: float
    max_iter: int
    random_state: int | None


def blank_runs(counts: Ints, fixed: Points | None = None, fixed_groups: Ints | None = None) -> Runs:
    """One run for each group, with its fixed centres first. Those must be sorted by group."""
    starts = np.append(0, counts.cumsum())
    runs = Runs(
        np.zeros((3, starts[-1])), np.ones(starts[-1], bool), starts, np.arange(counts.size)
    )
    if fixed is not None and fixed_groups is not None:
        rank = np.arange(fixed_groups.size) - np.searchsorted(fixed_groups, fixed_groups)
        slots = starts[fixed_groups] + rank
        runs.centers[:, slots], runs.movable[slots] = fixed, False
    return runs


def seed(tree: BallTree, blank: Runs, search: Search) -> Runs:
    """`n_init` seeded copies of each run, by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    runs = blank.take(np.repeat(blank.groups, search.n_init))
    most_centers, bounds = int(np.diff(runs.starts).max()), tree.bounds
    trials = 2 + int(np.log(most_centers)) if search.spread_out else 1
    draws = np.random.default_rng(search.random_state).random((search.n_init, most_centers, trials))
    # When every point is equally far from the centres so far, the choice is by weight alone.
    ceiling_sq = 4.0 if search.spread_out else 1e-100
    most_points = int(np.diff(bounds).max())

    def fill(start: int, stop: int) -> None:
        chord_sq, running = np.empty((2, most_points))
        _seed(
            tree.points,
            tree.weights,
            bounds,
            runs,
            draws,
            ceiling_sq,
            chord_sq,
            running,
            start,
            stop,
        )

    in_parallel(fill, runs.groups.size, chunk=1 + 200_000 // (most_points * most_centers))
    return runs


def best_start(summary: Cloud, blank: Runs, search: Search) -> tuple[Runs, Ints]:
    """For each group, the best of several converged runs, and its number of steps."""
    stage("Seeding")
    runs = seed(summary.tree, blank, search)
    n_steps, errors = converge(
        summary.sums, summary.worst_served, runs, search.tolerance, search.max_iter
    )
    best = best_of(errors, search)
    return runs.take(best), n_steps[best]


def best_of(errors: Floats, search: Search) -> Ints:
    """The run of least error in each group."""
    by_group = errors.reshape(-1, search.n_init)
    return by_group.argmin(axis=1) + np.arange(len(by_group)) * search.n_init


def summary_size(n_clusters: int) -> int:
    return 1024 + 16 * n_clusters


def summarize(cloud: Cloud, size: int) -> Cloud:
    """Stand for each large group by the means of at least `size` nodes of even scatter."""
    tree = cloud.tree
    large = np.flatnonzero(np.diff(tree.bounds) > 4 * size)
    if large.size == 0:
        return cloud
    scatter = tree.nodes["weight"] * tree.nodes["radius"] ** 2
    limits = np.full(tree.roots.size, -1.0)
    for group, root in zip(large, tree.roots[large], strict=True):
        own = scatter[root : tree.nodes["skip"][root]]
        if own.size > size:
            limits[group] = np.partition(own, -size)[-size]
    whole, single = np.zeros(tree.nodes.size, np.bool_), np.zeros(tree.size, np.bool_)
    _cut(tree.nodes, scatter, limits, whole, single)
    sums = cloud.node_sums[whole].T
    means = sums[:3] / np.maximum(np.linalg.norm(sums[:3], axis=0), 1e-300)
    singles = np.flatnonzero(single)
    points = np.hstack([means, tree.points[:, singles]])
    weights = np.append(sums[3], tree.weights[singles])
    groups = np.append(
        tree.nodes["group"][whole], np.searchsorted(tree.bounds, singles, "right") - 1
    )
    return Cloud(merge_locations(points, weights, groups, tree.roots.size).tree)


def fit_means(tree: BallTree, runs: Runs, search: Search, *, seeded: bool) -> tuple[Runs, Ints]:
    """Converged centres for each group, and the steps taken on its points."""
    cloud = Cloud(tree)
    if not seeded:
        summary = summarize(cloud, summary_size(int(np.diff(runs.starts).max())))
        runs, n_steps = best_start(summary, runs, search)
        if summary is cloud:
            return runs, n_steps
    stage("Moving centres")
    return runs, converge(cloud.sums, cloud.worst_served, runs, search.tolerance, search.max_iter)[
        0
    ]


@kernel
def _cut(nodes: Records, scatter: Floats, limits: Floats, whole: Bools, single: Bools) -> None:
    n = 0
    while n < nodes.size:
        node = nodes[n]
        if scatter[n] < limits[node.group] and node.radius < 0.5:
            whole[n], n = True, node.skip
            continue
        for i in range(node.start, node.stop if is_leaf(node) else node.start):
            single[i] = True
        n += 1


@kernel
def _seed(
    points: Points,
    weights: Floats,
    bounds: Ints,
    runs: Runs,
    draws: Floats,
    ceiling_sq: float,
    chord_sq: Floats,
    running: Floats,
    start: int,
    stop: int,
) -> None:
    for run in range(start, stop):
        first, size = (
            bounds[runs.groups[run]],
            bounds[runs.groups[run] + 1] - bounds[runs.groups[run]],
        )
        total = 0.0
        for i in range(size):
            total += weights[first + i] * ceiling_sq
            chord_sq[i], running[i] = ceiling_sq, total
        for c in range(runs.starts[run], runs.starts[run + 1]):
            best_error = np.inf
            for trial in range(draws.shape[2] if runs.movable[c] else 0):
                draw = draws[run % draws.shape[0], c - runs.starts[run], trial]
                candidate = point_at(points, first + _first_above(running, size, draw * total))
                error = _error_with(candidate, points, weights, first, size, chord_sq)
                if error < best_error:
                    best_error = error
                    put_point(runs.centers, c, candidate)
            center, total = point_at(runs.centers, c), 0.0
            for i in range(np.uint64(size)):
                own = np.uint64(first) + i
                chord_sq[i] = min(chord_sq[i], squared_chord(center, point_at(points, own)))
                total += weights[own] * chord_sq[i]
                running[i] = total


@inlined
def _first_above(running: Floats, size: int, value: float) -> int:
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if running[middle] > value else (middle + 1, high)
    return low


@inlined
def _error_with(
    candidate: Vector, points: Points, weights: Floats, first: int, size: int, chord_sq: Floats
) -> float:
    error = broadcast(0.0)
    for i in range(0, size, LANES):
        used = lanes_below(size - i)
        to_candidate = squared_chord(points_at(points, first + i, used), candidate)
        error += load_some(weights, first + i, used) * min(
            to_candidate, load_some(chord_sq, i, used)
        )
    return lane_sum(error)
