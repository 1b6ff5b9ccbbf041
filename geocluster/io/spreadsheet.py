"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import GeoclusterError, listed, warn
from ..frame.records import restore
from ..frame.text import has_doubtful_points
from .cells import HEADER_SEARCH_ROWS, find_header, table_of, typed, widest_row
from .xlsx_mark import OWN_SHEETS, mark_of


def read_spreadsheet(
    path: Path, sheet: str | int | None, lon: Hashable, lat: Hashable
) -> pd.DataFrame:
    if (mark := mark_of(path)) and sheet is None:
        sheet = "points"
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            rows, header = _choose_sheet(workbook, path, sheet, lon, lat)
    except CalamineError as error:
        raise GeoclusterError(
            f"{path.name} is not a workbook that can be opened ({error}). "
            "Save it again as xlsx or CSV."
        ) from None
    names = [_text(cell) for cell in rows[header]]
    columns = list(zip(*rows[header + 1 :], strict=True)) or [()] * len(names)
    table = table_of(names, [_column(cells) for cells in columns])
    if mark and sheet == "points":
        restore(table, mark.records)
    return table


def choose(names: Sequence[str], sheet: str | int, path: Path) -> str:
    """A sheet or layer by its name, or by its position from 0."""
    if sheet in names:
        return str(sheet)
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise GeoclusterError(f"{path.name} has no sheet={sheet!r}. It has {listed(names)}.")


def warn_of_others(names: Sequence[str], path: Path) -> None:
    if len(names) > 1:
        others = listed(names[1:])
        warn(f"Read only {names[0]!r} of {path.name}, and not {others}. Choose with sheet=.")


def _choose_sheet(
    workbook: CalamineWorkbook, path: Path, sheet: str | int | None, lon: Hashable, lat: Hashable
) -> tuple[list[list[Any]], int]:
    """The rows of the first visible sheet with coordinates, and the position of its header."""
    names = [
        about.name
        for about in workbook.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    ]
    if sheet is not None or names == OWN_SHEETS:
        names = [choose(workbook.sheet_names, "points" if sheet is None else sheet, path)]
    located, others = {}, {}
    for name in names:
        content = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if rows := content.to_python(nrows=HEADER_SEARCH_ROWS):
            head = [[_text(cell) for cell in row] for row in rows]
            if (header := find_header(head, lon, lat)) is None:
                others[name] = content, widest_row(head)
            else:
                located[name] = content, header
    if not located and not others:
        raise GeoclusterError(f"{path.name} is empty.")
    warn_of_others(list(located), path)
    content, header = next(iter((located or others).values()))
    return content.to_python(), header


def _text(cell: Any) -> str:
    """Workbooks keep every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip("\n")


def _column(cells: Sequence[Any]) -> pd.Series:
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds and kinds <= {datetime.date, datetime.datetime}:
        return pd.to_datetime(pd.Series([cell or None for cell in cells]))
    texts = [text if (text := _text(cell)).strip() else None for cell in cells]
    if str in kinds:  # Only a cell of text can have a point for thousands.
        words = pd.Series([cell for cell in cells if cell and isinstance(cell, str)])
        if has_doubtful_points(words):
            return pd.Series(texts)
    return typed(pa.chunked_array([texts], pa.string()))
