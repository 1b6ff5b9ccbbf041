"""K-Means and CURE across partitions. Rows stay where they are: only centres and samples travel."""

import copy
import functools
import math
from typing import Any

import numpy as np

from ..core.cure import cure
from ..core.globe.balltree import BallTree
from ..core.globe.locations import merge_locations
from ..core.kmeans import kmeans
from ..core.kmeans.lloyd import Cloud, Runs, converge
from ..core.runtime.arrays import Floats, Ints, Points
from ..core.runtime.threads import stage
from ..estimators import CURE, KMeans
from ..estimators.rows import check_enough_locations
from ..estimators.sites import Sites
from ..frame.results import Columns
from .blocks import Block, joined
from .parts import Census
from .tasks import Lazy, computed, each, kept, later, sealed

_LEAST_SUMMARY = 8000  # A finer summary costs the client little, and saves steps on every row.


def fit_kmeans(model: KMeans, blocks: list[Lazy], census: Census) -> tuple[list[Lazy], Lazy]:
    clouds, search = kept(each(_cloud, blocks)), model._search()
    size = max(kmeans.summary_size(model.n_clusters), _LEAST_SUMMARY)
    (summary,) = computed([later(_pooled, each(_summary, clouds, shared=(size,)))])
    check_enough_locations(model.n_clusters, summary.size)
    runs = kmeans.blank_runs(np.array([model.n_clusters]))
    if isinstance(model.init, str):
        runs = kmeans.fit_means(summary, runs, search, seeded=False)[0]
    else:
        runs.centers[:] = model._given_starts(model.n_clusters)

    def sums_of(runs: Runs, active: Ints, most_centers: int) -> Floats:
        stage("Moving centres")
        step = functools.partial(Cloud.sums, runs=runs, active=active, most_centers=most_centers)
        return np.sum(computed(each(step, clouds)), axis=0)

    def worst_served(group: int, centers: Points, count: int) -> tuple[Points, Floats]:
        found = computed(each(Cloud.worst_served, clouds, shared=(group, centers, count)))
        points, chord_sq = (np.concatenate(field, axis=-1) for field in zip(*found, strict=True))
        worst = np.argsort(-chord_sq, kind="stable")[:count]
        return points[:, worst], chord_sq[worst]

    converge(sums_of, worst_served, runs, search.tolerance, search.max_iter)
    model._adopt(Sites.at(runs.centers, runs.owners), 1)
    return kept(each(_label, blocks, shared=(sealed(model),))), []


def fit_cure(model: CURE, blocks: list[Lazy], census: Census) -> tuple[list[Lazy], Lazy]:
    size, trees = model._sample_size(), [block[0] for block in blocks]
    options = size / census.weight, census.n_shaping <= size, model.n_clusters, model.random_state
    sample = later(_pooled, each(_sample, trees, shared=options))
    fitted = later(_fit_sample, sealed(model), sample)
    return kept(each(_label, blocks, shared=(fitted,))), []


def _cloud(block: Block) -> Cloud:
    return Cloud(block.tree)


def _summary(cloud: Cloud, size: int) -> BallTree:
    return kmeans.summarize(cloud, size).tree


def _sample(
    tree: BallTree, per_weight: float, whole: bool, least: int, random_state: int | None
) -> BallTree:
    if whole:
        return tree
    return cure.draw_sample(tree, math.ceil(per_weight * tree.weights.sum()), least, random_state)


def _pooled(trees: list[BallTree]) -> BallTree:
    return merge_locations(
        np.hstack([tree.points for tree in trees]), np.hstack([tree.weights for tree in trees])
    ).tree


def _fit_sample(model: CURE, sample: BallTree) -> CURE:
    check_enough_locations(model.n_clusters, sample.size)
    model = copy.copy(model)
    model._fit_sample(sample)
    return model


def _label(block: Block, model: Any) -> Columns:
    return model._presented(
        model._without_weak(joined(model._predict(block.tree), model._predict(block.guests)))
    )
