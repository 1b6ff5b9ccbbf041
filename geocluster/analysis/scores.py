"""Numbers that say how good a clustering is."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from ..core import validity
from ..core.globe import sphere
from ..core.globe.balltree import BallTree
from ..core.globe.spread import metres_to_centers, totals_by_label
from ..core.runtime.arrays import NOISE, Floats, Ints, count_true
from ..frame.labels import encode
from ..frame.values import values_of
from .clusters import Clusters

COSTLY: dict[str, Callable[[BallTree, float], float]] = {
    "silhouette": lambda clusters, _: validity.silhouette(clusters),
    "dbcv": validity.dbcv,
}
"""Scores that take a tree with a group for each cluster, and the number of rows with noise."""


def cheap_scores(
    labels: Ints, counts: Floats, weights: Floats, metres: Floats, n_rows: float
) -> dict[str, float]:
    """From each location's label, row count, weight and distance to its centre."""
    totals = totals_by_label(labels, counts, weights, metres, int(labels.max(initial=NOISE)) + 1)
    rows, weight, distance, squared, radius = totals[:, totals[0] > 0]
    return {
        "n_clusters": rows.size,
        "noise_share": 1 - rows.sum() / n_rows if n_rows else np.nan,
        "largest_share": rows.max(initial=0) / n_rows if n_rows else np.nan,
        "squared_error_m2": squared.sum(),
        "median_radius_m": np.median(radius) if rows.size else np.nan,
        "mean_distance_m": distance.sum() / weight.sum() if rows.size else np.nan,
        "max_distance_m": radius.max() if rows.size else np.nan,
    }


def score(clusters: Clusters, truth: Any) -> pd.Series:
    labelled, (tree, of_row) = clusters.labelled, clusters.locations
    known = None if truth is None else encode(values_of(labelled.frame, truth, "truth"))[0]
    groups, n_rows = tree.groups, count_true(labelled.codes >= NOISE)
    counts = np.bincount(of_row, minlength=tree.size).astype(float)
    metres = metres_to_centers(tree.points, groups, sphere.unit_vectors(*clusters.center_degrees))
    scores = cheap_scores(groups, counts, tree.weights, metres, n_rows)
    by_rows = tree if clusters.weights is None else tree.subset(counts > 0, counts)
    scores |= {name: measure(by_rows, n_rows) for name, measure in COSTLY.items()}
    if known is not None:
        both = (known >= NOISE) & (labelled.codes >= NOISE)
        scores["ari"] = metrics.adjusted_rand_score(known[both], labelled.codes[both])
        scores["v_measure"] = metrics.v_measure_score(known[both], labelled.codes[both])
    return pd.Series(scores, dtype=float, name="score")
