"""From any coordinate reference system on Earth to checked Greenwich degrees."""

import functools
from typing import Any

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from ..core.runtime.arrays import Floats
from ..errors import GeoclusterError, first_offenders

WGS84 = CRS.from_epsg(4326)

_ROUNDING_DEG = 1e-9
_DECLARE = "If they are projected, say how, as in df.set_crs(32633, allow_override=True) or crs=."


def to_degrees(x: Floats, y: Floats, crs: CRS, index: Any) -> tuple[Floats, Floats]:
    """Longitude and latitude. `index` names the rows in messages."""
    if crs == WGS84:
        return checked_degrees(x, y, index)
    transformer = _transformer(crs.to_wkt())
    located = np.isfinite(x) & np.isfinite(y)
    lon, lat = transformer.transform(x, y)
    wrong = located & ~((np.abs(lon) <= 540) & (np.abs(lat) <= 90 + _ROUNDING_DEG))
    if crs.is_geographic:
        degrees_per_unit = np.degrees(crs.axis_info[0].unit_conversion_factor)
        checked_degrees(x * degrees_per_unit, y * degrees_per_unit, index)
    elif located.any() and not wrong.any():
        # PROJ turns nonsense into plausible degrees, but then cannot turn it back.
        rows = np.flatnonzero(located)
        extremes = rows[[x[rows].argmin(), x[rows].argmax(), y[rows].argmin(), y[rows].argmax()]]
        back = transformer.transform(lon[extremes], lat[extremes], direction="INVERSE")
        wrong[extremes] = ~(np.hypot(back[0] - x[extremes], back[1] - y[extremes]) < 1000)
    if wrong.any():
        raise GeoclusterError(
            f"Some coordinates lie outside {crs.name} ({first_offenders(x, wrong, index)}). "
            "Check the frame's CRS, and correct it with df.set_crs(..., allow_override=True)."
        )
    lon = np.where(lon < -180, lon + 360, np.where(lon > 360, lon - 360, lon))
    return checked_degrees(lon, lat, index)


def from_degrees(lon: Floats, lat: Floats, crs: CRS | None) -> tuple[Floats, Floats]:
    if crs is None or crs == WGS84:
        return lon, lat
    return _transformer(crs.to_wkt()).transform(lon, lat, direction="INVERSE")


def checked_degrees(
    lon: Floats, lat: Floats, index: Any, names: tuple[Any, Any] | None = None
) -> tuple[Floats, Floats]:
    """Refuse impossible degrees. A row that lacks a finite coordinate gets NaN for both."""
    if lon.size == 0 or (
        -180 <= lon.min() <= lon.max() <= 360 and -90 <= lat.min() <= lat.max() <= 90
    ):
        return lon, lat
    located = np.isfinite(lon) & np.isfinite(lat)
    lon, lat = np.where(located, lon, np.nan), np.where(located, lat, np.nan)
    if (wrong := np.abs(lat) > 90 + _ROUNDING_DEG).any():
        cure = "Correct or drop those rows." if wrong.sum() < located.sum() / 2 else _DECLARE
        if np.abs(lon[wrong]).max() <= 90 and np.abs(lat[wrong]).max() <= 360:
            swap = f'lon="{names[1]}", lat="{names[0]}"' if names else "longitude (x) first"
            cure = f"Longitude and latitude look swapped: try {swap}."
            if np.nanmax(np.abs(lon)) > 90:  # Swapping all the rows would be no better.
                cure = "Longitude and latitude may be swapped in those rows. Correct or drop them."
        raise _out_of_range("Latitude must be within [-90, 90]", lat, wrong, index, cure)
    if (wrong := np.abs(lon - 90) > 270 + _ROUNDING_DEG).any():
        raise _out_of_range("Longitude must be within [-180, 360]", lon, wrong, index, _DECLARE)
    return lon, lat.clip(-90, 90)


def _out_of_range(rule: str, values: Floats, wrong: Any, index: Any, cure: str) -> GeoclusterError:
    evidence = f"{wrong.sum():,} of {wrong.size:,} values are not"
    return GeoclusterError(
        f"{rule}, but {evidence} ({first_offenders(values, wrong, index)}). {cure}"
    )


@functools.lru_cache(maxsize=16)
def _transformer(wkt: str) -> Transformer:
    crs = CRS.from_wkt(wkt)
    kind = None
    if crs.is_geocentric:
        kind = "is geocentric, so x and y do not fix a place"
    elif crs.ellipsoid is None or not (crs.is_geographic or crs.is_projected):
        kind = "is a local grid with no place on the globe"
    elif abs(crs.ellipsoid.semi_major_metre / 6_378_137 - 1) > 0.005:
        kind = "is not on Earth"
    else:
        try:
            return Transformer.from_crs(crs, WGS84, always_xy=True, force_over=crs.is_projected)
        except ProjError:
            kind = "cannot be converted to longitude and latitude"
    raise GeoclusterError(
        f"The CRS {crs.name!r} {kind}. "
        "Use a geographic or projected CRS of Earth, such as EPSG:4326."
    )
