"""Coordinates as people type them: `31,2`, `31.2°N`, `31°14′24″N`, `(31.2, 121.5)`, WKT."""

import re
import unicodedata
from typing import Any, Literal, TypeAlias

import lat_lon_parser
import numpy as np
import pandas as pd
import shapely

from ..core.runtime.arrays import Floats
from ..errors import GeoclusterError, first_offenders, warn

Axis: TypeAlias = Literal["lon", "lat"]

WKT = re.compile(
    r"\s*(?:SRID=\d+;)?(?:MULTI)?(?:POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\s*[ZM]*\s*(?:\(|EMPTY)",
    re.IGNORECASE,
)
PAIR = re.compile(
    r"^\s*[(\[]?\s*([-+−NS ]*\d+[.°][^,;]*?)\s*[,;]\s*([-+−EW ]*\d[^,;]*?)\s*[)\]]?\s*$",
    re.IGNORECASE,
)

COULD_BE_THOUSANDS = r"^-?(0|[1-9][0-9]{0,2}(\.[0-9]{3})*)$"
"""If all of a column of text is like this, its 1.500 may be one and a half, or fifteen hundred."""

_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "<na>"}
_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NUMBER = r"\d+(?:\.\d+)?"
_MARK = r"(?:\s*(?:[°o˚:'′’\"”度分秒]|deg){1,2}\s*)"
# The parser takes the digits out of any text, so it is given only what has an angle's shape.
_ANGLE = rf"{_NUMBER}(?:(?:{_MARK}|\s+){_NUMBER}){{0,2}}{_MARK}?"
_SHAPES = {
    axis: re.compile(rf"[-+]?\s*{_ANGLE}|[{sides}]\s*{_ANGLE}|{_ANGLE}\s*[{sides}]", re.IGNORECASE)
    for axis, sides in (("lon", "EW"), ("lat", "NS"))
}


def is_blank(column: pd.Series) -> np.ndarray:
    """Empty cells, and the usual ways of writing that there is no value."""
    words = column.astype("string").str.strip().str.lower()
    return np.asarray(column.isna() | words.isin(_BLANKS), bool)


def has_doubtful_points(texts: pd.Series) -> bool:
    is_dotted = texts.str.contains(".", regex=False).any()
    return bool(is_dotted and texts.str.strip().str.match(COULD_BE_THOUSANDS).all())


def parse_numbers(column: pd.Series, axis: Axis) -> Floats:
    """The column as floats, with NaN for whatever is not a coordinate."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    text = column.astype("string").str.replace(",", ".", regex=False)
    numbers = np.full(len(column), np.nan)
    plain = text.str.fullmatch(_PLAIN).to_numpy(bool, na_value=False)
    numbers[plain] = text[plain].astype("Float64").to_numpy(np.float64)
    codes, spellings = pd.factorize(text[~plain].fillna(""))
    numbers[~plain] = np.array([_parse_angle(spelling, axis) for spelling in spellings])[codes]
    return numbers


def parse_wkt(column: pd.Series) -> np.ndarray:
    text = column.astype("string").str.replace(r"(?i)^\s*SRID=\d+;", "", regex=True)
    return shapely.from_wkt(text.to_numpy(object, na_value=None), on_invalid="ignore")


def report_unreadable(*columns: tuple[pd.Series, Any]) -> None:
    """Given columns and which of their cells gave no value: warn once, or refuse a column."""
    examples, lost = [], np.zeros(len(columns[0][0]), bool)
    for column, failed in columns:
        unreadable = np.array(failed)
        if unreadable.any():
            unreadable[failed] = ~is_blank(column[failed])
        if not unreadable.any():
            continue
        lost |= unreadable
        examples.append(
            f"{column.name!r} ({first_offenders(column.array, unreadable, column.index)})"
        )
        if unreadable.sum() > (~failed).sum():
            raise GeoclusterError(
                f"Most values are not coordinates in column {examples[-1]}. "
                "Name the right columns with lon= and lat=."
            )
    if examples:
        warn(
            f"{lost.sum():,} of {lost.size:,} rows have an unreadable coordinate and so no "
            f"location: see {' and '.join(examples)}."
        )


def _parse_angle(spelling: str, axis: Axis) -> float:
    text = unicodedata.normalize("NFKC", spelling.replace("˚", "°"))
    text = text.replace("−", "-").replace("–", "-").strip().lstrip("'")
    try:
        return float(lat_lon_parser.parse(text)) if _SHAPES[axis].fullmatch(text) else np.nan
    except ValueError:
        return np.nan
