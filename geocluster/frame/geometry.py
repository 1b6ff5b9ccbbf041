"""One longitude and latitude for each geometry."""

from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from ..core.globe import sphere
from ..core.runtime.arrays import Floats
from ..core.runtime.threads import in_parallel
from ..errors import warn
from .crs import WGS84, to_degrees


def geometry_degrees(geometry: gpd.GeoSeries) -> tuple[Floats, Floats]:
    """Each point's position, and each other shape's centroid. Missing and empty ones get NaN."""
    shapes, crs = np.asarray(geometry.array), geometry.crs or WGS84
    x, y, is_shape = np.empty(shapes.size), np.empty(shapes.size), np.empty(shapes.size, bool)

    def read(start: int, stop: int) -> None:
        west, south, east, north = shapely.bounds(shapes[start:stop]).T
        x[start:stop], y[start:stop] = west, south
        is_shape[start:stop] = (west < east) | (south < north)

    in_parallel(read, shapes.size)
    rows = np.flatnonzero(is_shape)
    x[rows] = np.nan
    lon, lat = to_degrees(x, y, crs, geometry.index)
    if rows.size:
        lon[rows], lat[rows] = _centroids(shapes[rows], crs, geometry.index[rows])
    if geometry.crs is None and np.isfinite(lon).any():
        warn("The frame has no CRS, so it was read as degrees. Say so with df.set_crs(4326).")
    return lon, lat


def _centroids(shapes: np.ndarray, crs: CRS, index: Any) -> tuple[Floats, Floats]:
    """Take each centroid on a plane of the shape's own, where there is no antimeridian."""
    vertices, owner = shapely.get_coordinates(shapes, return_index=True)
    points = sphere.unit_vectors(*to_degrees(vertices[:, 0], vertices[:, 1], crs, index[owner]))
    starts = np.searchsorted(owner, np.arange(shapes.size))
    centers = np.add.reduceat(points, starts, axis=1) + 1e-12 * points[:, starts]
    centers /= np.linalg.norm(centers, axis=0)
    flat = shapely.set_coordinates(
        shapely.force_2d(shapes), sphere.to_plane(points, centers, owner)
    )
    middles = shapely.bounds(shapely.centroid(flat))[:, :2]
    return sphere.lon_lat(sphere.from_plane(middles, centers, np.arange(shapes.size)))
