"""K-Means on the sphere: several starts on a summary of the points, then the best on them all."""

from typing import NamedTuple

import numpy as np

from ..globe.balltree import BallTree, is_leaf
from ..globe.locations import merge_locations
from ..runtime.arrays import Bools, Floats, Ints, Points, Records
from ..runtime.jit import kernel
from ..runtime.threads import stage
from .lloyd import Cloud, Runs, converge
from .seeding import seed


class Search(NamedTuple):
    n_init: int
    spread_out: bool
    """Seed by k-means++ rather than at random."""
    tolerance: float
    max_iter: int
    random_state: int | None

    def seed(self, tree: BallTree, blank: Runs) -> Runs:
        return seed(tree, blank, self.n_init, self.spread_out, self.random_state)


def blank_runs(counts: Ints, fixed: Points | None = None, fixed_groups: Ints | None = None) -> Runs:
    """One run for each group, with its fixed centres first. Those must be sorted by group."""
    starts = np.append(0, counts.cumsum())
    centers, movable = np.zeros((3, starts[-1])), np.ones(starts[-1], bool)
    runs = Runs(centers, movable, starts, np.arange(counts.size))
    if fixed is not None and fixed_groups is not None:
        rank = np.arange(fixed_groups.size) - np.searchsorted(fixed_groups, fixed_groups)
        slots = starts[fixed_groups] + rank
        runs.centers[:, slots], runs.movable[slots] = fixed, False
    return runs


def best_start(summary: Cloud, blank: Runs, search: Search) -> tuple[Runs, Ints]:
    """For each group, the best of several converged runs, and its number of steps."""
    stage("Seeding")
    runs = search.seed(summary.tree, blank)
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
    n_steps, _ = converge(cloud.sums, cloud.worst_served, runs, search.tolerance, search.max_iter)
    return runs, n_steps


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
