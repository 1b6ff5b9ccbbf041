"""Finds where a plain table keeps its coordinates."""

import re
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

import pandas as pd
import shapely

from ..errors import GeoclusterError, listed
from .text import PAIR, WKT, is_blank

SAMPLE_ROWS = 200

_LONGITUDE = "longitude|longitud|longitudine|long|lon|lng|längengrad|经度|經度|経度|경도|долгота"
_LATITUDE = "latitude|latitud|latitudine|lat|breitengrad|纬度|緯度|위도|широта"
_NAME_RANKS = [  # The best kind of name that a table has is the only kind considered.
    (rf"(?<![a-z])(?:{_LONGITUDE})(?![a-z])", rf"(?<![a-z])(?:{_LATITUDE})(?![a-z])"),
    ("longitude|(?:long|lon|lng)$", "latitude|lat$"),
]
_PLANAR_RANKS = [
    ("^(?:x|easting)$", "^(?:y|northing)$"),
    (
        r"(?<![a-z])(?:x|easting)(?![a-z])|^x(?=coord)",
        r"(?<![a-z])(?:y|northing)(?![a-z])|^y(?=coord)",
    ),
]


class Source(NamedTuple):
    kind: Literal["degrees", "planar", "shapes", "wkt", "pair"]
    columns: tuple[Hashable, ...]
    """Longitude and latitude, or the one column that holds both."""


def find_source(table: pd.DataFrame, lon: Hashable = None, lat: Hashable = None) -> Source:
    """The one place that holds coordinates, or an error that lists the columns."""
    if lon is not None or lat is not None:
        if lon is None or lat is None:
            raise GeoclusterError(f"Give both lon= and lat=, not lon={lon!r} and lat={lat!r}.")
        return Source("degrees", (existing(table, lon, "lon"), existing(table, lat, "lat")))
    sources = candidate_sources(table)
    if len(sources) == 1:
        return Source(sources[0].kind, tuple(existing(table, c, "lon") for c in sources[0].columns))
    choices = " or ".join(f"({listed(source.columns)})" for source in sources)
    problem = f"The coordinates could be {choices}" if sources else "Found no coordinates"
    raise GeoclusterError(
        f"{problem}. The columns are {listed(table.columns)}. Name two with lon= and lat=."
    )


def existing(table: pd.DataFrame, name: Hashable, parameter: str) -> Hashable:
    """Check that exactly one column has this name."""
    count = sum(column == name for column in table.columns) if isinstance(name, Hashable) else 0
    if count != 1:
        problem = f"names {count} columns" if count else "is not a column"
        raise GeoclusterError(
            f"{parameter}={name!r} {problem}. The columns are {listed(table.columns)}."
        )
    return name


def candidate_sources(table: pd.DataFrame) -> list[Source]:
    """The equally good candidates of the best kind that the table has."""
    return (
        named_sources(table.columns, planar=False)
        or _sources_by_content(table)
        or named_sources(table.columns, planar=True)
    )


def named_sources(columns: Iterable[Hashable], planar: bool) -> list[Source]:
    """Pairs of names that differ only in the axis, such as `pickup_lng, pickup_lat`."""
    names = [(column, _words(column)) for column in columns]
    # Fitted centres are not where the rows are.
    results = {
        words.removesuffix(" distance m") for _, words in names if words.endswith(" distance m")
    }
    centers = {f"{prefix} center {axis}" for prefix in results for axis in ("lon", "lat")}
    for patterns in _PLANAR_RANKS if planar else _NAME_RANKS:
        lons, lats = (
            [(c, re.sub(p, "*", w)) for c, w in names if re.search(p, w) and w not in centers]
            for p in patterns
        )
        pairs = [(x, y) for x, x_rest in lons for y, y_rest in lats if x_rest == y_rest]
        if not pairs and len(lons) == len(lats) == 1 and patterns is _NAME_RANKS[0]:
            pairs = [(lons[0][0], lats[0][0])]
        if pairs := [(x, y) for x, y in pairs if x != y]:
            return [Source("planar" if planar else "degrees", pair) for pair in pairs]
    return []


def is_longitude_first(column: Hashable) -> bool:
    """Whether the name of a column of pairs, such as `lng_lat`, reverses the usual order."""
    return bool(re.search(rf"(?:{_LONGITUDE})\W*(?:{_LATITUDE})|经纬度|經緯度", _words(column)))


def _words(name: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    without_unit = re.sub(r"\(°?[nsew]?\)|°[nsew]?$", "", spaced.lower())
    return " ".join(re.findall(r"[^\W_]+", without_unit))


def _sources_by_content(table: pd.DataFrame) -> list[Source]:
    found: dict[str, list[Source]] = {"shapes": [], "wkt": [], "pair": []}
    for name, column in table.items():
        if column.dtype.kind != "O":
            continue
        sample = column.dropna().head(SAMPLE_ROWS)
        if len(sample) and isinstance(sample.iloc[0], shapely.Geometry):
            found["shapes"].append(Source("shapes", (name,)))
            continue
        texts = sample[~is_blank(sample)].astype(str).tolist()
        for source, pattern in (Source("wkt", (name,)), WKT), (Source("pair", (name,)), PAIR):
            if sum(bool(pattern.match(text)) for text in texts) > len(texts) / 2:
                found[source.kind].append(source)
    return found["shapes"] or found["wkt"] or found["pair"]
