"""The short cuts in the silhouette and DBCV, against sums over all pairs."""

import numpy as np
import pytest
from hdbscan.validity import validity_index
from sklearn.metrics import silhouette_score

from geocluster.core import validity
from geocluster.core.globe.locations import merge_locations

from .. import oracles, shapes


def tree_of(points, labels):
    return merge_locations(oracles.vectors(points).T, None, labels, labels.max() + 1).tree


@pytest.mark.parametrize("degrees", [1e-4, 0.5, 9, 24])
def test_dbcv_is_right_from_metres_to_the_width_of_the_globe(degrees):
    steps = np.array([0, 1, 2.15, 3.2, 4.3, 5.55])  # On a line, each point joins the next.
    lon = np.r_[steps, steps + 7.5] * degrees - 170
    points, labels = np.c_[lon, np.zeros(12)], shapes.truth((6, 6))
    expected = validity_index(oracles.haversine(points), labels, metric="precomputed", d=2)
    assert validity.dbcv(tree_of(points, labels), 12) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("make", [shapes.city, shapes.globe])
def test_distant_nodes_hardly_change_the_silhouette(make, monkeypatch):
    points = make(3000)
    labels = (points[:, 1] > np.median(points[:, 1])).astype(np.int64)
    expected = silhouette_score(oracles.haversine(points), labels, metric="precomputed")
    monkeypatch.setattr(validity, "EXACT_SILHOUETTE_LOCATIONS", 0)
    monkeypatch.setattr(validity, "SILHOUETTE_SAMPLE", 3000)  # Every row, once.
    assert validity.silhouette(tree_of(points, labels)) == pytest.approx(expected, abs=1e-4)
