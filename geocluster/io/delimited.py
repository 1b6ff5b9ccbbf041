"""CSV and TSV, as people and spreadsheets save them."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import GeoclusterError, shown
from .cells import HEADER_SEARCH_ROWS, coordinate_names, find_header, table_of, typed, widest_row
from .limits import MAX_BYTES, check_size

_DELIMITERS = ",;\t|"
_DEGREES = re.compile(r"\d[.,]\d")


def read_delimited(path: Path, encoding: str, lon: Hashable, lat: Hashable) -> pd.DataFrame:
    text = _read_text(path, encoding)
    delimiter, names, offset, n_lines = _layout(text, lon, lat)
    cells = _split(text[offset:], delimiter, len(names), n_lines)
    if '"' in text:
        _check_quotes_close(cells, delimiter)
    names = [name.strip() for name in names]
    coordinates = coordinate_names(names) if lon is None else {lon, lat}
    is_coordinate = [name in coordinates for name in names]
    decimal_comma = delimiter == ";"
    if any(is_coordinate):
        sample = cells.select([i for i, chosen in enumerate(is_coordinate) if chosen])[:1000]
        decimal_comma = _count(sample, ",") > _count(sample, ".")

    def convert(column: pa.ChunkedArray, coordinate: bool) -> pd.Series:
        if not coordinate:
            return typed(column, decimal_comma)
        try:
            return column.cast(pa.float64()).to_pandas()
        except pa.ArrowInvalid:  # Not plain numbers: the finder reads the other spellings.
            return column.to_pandas()

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return table_of(names, list(pool.map(convert, cells.columns, is_coordinate)))


def _read_text(path: Path, encoding: str) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = b"".join(islice(iter(lambda: file.read(1 << 26), b""), 1 + (MAX_BYTES >> 26)))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise GeoclusterError(f"{path.name} is not a whole gzip file: {error}.") from None
    check_size(path, len(data))
    advice = 'Give encoding= as the file was saved, such as "gbk", "cp1252" or "utf-16".'
    try:
        text = data.decode(encoding)
    except LookupError:
        raise GeoclusterError(f"There is no encoding={encoding!r}. {advice}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise GeoclusterError(
            f"{path.name} is not {encoding} text (see line {line:,}). {advice}"
        ) from None
    if "\0" in text[:1000]:
        raise GeoclusterError(f"{path.name} is not {encoding} text (it has null bytes). {advice}")
    if not (text := text.lstrip("\ufeff").removesuffix("\x1a")) or text.isspace():
        raise GeoclusterError(f"{path.name} is empty.")
    return text


def _records(text: str, delimiter: str) -> Iterator[tuple[list[str], int, int]]:
    """Each row, with the number of characters and of lines read so far."""
    stream = io.StringIO(text, newline="")
    reader = csv.reader(iter(stream.readline, ""), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        yield row, stream.tell(), reader.line_num


def _layout(text: str, lon: Hashable, lat: Hashable) -> tuple[str, list[str], int, int]:
    """The delimiter, the column names, and the characters and lines before the first row."""
    options, head = [], text[: csv.field_size_limit()]
    for delimiter in _DELIMITERS:
        records = list(islice(_records(head, delimiter), HEADER_SEARCH_ROWS))
        rows = [row for row, _, _ in records]
        found = find_header(rows, lon, lat)
        header = widest_row(rows) if found is None else found
        below = [row for row in rows[header + 1 :] if row]
        even = sum(len(row) == len(rows[header]) for row in below) >= len(below) / 2
        merit = found is not None, even, len(rows[header])
        options.append((merit, (delimiter, *records[header])))
    return max(options, key=lambda option: option[0])[1]


def _split(body: str, delimiter: str, width: int, n_lines_before: int) -> pa.Table:
    """The cells as text, with None for empty ones."""
    names = [str(i) for i in range(width)]
    quoted = '"' in body
    padded = body[:9999].partition("\n")[0].count(f"{delimiter} ") >= max(width - 1, 1)
    if not padded and not (quoted and f'{delimiter} "' in body):
        try:
            return pyarrow.csv.read_csv(
                pa.py_buffer(body.encode()),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            pass
    return _split_loosely(body, delimiter, width, n_lines_before)


def _split_loosely(body: str, delimiter: str, width: int, n_lines_before: int) -> pa.Table:
    """For what Arrow does not take: rows of uneven length, and spaces after delimiters."""
    rows, line = [], 0
    try:
        for row, _, line in _records(body, delimiter):
            if any(extra.strip() for extra in row[width:]):
                raise GeoclusterError(
                    f"Line {n_lines_before + line:,} has {len(row)} cells, but the header has "
                    f"{width}: {shown(delimiter.join(row))}. "
                    f"Put quotes around cells that hold {delimiter!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error:
        raise GeoclusterError(
            f"A quote that opens after line {n_lines_before + line:,} never closes."
        ) from None
    columns = zip(*rows, strict=True) if rows else [()] * width
    cells = ([cell if cell.strip() else None for cell in column] for column in columns)
    return pa.table({str(i): pa.array(column, pa.string()) for i, column in enumerate(cells)})


def _count(cells: pa.Table, character: str) -> int:
    """The cells that hold a character."""
    return sum(
        pc.sum(pc.match_substring(column, character)).as_py() or 0 for column in cells.columns
    )


def _check_quotes_close(cells: pa.Table, delimiter: str) -> None:
    """A stray quote would silently swallow the rows below it into one cell."""
    for column in cells.columns:
        for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
            for line in cell.splitlines()[1:]:
                is_whole_row = line.count(delimiter) >= cells.num_columns - 1
                if is_whole_row and len(_DEGREES.findall(line)) >= 2:
                    raise GeoclusterError(
                        f"The quote before {shown(cell.splitlines()[0])} is not closed on its "
                        "line, and would swallow the rows below. Close it or remove it."
                    )
