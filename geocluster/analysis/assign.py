"""Giving new rows to the clusters of an earlier result."""

from collections.abc import Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..core.globe.locations import merge_locations
from ..core.globe.prototypes import Prototypes
from ..core.runtime.arrays import NO_LOCATION, NOISE, Floats, Ints
from ..core.runtime.threads import stage
from ..core.runtime.tolerances import INSIDE
from ..estimators.base import Clusterer
from ..frame.labels import Labelled, decode
from ..frame.places import Places, locate
from ..frame.results import attach, check_free
from ..parameters import require
from ..units import Distance, metres


def assign(
    frame: pd.DataFrame,
    source: Any,
    max_distance: Distance | None,
    column: Hashable,
    prefix: str | None,
    lon: Hashable,
    lat: Hashable,
) -> gpd.GeoDataFrame:
    usable = isinstance(source, pd.DataFrame | Clusterer)
    require(usable, "source", type(source).__name__, "a clustered frame or a fitted estimator")
    limit_m = np.inf
    if max_distance is not None:
        limit_m = metres(max_distance, "max_distance", allow_zero=True)
    stage("Assigning")
    places = locate(frame, lon, lat)
    if isinstance(source, Clusterer):
        prefix = prefix or source.prefix
        labels, nearest, distance_m = source._assignment(frame, places)
        ids = pd.RangeIndex(max(labels.max(initial=0), nearest.max(initial=0)) + 1)
    else:
        names = (lon, lat) if lon in source.columns else (None, None)
        labelled = Labelled.read(source, column, *names)
        prefix, ids = prefix or labelled.prefix or "cluster", labelled.ids
        nearest, distance_m = _nearest_cluster(labelled, places)
        labels = nearest
    check_free(frame.columns, prefix, ["id"])
    columns = {
        "id": decode(np.where(distance_m > limit_m + INSIDE, NOISE, labels), ids),
        "nearest_id": decode(nearest, ids),
        "distance_m": distance_m,
    }
    parameters = {
        "max_distance": None if max_distance is None else f"{limit_m:g} m",
        "prefix": prefix,
    }
    return attach(frame, places, columns, prefix, {"algorithm": "assign", "parameters": parameters})


def _nearest_cluster(source: Labelled, places: Places) -> tuple[Ints, Floats]:
    points, codes = source.fitted_centers, np.arange(len(source.ids))
    if points is None:
        points, codes = source.points, source.member_codes
    located = places.located
    queries, of_row = merge_locations(places.points(located))
    found, found_m = Prototypes.of(points, codes).nearest(queries.points)
    nearest, distance_m = np.full(located.size, NO_LOCATION), np.full(located.size, np.nan)
    nearest[located], distance_m[located] = found[of_row], found_m[of_row]
    return nearest, distance_m
