"""From the spanning tree to the condensed tree of clusters.

Edges are added from the lightest up, which is single linkage. A set of points becomes a cluster
when it reaches `min_cluster_size`, and two clusters that meet get a parent. Equal edges must act
together: a cluster that would begin and end at one level is dissolved afterwards.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, Records
from .jit import inlined, kernel, prefetch
from .sorting import sort_order
from .spanning_tree import Edges
from .sphere import TIE_M, arc_metres
from .threads import in_parallel
from .union_find import find
from .within import SLACK

CLUSTER = np.dtype(
    [("parent", np.int64), ("group", np.int64), ("birth_m", np.float64), ("death_m", np.float64)]
)
"""From the top: a cluster is born at a long distance, and splits or vanishes at a short one."""

# A set has a weight until it enters a cluster, and a level after that, so they share 8 bytes.
_SET = np.dtype(
    {
        "names": ["parent", "cluster", "weight", "exit_m"],
        "formats": [np.int32, np.int32, np.float64, np.float64],
        "offsets": [0, 4, 8, 8],
    }
)
MERGE = np.dtype([("a", np.int32), ("b", np.int32), ("metres", np.float64)])


class CondensedTree(NamedTuple):
    clusters: Records
    """Parents come before their children. A root has parent -1 and is born at infinity."""
    cluster_of: Ints
    """The last cluster that each point belongs to, or -1 in a group too light for any."""
    exit_m: Floats
    """The distance below which each point leaves that cluster."""


def sorted_merges(edges: Edges, bounds: Ints) -> Records:
    """The edges by group and then length: records of two points, `a` and `b`, and `metres`."""
    groups = None if bounds.size == 2 else np.searchsorted(bounds, edges.sources, "right") - 1
    order, bits = sort_order(edges.chord_sq.view(np.int64), groups)  # Floats order as their bits.
    merges = np.empty(order.size, MERGE)
    in_parallel(_fill_merges, order.size, edges, order, bits.view(np.float64), merges)
    return merges


def condense(
    merges: Records, weights: Floats, core_sq: Floats, bounds: Ints, min_cluster_size: Floats
) -> CondensedTree:
    """Condense the single-linkage tree of each group of points that `bounds` delimits."""
    size, least = weights.size, min_cluster_size * SLACK
    most_clusters = 2 * int(min(size, weights.sum() / least.min())) + 2
    sets, binary = np.empty(size, _SET), np.empty(most_clusters, CLUSTER)
    tops = np.arange(most_clusters)
    count = _link(merges, weights, core_sq, bounds, least, sets, binary, tops)

    binary, clusters = binary[:count], np.empty(count, CLUSTER)
    hosts, n_children, numbers = np.zeros((3, count), np.int64)
    count = _dissolve_ties(binary, hosts, n_children, numbers, clusters)
    tree = CondensedTree(clusters[:count], np.empty(size, np.int64), np.empty(size))
    in_parallel(_place_points, size, sets, binary, numbers, tree.cluster_of, tree.exit_m)
    return tree


def linkage_matrix(merges: Records, weights: Floats) -> Floats:
    """The single-linkage tree in SciPy's form: two nodes, metres and weight for each merge."""
    matrix = np.empty((merges.size, 4))
    _fill_linkage(merges, np.arange(weights.size + merges.size), weights, matrix)
    return matrix


@kernel
def _fill_merges(
    edges: Edges, order: Ints, chord_sq: Floats, merges: Records, start: int, stop: int
) -> None:
    for i in range(start, stop):
        merge = merges[i]
        merge.a, merge.b = edges.sources[order[i]], edges.targets[order[i]]
        merge.metres = arc_metres(chord_sq[i])


