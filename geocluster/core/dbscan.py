"""DBSCAN (Ester, Kriegel, Sander and Xu 1996), without ever listing neighbours."""

import numpy as np

from .arrays import NOISE, Floats, Ints, Points
from .balltree import BallTree
from .nearest import nearest
from .spanning_tree import spanning_forest
from .sphere import TIE_M, to_chord_sq, to_metres
from .threads import stage
from .within import SLACK, first_within, weight_within


def fullness(
    tree: BallTree, queries: Points, groups: Ints, radius_sq: float, min_samples: float
) -> Floats:
    """The weight around each query as a share of `min_samples`: exactly 1 for core points."""
    stage("Neighbours")
    enough = min_samples * SLACK
    weight = weight_within(tree, queries, groups, radius_sq, enough)
    weight[weight >= enough] = min_samples
    return np.divide(weight, min_samples, out=weight)


def connect(cores: BallTree, radius_sq: float) -> Ints:
    """Number the chains of core points.

    With `eps` as every core distance, all edges in range weigh the same, and the search for a
    spanning forest takes the first that it meets.
    """
    stage("Connecting")
    beyond_sq = np.nextafter(radius_sq, np.inf)
    _, components = spanning_forest(cores, np.full(cores.size, radius_sq), beyond_sq)
    return components


def nearest_core(cores: BallTree, queries: Points, groups: Ints, radius_sq: float) -> Ints:
    """Each query's nearest core point in range, or -1. Ties go to the first on the globe."""
    found, chord_sq = nearest(cores, queries, groups, below_sq=np.nextafter(radius_sq, np.inf))
    near = np.flatnonzero(found >= 0)
    tie_sq = to_chord_sq(to_metres(chord_sq[near]) + TIE_M).clip(chord_sq[near], radius_sq)
    found[near] = first_within(cores, queries.take(near, axis=1), groups[near], tie_sq)
    return found


def label_by_cores(
    cores: BallTree, core_labels: Ints, queries: Points, groups: Ints, radius_sq: float
) -> Ints:
    return np.append(core_labels, NOISE)[nearest_core(cores, queries, groups, radius_sq)]
