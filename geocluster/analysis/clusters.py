"""A labelled frame's clusters, indexed once for all that is asked of them."""

from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..core.globe import centers, sphere
from ..core.globe.locations import Locations, merge_locations
from ..core.runtime.arrays import Floats, Points
from ..frame.crs import from_degrees
from ..frame.labels import Labelled
from ..frame.places import crs_of, point_geometry
from ..frame.values import read_weights
from ..parameters import require_choice


class Clusters:
    def __init__(self, labelled: Labelled, weight: Any = None) -> None:
        self.labelled, self.weight = labelled, weight
        weights = read_weights(labelled.frame, weight, labelled.codes >= 0)
        self.weights = None if weights is None else weights[labelled.members]
        """Of the members."""

    def __len__(self) -> int:
        return len(self.labelled.ids)

    @cached_property
    def total_weights(self) -> Floats:
        return np.bincount(self.labelled.member_codes, self.weights, len(self)).astype(np.float64)

    @cached_property
    def locations(self) -> Locations:
        """The members, with a group for each cluster. In one without weight, all count alike."""
        codes, weights = self.labelled.member_codes, self.weights
        if weights is not None:
            weights = np.where(self.total_weights[codes] > 0, weights, 1.0)
        return merge_locations(self.labelled.points, weights, codes, len(self))

    def middles(self, method: str) -> Points:
        if not len(self):
            return np.empty((3, 0))
        return centers.middles(centers.Members.of(self.locations.tree), method)

    @cached_property
    def center_degrees(self) -> tuple[Floats, Floats]:
        """The fitted centres where the frame carries them, and otherwise the means."""
        return self.labelled.fitted_degrees or sphere.lon_lat(self.middles("mean"))


def point_table(ids: pd.Index, columns: dict[Any, Any], crs: Any) -> gpd.GeoDataFrame:
    """A row for each cluster, at its `lon` and `lat` but in this CRS."""
    geometry = point_geometry(*from_degrees(columns["lon"], columns["lat"], crs), crs)
    return gpd.GeoDataFrame(columns, index=ids, geometry=geometry)


def centroids(labelled: Labelled, method: str | None, weight: Any) -> gpd.GeoDataFrame:
    require_choice("method", method, None, "mean", "median", "medoid")
    clusters = Clusters(labelled, weight)
    if method is None and weight is None:
        lon, lat = clusters.center_degrees
    else:
        lon, lat = sphere.lon_lat(clusters.middles(method or "mean"))
    return point_table(
        labelled.ids, {"n": labelled.counts, "lon": lon, "lat": lat}, crs_of(labelled.frame)
    )
