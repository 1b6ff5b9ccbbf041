"""The DBSCAN estimator."""

import numpy as np

from ..core.density import dbscan
from ..core.distance.globe_space import GlobeSpace
from ..core.globe.balltree import BallTree
from ..core.runtime.arrays import NOISE, Floats, Ints
from ..core.runtime.tolerances import SLACK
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
        self._chains, found = dbscan.find_chains(
            GlobeSpace(tree), metres(self.eps), float(self.min_samples)
        )
        return dbscan_columns(*found)

    def _predict(self, queries: BallTree) -> Columns:
        return dbscan_columns(*self._chains.label(GlobeSpace(queries)))

    def _n_ids(self) -> int:
        return int(self._chains.core_labels.max(initial=NOISE)) + 1

    def _keep(self, columns: Columns) -> None:
        self.core_sample_indices_ = np.flatnonzero(columns["core"])


def dbscan_columns(labels: Ints, fullness: Floats) -> Columns:
    probability = np.where(labels == NOISE, 0.0, fullness)
    return {"id": labels, "probability": probability, "core": probability == 1}
