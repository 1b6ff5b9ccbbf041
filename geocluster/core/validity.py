"""How well a tree's groups work as clusters: the silhouette and DBCV, on great-circle distance."""

import math

import numpy as np

from .globe.balltree import BallTree, center_of, is_leaf
from .globe.centers import Members, means
from .globe.locations import merge_locations
from .globe.nearest import describe_targets, nearest
from .globe.spanning_tree import spanning_forest
from .globe.sphere import (
    arc_metres,
    metres_to,
    normalized,
    point_at,
    squared_chord,
    to_chord_sq,
    to_metres,
)
from .globe.spread import metres_to_centers
from .kmeans.lloyd import Cloud
from .runtime.arrays import Floats, Ints, Points, Vector
from .runtime.jit import helper, kernel
from .runtime.threads import in_parallel, stage

EXACT_SILHOUETTE_LOCATIONS = 10_000
SILHOUETTE_SAMPLE = 2_000
EXACT_DBCV_LOCATIONS = 5_000
"""In a larger cluster, distant nodes count as one point each toward the core distance."""


def silhouette(tree: BallTree) -> float:
    """The mean over rows. A large input has a sample of its rows measured against all of them."""
    if tree.roots.size < 2:
        return math.nan
    stage("Silhouette")
    members, groups, totals = Members.of(tree), tree.groups, tree.group_weights
    centers = means(members)
    metres = metres_to_centers(tree.points, groups, centers)
    spreads = np.bincount(groups, tree.weights * metres) / totals
    probes, shares = np.arange(tree.size), tree.weights
    if tree.size > EXACT_SILHOUETTE_LOCATIONS:
        draws = np.arange(SILHOUETTE_SAMPLE) + np.random.default_rng(0).random(SILHOUETTE_SAMPLE)
        probes = tree.weights.cumsum()[:-1].searchsorted(draws * totals.sum() / SILHOUETTE_SAMPLE)
        shares = np.ones(probes.size)
    widths = np.empty(probes.size)
    arguments = members, totals, centers, spreads, probes, groups[probes], widths
    in_parallel(_silhouettes, probes.size, *arguments, chunk=16)
    return float(np.average(widths, weights=shares))


def dbcv(tree: BallTree, n_rows: float) -> float:
    """Density-based cluster validation (Moulavi et al. 2014). `n_rows` includes noise."""
    n_clusters = tree.roots.size
    if n_clusters < 2:
        return math.nan
    stage("DBCV")
    groups, core_m = tree.groups, np.empty(tree.size)
    arguments = tree, Cloud(tree).node_sums, groups, EXACT_DBCV_LOCATIONS, core_m
    in_parallel(_all_points_core, tree.size, *arguments, chunk=512)
    core_sq = to_chord_sq(core_m)
    edges, _ = spanning_forest(tree, core_sq)

    degrees = np.bincount(np.append(edges.sources, edges.targets), minlength=tree.size)
    internal = degrees + (tree.weights > 1) > 1
    internal |= np.bincount(groups, internal, n_clusters)[groups] == 0
    owner, inner = groups[edges.sources], internal[edges.sources] & internal[edges.targets]
    inner |= np.bincount(owner, inner, n_clusters)[owner] == 0
    sparseness_sq = np.zeros(n_clusters)
    np.maximum.at(sparseness_sq, owner[inner], edges.chord_sq[inner])

    points, groups, core_sq = tree.points[:, internal], groups[internal], core_sq[internal]
    everyone = merge_locations(points, keep_apart=True)
    order = everyone.first_rows()
    targets = describe_targets(everyone.tree, core_sq[order], groups[order])
    _, gap_sq = nearest(everyone.tree, points, targets=targets, components=groups, core_sq=core_sq)
    separation_sq = np.full(n_clusters, np.inf)
    np.minimum.at(separation_sq, groups, gap_sq)

    separation, sparseness = to_metres(separation_sq), to_metres(sparseness_sq)
    validity = (separation - sparseness) / np.maximum(separation, sparseness).clip(1e-300)
    return float(tree.group_weights @ validity / n_rows)


@helper
def _total_metres(members: Members, c: int, point: Vector) -> float:
    total = 0.0
    for i in range(np.uint64(members.bounds[c]), np.uint64(members.bounds[c + 1])):
        total += members.weights[i] * metres_to(members.points, i, point)
    return total


@kernel
def _silhouettes(
    members: Members,
    totals: Floats,
    centers: Points,
    spreads: Floats,
    probes: Ints,
    groups: Ints,
    widths: Floats,
    start: int,
    stop: int,
) -> None:
    for p in range(start, stop):
        point, own, rival = point_at(members.points, probes[p]), groups[p], np.inf
        # The mean distance to a cluster is within its spread of the distance to its centre.
        for c in range(totals.size):
            if c != own:
                rival = min(rival, metres_to(centers, c, point) + spreads[c])
        for c in range(totals.size):
            if c != own and metres_to(centers, c, point) - spreads[c] < rival:
                rival = min(rival, _total_metres(members, c, point) / totals[c])
        within = _total_metres(members, own, point) / (totals[own] - 1)
        has_width = totals[own] > 1 and rival + within > 0
        widths[p] = (rival - within) / max(rival, within) if has_width else 0.0


@kernel
def _all_points_core(
    tree: BallTree,
    node_sums: Floats,
    groups: Ints,
    most_exact: int,
    core_m: Floats,
    start: int,
    stop: int,
) -> None:
    """The inverse square root of the mean inverse square distance to the rest of the cluster."""
    for i in range(start, stop):
        point, n, total = point_at(tree.points, i), tree.roots[groups[i]], 0.0
        root = tree.nodes[n]
        far = 16.0 if root.stop - root.start > most_exact else np.inf
        while n < root.skip:
            node = tree.nodes[n]
            if squared_chord(point, center_of(node)) > far * node.radius**2:
                mean = normalized((node_sums[n, 0], node_sums[n, 1], node_sums[n, 2]), point)
                total += node.weight / arc_metres(squared_chord(point, mean)) ** 2
                n = node.skip
                continue
            for j in range(node.start, node.stop if is_leaf(node) else node.start):
                if j != i:
                    total += tree.weights[j] / metres_to(tree.points, j, point) ** 2
            n += 1
        core_m[i] = math.sqrt((root.weight - 1) / total) if total else 0.0
