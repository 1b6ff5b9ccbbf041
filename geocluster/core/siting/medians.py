"""Centres of least total distance: anywhere (medians), or on input locations (medoids)."""

import numpy as np

from ..globe import centers
from ..globe.balltree import BallTree
from ..globe.locations import merge_locations
from ..globe.prototypes import Prototypes
from ..kmeans import kmeans
from ..kmeans.lloyd import Cloud, Runs, reseed
from ..runtime.arrays import Floats, Ints, Points
from ..runtime.threads import stage
from .solver import Deadline
from .swaps import swap_centers

_MOST_SWAP_POINTS = 6000  # A pass of swaps is quadratic.


def fit_medians(
    tree: BallTree,
    runs: Runs,
    search: kmeans.Search,
    center: str,
    deadline: Deadline,
    *,
    seeded: bool,
) -> tuple[Runs, Ints]:
    """Find a good layout by swaps on a summary, then refine it on all the points."""
    cloud = Cloud(tree)
    if not seeded:
        summary = kmeans.summarize(cloud, kmeans.summary_size(int(np.diff(runs.starts).max())) // 2)
        if np.diff(summary.tree.bounds).max() > _MOST_SWAP_POINTS:
            runs = kmeans.best_start(summary, runs, search)[0]
        else:
            stage("Swapping sites")
            runs = search.seed(summary.tree, runs)
            runs = runs.take(kmeans.best_of(swap_centers(summary.tree, runs), search))
    stage("Moving centres")
    groups, labels, n_steps = tree.groups, np.empty(0, np.int64), 0
    while n_steps < search.max_iter and not (n_steps and deadline.has_passed()):
        ids = np.arange(runs.movable.size)
        index = Prototypes.of(runs.centers, ids, runs.owners, runs.groups.size)
        previous, labels = labels, index.nearest(tree.points, groups)[0]
        if np.array_equal(previous, labels):
            break
        is_empty = recenter(runs.centers, runs.movable, tree.points, tree.weights, labels, center)
        reseed(runs, is_empty, cloud.worst_served)
        n_steps += 1
    return runs, np.array([n_steps])


def recenter(
    sites: Points, movable: np.ndarray, points: Points, weights: Floats, labels: Ints, center: str
) -> np.ndarray:
    """Move each movable site to the middle of its points. Returns those that have none."""
    is_empty = movable & (np.bincount(labels, minlength=movable.size) == 0)
    moving = movable & ~is_empty
    if moving.any():
        rows = np.flatnonzero(moving[labels])
        numbers = (moving.cumsum() - 1)[labels[rows]]
        tree = merge_locations(points[:, rows], weights[rows], numbers, int(moving.sum())).tree
        sites[:, moving] = centers.middles(centers.Members.of(tree), center)
    return is_empty
