"""The CURE estimator."""

import geopandas as gpd
import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..core.cure import cure
from ..core.cure.agglomeration import Shape
from ..core.globe import sphere
from ..core.globe.balltree import BallTree
from ..frame.places import point_geometry
from ..frame.results import Columns
from ..parameters import CUREParameters
from .base import Clusterer
from .rows import Rows


class CURE(CUREParameters, Clusterer):
    """Clustering using representatives (Guha, Rastogi and Shim 1998), on the sphere.

    Attributes
    ----------
    labels_, probabilities_
        For each row. Label -1 is noise, and -2 is a row with no location.
    n_clusters_
        The number of clusters.
    representatives_
        A GeoDataFrame of the shrunk representatives, each with its `cluster_id`.
    """

    @property
    def representatives_(self) -> gpd.GeoDataFrame:
        check_is_fitted(self, "labels_")
        tree, targets = self._model.prototypes
        ids = self._numbers[targets.components]
        order = np.flatnonzero(ids >= 0)[np.argsort(ids[ids >= 0], kind="stable")]
        geometry = point_geometry(*sphere.lon_lat(tree.points[:, order]))
        return gpd.GeoDataFrame({f"{self.prefix}_id": ids[order]}, geometry=geometry)

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        rows.cluster_counts(self.n_clusters)
        tree = rows.locations.tree
        self._fit_sample(
            cure.draw_sample(tree, self._sample_size(), self.n_clusters, self.random_state)
        )
        return self._predict(tree)

    def _sample_size(self) -> int:
        if self.sample_size == "auto":
            return cure.auto_sample_size(self.n_clusters, self.n_representatives)
        return int(self.sample_size or np.iinfo(np.int64).max)

    def _fit_sample(self, sample: BallTree) -> None:
        shape = Shape(int(self.n_representatives), float(self.shrink))
        n_partitions = None if self.n_partitions == "auto" else int(self.n_partitions)
        self._model = cure.fit_sample(
            sample, self.n_clusters, shape, n_partitions, self.remove_outliers
        )

    def _predict(self, queries: BallTree) -> Columns:
        found = self._model.match(queries.points, queries.groups)
        return {"id": found.labels, "probability": found.probabilities}

    def _n_ids(self) -> int:
        return self._model.reach_m.size - 1
