"""Where the rows are, whatever holds them: a GeoDataFrame, a plain table or an array."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from ..core.globe import sphere
from ..core.runtime.arrays import Floats, Points, count_true
from ..errors import GeoclusterError
from .crs import WGS84, checked_degrees, to_degrees
from .finder import Source, find_source, is_longitude_first
from .geometry import geometry_degrees
from .text import PAIR, parse_numbers, parse_wkt, report_unreadable


class Places(NamedTuple):
    """Checked degrees for every row; NaN where it has no location."""

    lon: Floats
    lat: Floats
    geometry: Any = None
    """The input's own geometry array, if it has one."""

    @property
    def located(self) -> np.ndarray:
        return ~np.isnan(self.lon)

    def count_at_zero(self) -> int:
        return count_true(self.lat[self.lon == 0] == 0)

    def points(self, rows: Any = slice(None)) -> Points:
        return sphere.unit_vectors(self.lon[rows], self.lat[rows])


def locate(data: Any, lon: Hashable = None, lat: Hashable = None) -> Places:
    if isinstance(data, gpd.GeoSeries):
        return Places(*geometry_degrees(data), data.array)
    if not isinstance(data, pd.DataFrame):
        return _locate_array(data)
    if lon is None and lat is None and has_geometry(data):
        return locate(data.geometry)
    return locate_table(data, find_source(data, lon, lat))


def locate_table(table: pd.DataFrame, source: Source, crs: CRS | None = None) -> Places:
    """Read the coordinates of a plain table. Without a `crs` they must be degrees."""
    first = table[source.columns[0]]
    if source.kind in ("shapes", "wkt"):
        shapes = parse_wkt(first) if source.kind == "wkt" else first
        geometry = gpd.GeoSeries(shapes, index=table.index)
        report_unreadable((first, geometry.isna().to_numpy()))
        return locate(geometry if geometry.crs else geometry.set_crs(crs or WGS84))
    names = None
    if source.kind == "pair":
        parts = first.astype("string").str.extract(PAIR)
        east = 0 if is_longitude_first(first.name) else 1
        x, y = parse_numbers(parts[east], "lon"), parse_numbers(parts[1 - east], "lat")
        report_unreadable((first, np.isnan(x + y)))
    else:
        second = table[source.columns[1]]
        x, y = parse_numbers(first, "lon"), parse_numbers(second, "lat")
        report_unreadable((first, np.isnan(x)), (second, np.isnan(y)))
        names = first.name, second.name
    if crs is None or crs == WGS84:
        return Places(*checked_degrees(x, y, table.index, names))
    return Places(*to_degrees(x, y, crs, table.index), point_geometry(x, y, crs))


def has_geometry(frame: pd.DataFrame) -> bool:
    return isinstance(frame, gpd.GeoDataFrame) and frame.active_geometry_name in frame.columns


def crs_of(frame: pd.DataFrame) -> CRS | None:
    return frame.crs if has_geometry(frame) else WGS84


def point_geometry(x: Floats, y: Floats, crs: CRS | None = WGS84) -> Any:
    """A geometry array of points, with None where a coordinate is missing."""
    points = shapely.points(x, y)
    points[~np.isfinite(x + y)] = None
    return gpd.array.GeometryArray(points, crs=crs)


def with_geometry(frame: pd.DataFrame, places: Places) -> gpd.GeoDataFrame:
    """The frame as a GeoDataFrame, without changing it. Every column keeps its values."""
    if has_geometry(frame):
        return frame
    copy = frame.copy(deep=False)
    geometry = places.geometry
    if geometry is None:
        geometry = point_geometry(places.lon, places.lat)
    name = "geometry"
    while name in frame.columns and not _holds_shapes(frame[name]):
        name += "_"
    copy[name] = geometry
    result = gpd.GeoDataFrame(copy, geometry=name, copy=False)
    result.attrs = copy.attrs
    return result


def _holds_shapes(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and bool(shapely.is_geometry(column.to_numpy(object)).any())


def _locate_array(data: Any) -> Places:
    try:
        degrees = np.asarray(data, np.float64)
    except (TypeError, ValueError):
        degrees = np.empty(0)
    if degrees.ndim != 2 or degrees.shape[1] != 2:
        raise GeoclusterError(
            "Expected a GeoDataFrame, a table with coordinate columns, or an (n, 2) array of "
            f"longitude and latitude, not {type(data).__name__} of shape {degrees.shape}."
        )
    lon, lat = checked_degrees(degrees[:, 0].copy(), degrees[:, 1].copy(), range(len(degrees)))
    return Places(lon, lat)
