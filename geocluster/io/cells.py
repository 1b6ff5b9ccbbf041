"""From a grid of text to a table: finding the header, and typing each column without harm."""

import re
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..frame.finder import candidate_sources, named_sources
from ..frame.text import COULD_BE_THOUSANDS

HEADER_SEARCH_ROWS = 60

_MISSING = pa.array(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "-"])
_TRUE, _FALSE = pa.array(["True", "TRUE", "true"]), pa.array(["False", "FALSE", "false"])
# A leading zero or plus, or more digits than a number holds, marks a code and not a quantity.
_WHOLE = r"^-?(0|[1-9][0-9]{0,17})$"
_DECIMAL = r"^-?((0|[1-9][0-9]{0,14})(\.[0-9]+)?|\.[0-9]+|[0-9](\.[0-9]+[eE][-+]?|[eE][-+])[0-9]+)$"
_SPACES = " \u00a0\u202f"


def find_header(rows: Sequence[Sequence[str]], lon: Hashable, lat: Hashable) -> int | None:
    """The row that names coordinates, or else the one above those that hold some."""
    naming = [number for number, row in enumerate(rows) if _names_coordinates(row, lon, lat)]
    if naming:  # A title may speak of longitude too, but is not as wide as the table.
        return max(naming, key=lambda number: (_width(rows[number]), -number))
    if lon is None and lat is None and rows:
        widest = widest_row(rows)
        below = pd.DataFrame(dict(enumerate(zip_longest(*rows[widest + 1 :]))), dtype=object)
        if candidate_sources(below):
            return widest
    return None


def _names_coordinates(row: Sequence[str], lon: Hashable, lat: Hashable) -> bool:
    names = [cell.strip() for cell in row]
    if lon is not None or lat is not None:
        return lon in names or lat in names
    is_data = any(re.fullmatch(r"-?\d+[.,]\d{3,}", name) for name in names)
    return not is_data and bool(coordinate_names(names))


def coordinate_names(names: Sequence[str]) -> set[Hashable]:
    """The names that would be taken for coordinates."""
    pairs = named_sources(names, planar=False) or named_sources(names, planar=True)
    return {name for pair in pairs for name in pair.columns}


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def widest_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that is nearly as full as any, which a title is not."""
    widths = [_width(row) for row in rows]
    return next(number for number, width in enumerate(widths) if 3 * width >= 2 * max(widths))


def typed(column: pa.ChunkedArray, decimal_comma: bool = False) -> Any:
    """Numbers or booleans if that is what all the text is, and otherwise the text."""
    sample = _parsed(column[:200], decimal_comma)
    parsed = _parsed(column, decimal_comma) if sample is not None else None
    if parsed is None or parsed.null_count == len(parsed):
        return column.to_pandas()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return parsed.to_pandas(types_mapper=nullable.get if parsed.null_count else None)


def _parsed(column: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray | None:
    text = pc.ascii_trim_whitespace(column)
    if pc.any(missing := pc.is_in(text, _MISSING)).as_py():
        text = pc.if_else(missing, None, text)
    if _all_match(text, _WHOLE):
        return text.cast(pa.int64())
    if not decimal_comma and _all_match(text, _DECIMAL):
        return text.cast(pa.float64())
    if (numbers := _with_local_marks(text, decimal_comma)) is not None:
        return numbers
    if pc.all(pc.is_in(text.drop_null(), pa.concat_arrays([_TRUE, _FALSE]))).as_py():
        return pc.if_else(text.is_valid(), pc.is_in(text, _TRUE), None)
    return None


def _with_local_marks(text: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray | None:
    """Numbers that are written with a decimal comma, or with marks between thousands."""
    if decimal_comma and _all_match(text, COULD_BE_THOUSANDS):
        return None
    marks, point = (f"[.{_SPACES}]", ",") if decimal_comma else (f"[,{_SPACES}]", ".")
    if _is_grouped(text, marks, point):
        text = pc.replace_substring_regex(text, marks, "")
        if _all_match(text, _WHOLE):
            return text.cast(pa.int64())
    elif not decimal_comma:
        return None
    text = pc.replace_substring(text, ",", ".")
    return text.cast(pa.float64()) if _all_match(text, _DECIMAL) else None


def _is_grouped(text: pa.ChunkedArray, marks: str, point: str) -> bool:
    """Like 1,200.5 or 1 200,5. With spaces alone, they could be telephone numbers."""
    pattern = f"^-?(0|[1-9][0-9]{{0,2}}({marks}[0-9]{{3}})*)([{point}][0-9]+)?$"
    return _all_match(text, pattern) and _any_match(text, marks) and _any_match(text, "[,.]")


def _any_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _all_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return all(
        pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py()
        for part in (text[:200], text)
    )


def table_of(names: Sequence[str], columns: Sequence[pd.Series]) -> pd.DataFrame:
    """Name the columns, leaving out empty rows, and columns with neither a name nor a value."""
    kept = [i for i, name in enumerate(names) if name.strip() or columns[i].notna().any()]
    table = pd.DataFrame({i: columns[i] for i in kept}, copy=False)
    table.columns = [names[i].strip() or f"column_{i + 1}" for i in kept]
    if all(column.hasnans for column in columns):
        table = table.dropna(how="all").reset_index(drop=True)
    return table
