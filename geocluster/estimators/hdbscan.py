"""The HDBSCAN estimator."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..core.density import hdbscan
from ..core.density.selection import Rules
from ..core.distance.globe_space import GlobeSpace
from ..core.globe.balltree import BallTree
from ..core.runtime.arrays import Floats, Ints
from ..core.runtime.tolerances import SLACK
from ..frame.results import Columns
from ..parameters import HDBSCANParameters
from ..trees import CondensedTree, RowMerges, SingleLinkageTree, SpanningTree
from .base import Clusterer
from .rows import Rows


class HDBSCAN(HDBSCANParameters, Clusterer):
    """Exact HDBSCAN on great-circle distance (Campello, Moulavi and Sander 2013).

    Attributes
    ----------
    labels_, probabilities_, outlier_scores_
        For each row. Label -1 is noise, and -2 is a row with no location.
    n_clusters_
        The number of clusters.
    min_cluster_size_, min_samples_
        The sizes that were used; an array with one for each group under `by`.
    minimum_spanning_tree_, single_linkage_tree_, condensed_tree_
        The trees behind the result, each with `plot()` and `to_pandas()`.
    """

    _advice_for_noise = (
        "Try a smaller min_cluster_size or min_samples, or allow_single_cluster=True if they "
        "could be one cluster."
    )

    @property
    def minimum_spanning_tree_(self) -> SpanningTree:
        return SpanningTree(self._row_merges())

    @property
    def single_linkage_tree_(self) -> SingleLinkageTree:
        return SingleLinkageTree(self._row_merges())

    @property
    def condensed_tree_(self) -> CondensedTree:
        return CondensedTree(self._row_merges(), self._selection, self._numbers)

    def _row_merges(self) -> RowMerges:
        check_is_fitted(self, "labels_")
        return RowMerges(self._locations, self._density, self._shaping, self._row_weights)

    def _fit(self, rows: Rows, notes: list[str]) -> Columns:
        self._locations, self._shaping = rows.locations, rows.shaping
        self._row_weights, tree = rows.weights, rows.locations.tree
        self._set_sizes(rows.group_sizes, tree.group_weights)
        self._density = rows.density(self._min_samples)
        needed = np.maximum(self._min_cluster_size, self._min_samples) * SLACK
        rows.too_small(tree.group_weights < needed, "are noise")
        return self._extract(self._density, notes)

    def _set_sizes(self, n_rows: Ints, total_weight: Floats) -> None:
        size, samples = hdbscan.default_sizes(n_rows, total_weight)
        size = np.minimum(size, self.max_cluster_size or np.inf)
        samples = np.minimum(samples, size)
        if self.min_cluster_size is not None:
            size[:] = samples[:] = self.min_cluster_size
        if self.min_samples is not None:
            samples[:] = self.min_samples
        self._min_cluster_size, self._min_samples = size, samples
        self.min_cluster_size_, self.min_samples_ = (
            _number(sizes[0]) if self.by is None else sizes for sizes in (size, samples)
        )

    def _extract(self, density: hdbscan.Density, notes: list[str]) -> Columns:
        rules = Rules(
            leaves_only=self.cluster_selection_method == "leaf",
            epsilon=self._epsilon_m,
            max_size=float(self.max_cluster_size or np.inf),
            allow_single=bool(self.allow_single_cluster),
        )
        if too_large := np.count_nonzero(density.weights * SLACK > rules.max_size):
            notes.append(
                f"{too_large:,} location(s) alone exceed max_cluster_size={self.max_cluster_size} "
                f"(the largest has {density.weights.max():g}), and stay whole."
            )
        self._selection, self._grades = hdbscan.extract_clusters(
            density, self._min_cluster_size, rules
        )
        return _as_columns(self._grades)

    def _predict(self, queries: BallTree) -> Columns:
        return self._grade(GlobeSpace(self._tree).hang(GlobeSpace(queries), self._min_samples))

    def _grade(self, hosts: hdbscan.Hosts) -> Columns:
        return _as_columns(hdbscan.grade_new_points(hosts, self._selection, self._grades))

    def _n_ids(self) -> int:
        return max(self._selection.verdicts.size, int(self._grades.labels.max(initial=0)) + 1)

    def _keep(self, columns: Columns) -> None:
        self.outlier_scores_ = columns["outlier_score"]

    def _record(self) -> dict[str, Any]:
        record = super()._record()
        if self.by is None and hasattr(self, "min_samples_"):
            used = {"min_cluster_size": self.min_cluster_size_, "min_samples": self.min_samples_}
            record["parameters"] |= used
        return record


def _as_columns(grades: hdbscan.Grades) -> Columns:
    return dict(zip(("id", "probability", "outlier_score"), grades, strict=True))


def _number(size: float) -> float:
    return int(size) if size % 1 == 0 else float(size)
