"""HDBSCAN (Campello, Moulavi and Sander 2013), stage by stage."""

from typing import NamedTuple

import numpy as np

from ..distance.space import Density, Hosts
from ..runtime.arrays import NOISE, Floats, Ints
from ..runtime.threads import stage
from ..runtime.tolerances import SLACK
from .hierarchy import condense
from .pruning import prune
from .selection import Rules, Selection, select


class Grades(NamedTuple):
    labels: Ints
    probabilities: Floats
    outlier_scores: Floats


def usual_size(count: Ints) -> Floats:
    """For so many rows or places: a fiftieth, but no more than the square root and at least 5."""
    return np.maximum(5, np.minimum(count // 50, np.floor(np.sqrt(count))))


def extract_clusters(
    density: Density, min_cluster_size: Floats, rules: Rules, neighbours: Floats | None = None
) -> tuple[Selection, Grades]:
    """With `neighbours`, which is `min_samples` in places, only splits beyond chance count."""
    stage("Cluster tree")
    weights, may_open = density.weights, None
    condensed = condense(density.merges, weights, density.cores, density.bounds, min_cluster_size)
    if neighbours is not None:
        condensed, may_open = prune(condensed, neighbours)
    selection = select(condensed, weights, rules, may_open)
    grades = Grades(*selection.grade(condensed.cluster_of, condensed.exits))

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


def grade_new_points(hosts: Hosts, selection: Selection, fitted: Grades) -> Grades:
    """A new point leaves its host's cluster at their mutual reachability distance, or with it."""
    condensed, host = selection.condensed, hosts.locations
    levels = np.maximum(hosts.reach, condensed.exits[host])
    grades = Grades(*selection.grade(np.where(host < 0, -1, condensed.cluster_of[host]), levels))
    for new, old in zip(grades, fitted, strict=True):
        new[hosts.same_place] = old[host[hosts.same_place]]
    return grades
