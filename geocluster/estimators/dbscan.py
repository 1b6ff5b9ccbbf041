"""The DBSCAN estimator."""

import numpy as np

from ..core import dbscan
from ..core.arrays import NOISE, Floats, Ints
from ..core.balltree import BallTree
from ..core.sphere import limit_sq
from ..core.within import SLACK
from ..frame.results import Columns
from ..parameters import DBSCANParameters
from ..units import metres
from .base import Clusterer
from .rows import Rows


class DBSCAN(DBSCANParameters, Clusterer):
    """Exact DBSCAN on great-circle distance (Ester et al. 1996), in memory linear in rows.

    Attributes
    ----------
    labels_, probabilities_
        For each row. Label -1 is noise, and -2 is a row with no location.
    n_clusters_
        The number of clusters.
    core_sample_indices_
        The positions of the rows that are core points.
    """

    _advice_for_noise = "Try a larger eps or a smaller min_samples; plot_k_distance() helps."

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        tree = rows.locations.tree
        rows.too_small(tree.group_weights < self.min_samples * SLACK, "are noise")
        return self._fit_tree(tree)

    def _fit_tree(self, tree: BallTree) -> Columns:
        self._tree = tree
        self._radius_sq = radius_sq = limit_sq(metres(self.eps))
        self._min_samples = float(self.min_samples)
        groups = tree.groups
        fullness = dbscan.fullness(tree, tree.points, groups, radius_sq, self._min_samples)
        is_core = fullness == 1
        self._cores = tree if is_core.all() else tree.subset(is_core)
        self._core_labels = dbscan.connect(self._cores, radius_sq)

        labels = np.full(tree.size, NOISE)
        labels[is_core] = self._core_labels
        accompanied = np.flatnonzero(~is_core & (fullness > tree.weights / self._min_samples))
        points = tree.points.take(accompanied, axis=1)
        labels[accompanied] = dbscan.label_by_cores(
            self._cores, self._core_labels, points, groups[accompanied], radius_sq
        )
        return dbscan_columns(labels, fullness)

    def _predict(self, queries: BallTree) -> Columns:
        where = queries.points, queries.groups, self._radius_sq
        labels = dbscan.label_by_cores(self._cores, self._core_labels, *where)
        return dbscan_columns(labels, dbscan.fullness(self._tree, *where, self._min_samples))

    def _n_ids(self) -> int:
        return int(self._core_labels.max(initial=NOISE)) + 1

    def _keep(self, columns: Columns) -> None:
        self.core_sample_indices_ = np.flatnonzero(columns["core"])


def dbscan_columns(labels: Ints, fullness: Floats) -> Columns:
    probability = np.where(labels == NOISE, 0.0, fullness)
    return {"id": labels, "probability": probability, "core": probability == 1}