@kernel
def _link(
    merges: Records,
    weights: Floats,
    core_sq: Floats,
    bounds: Ints,
    least: Floats,
    sets: Records,
    clusters: Records,
    tops: Ints,
) -> int:
    """Build a binary tree of clusters, children first, and count them.

    A set that enters a cluster is never joined to another set: its root keeps the cluster and
    the level for all its points. `tops` leads from a cluster to its highest ancestor so far.
    """
    count, position, last = 0, 0, merges.size - 1
    for group in range(least.size):
        for i in range(bounds[group], bounds[group + 1]):
            sets[i].parent, sets[i].cluster, sets[i].weight = i, -1, weights[i]
            if weights[i] >= least[group] and core_sq[i] < np.inf:
                sets[i].cluster, sets[i].exit_m = count, arc_metres(core_sq[i])
                count = _add_cluster(clusters, count, group, sets[i].exit_m)
        level = -1.0
        while position < merges.size and merges[position].a < bounds[group + 1]:
            merge, position = merges[position], position + 1
            # Edges in order of length are all over the globe, so every one would miss the cache.
            later, sooner = merges[min(position + 16, last)], merges[min(position + 8, last)]
            for point in later.a, later.b, sets[sooner.a].parent, sets[sooner.b].parent:
                prefetch(sets, point)
            a, b = _root(sets, merge.a), _root(sets, merge.b)
            if sets[a].cluster < sets[b].cluster:
                a, b = b, a
            upper = find(tops, sets[a].cluster) if sets[a].cluster >= 0 else -1
            lower = find(tops, sets[b].cluster) if sets[b].cluster >= 0 else -2
            if a == b or upper == lower:  # The edges may be more than a tree.
                continue
            if merge.metres > level + TIE_M:
                level = merge.metres
            if lower >= 0:  # Two clusters meet.
                for child in upper, lower:
                    clusters[child].parent, clusters[child].birth_m = count, level
                    tops[child] = count
                count = _add_cluster(clusters, count, group, level)
            elif upper >= 0:  # A small set enters a cluster.
                sets[b].cluster, sets[b].exit_m = upper, level
            else:  # Two small sets join, and may make a cluster.
                if sets[a].weight < sets[b].weight:
                    a, b = b, a
                sets[b].parent = a
                sets[a].weight += sets[b].weight
                if sets[a].weight >= least[group]:
                    sets[a].cluster, sets[a].exit_m = count, level
                    count = _add_cluster(clusters, count, group, level)
    return count


@inlined
def _root(sets: Records, point: int) -> int:
    while sets[point].parent != point:
        point = sets[point].parent
    return point


@inlined
def _add_cluster(clusters: Records, count: int, group: int, death_m: float) -> int:
    cluster = clusters[count]
    cluster.parent, cluster.group, cluster.birth_m, cluster.death_m = -1, group, np.inf, death_m
    return count + 1


@kernel
def _dissolve_ties(
    binary: Records, hosts: Ints, n_children: Ints, numbers: Ints, clusters: Records
) -> int:
    """Keep the clusters that last and that come of a true split. Number them, and count them."""
    for c in range(binary.size - 1, -1, -1):
        parent = binary[c].parent
        hosts[c] = c if binary[c].birth_m > binary[c].death_m + TIE_M else hosts[parent]
        if hosts[c] == c and parent >= 0:
            n_children[hosts[parent]] += 1
    count = 0
    for c in range(binary.size - 1, -1, -1):
        old, parent = binary[c], binary[c].parent
        if hosts[c] != c:
            numbers[c] = numbers[parent]
        elif parent >= 0 and n_children[hosts[parent]] == 1:  # An only child is its parent still.
            numbers[c] = numbers[parent]
            clusters[numbers[c]].death_m = old.death_m
        else:
            numbers[c], count = count, _add_cluster(clusters, count, old.group, old.death_m)
            if parent >= 0:
                clusters[count - 1].parent = numbers[parent]
                clusters[count - 1].birth_m = old.birth_m
    return count


@kernel
def _place_points(
    sets: Records,
    binary: Records,
    numbers: Ints,
    cluster_of: Ints,
    exit_m: Floats,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        root = _root(sets, i)
        c, level = sets[root].cluster, sets[root].exit_m
        if c < 0:
            cluster_of[i], exit_m[i] = -1, np.inf
        elif level + TIE_M >= binary[c].birth_m:
            # It leaves as the cluster is born, so it was never a member.
            cluster_of[i], exit_m[i] = numbers[binary[c].parent], binary[c].birth_m
        else:
            cluster_of[i], exit_m[i] = numbers[c], level


@kernel
def _fill_linkage(merges: Records, tops: Ints, weights: Floats, matrix: Floats) -> None:
    size = weights.size
    for row in range(merges.size):
        a, b = find(tops, merges[row].a), find(tops, merges[row].b)
        tops[a] = tops[b] = size + row
        weight_a = weights[a] if a < size else matrix[a - size, 3]
        weight_b = weights[b] if b < size else matrix[b - size, 3]
        matrix[row, 0], matrix[row, 1] = min(a, b), max(a, b)
        matrix[row, 2], matrix[row, 3] = merges[row].metres, weight_a + weight_b
