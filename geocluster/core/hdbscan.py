"""HDBSCAN (Campello, Moulavi and Sander 2013), stage by stage."""

from typing import NamedTuple

import numpy as np

from .arrays import NOISE, Floats, Ints, Points, Records
from .balltree import BallTree
from .core_distance import CENTIMETRE_SQ, core_distances, own_core_distances
from .hierarchy import condense, sorted_merges
from .nearest import nearest
from .piles import settle_piles
from .selection import Rules, Selection, select
from .spanning_tree import spanning_forest
from .sphere import to_metres
from .threads import stage
from .within import SLACK


class Density(NamedTuple):
    """The costly half of HDBSCAN, which depends on `min_samples` alone."""

    weights: Floats
    bounds: Ints
    core_sq: Floats
    merges: Records
    piles: Ints
    pile_leaders: Ints


class Grades(NamedTuple):
    labels: Ints
    probabilities: Floats
    outlier_scores: Floats


class Hosts(NamedTuple):
    """For new points: the nearest fitted location, the way to it, and their own core distance."""

    locations: Ints
    chord_sq: Floats
    core_sq: Floats


def default_sizes(n_rows: Ints, total_weight: Floats) -> tuple[Floats, Floats]:
    """`min_cluster_size` and `min_samples` for groups of these sizes, in units of weight."""
    rows = np.maximum(5, np.minimum(n_rows // 50, np.floor(np.sqrt(n_rows))))
    mean_weight = np.divide(total_weight, n_rows, out=np.ones(n_rows.size), where=n_rows > 0)
    return rows * mean_weight, np.minimum(rows, 15) * mean_weight


def measure_density(tree: BallTree, min_samples: Floats) -> Density:
    stage("Core distances")
    core_sq = own_core_distances(tree, min_samples)
    piles, leaders = settle_piles(tree, core_sq, min_samples)
    stage("Spanning tree")
    edges, _ = spanning_forest(tree, core_sq)
    bounds = tree.bounds
    return Density(tree.weights, bounds, core_sq, sorted_merges(edges, bounds), piles, leaders)


def extract_clusters(
    density: Density, min_cluster_size: Floats, rules: Rules
) -> tuple[Selection, Grades]:
    stage("Cluster tree")
    weights = density.weights
    condensed = condense(density.merges, weights, density.core_sq, density.bounds, min_cluster_size)
    selection = select(condensed, weights, rules)
    grades = Grades(*selection.grade(condensed.cluster_of, condensed.exit_m))

    # A pile that is large enough, or a location that is too large, is a cluster of its own.
    place = density.pile_leaders
    least = min_cluster_size[np.searchsorted(density.bounds, place, "right") - 1] * SLACK
    large = np.bincount(place, weights[density.piles])[place] >= least
    too_large = np.flatnonzero(weights * SLACK > rules.max_size)
    for members, leaders in (density.piles[large], place[large]), (too_large, too_large):
        lost = grades.labels[members] == NOISE
        grades.labels[members[lost]] = condensed.clusters.size + leaders[lost]
        grades.probabilities[members[lost]] = 1.0
    return selection, grades


def hang(tree: BallTree, queries: Points, groups: Ints, min_samples: Floats) -> Hosts:
    """Hang each new point from its nearest fitted location."""
    hosts, chord_sq = nearest(tree, queries, groups)
    return Hosts(hosts, chord_sq, core_distances(tree, queries, groups, min_samples))


def grade_new_points(hosts: Hosts, selection: Selection, fitted: Grades) -> Grades:
    """A new point leaves its host's cluster at their mutual reachability distance, or with it."""
    condensed, host = selection.condensed, hosts.locations
    level_m = np.maximum(
        to_metres(np.maximum(hosts.chord_sq, hosts.core_sq)), condensed.exit_m[host]
    )
    grades = Grades(*selection.grade(condensed.cluster_of[host], level_m))
    same_place = hosts.chord_sq <= CENTIMETRE_SQ
    for new, old in zip(grades, fitted, strict=True):
        new[same_place] = old[host[same_place]]
    return grades
