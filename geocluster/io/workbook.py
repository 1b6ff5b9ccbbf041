"""A study as an Excel workbook."""

import datetime
import math
import os
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from .. import __version__
from ..analysis.clusters import Clusters
from ..analysis.summary import Aggregates, summary
from ..core.runtime.threads import stage
from ..errors import GeoclusterError
from ..frame.labels import Labelled
from .atomic import replacing
from .spreadsheet import OWN_SHEETS
from .tables import flat_table

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767

_ROWS_PER_BATCH = 5000
_SUMMARY_FORMATS = {"share": "0.0%", "lon": "0.00000", "lat": "0.00000", "mean_probability": "0.00"}
_SUMMARY_FORMATS |= dict.fromkeys(["n", "radius_m", "radius_p90_m", "mean_distance_m"], "#,##0")
_SUMMARY_FORMATS |= dict.fromkeys(["area_km2", "density_per_km2"], "#,##0.00#")


def check_fits(frame: pd.DataFrame) -> None:
    for count, limit, unit in (
        (len(frame), MAX_ROWS, "rows"),
        (frame.shape[1], MAX_COLUMNS - 16, "columns"),
    ):
        if count > limit:
            raise GeoclusterError(
                f"A sheet holds {limit:,} {unit}, but there are {count:,}. "
                "Write Parquet, GeoPackage or CSV, or write summary() alone."
            )


def write_workbook(
    clusters: Clusters, path: str | os.PathLike[str], name: Hashable, agg: Aggregates | None
) -> None:
    labelled = clusters.labelled
    with replacing(path) as draft:
        figures = pd.DataFrame(summary(clusters, name, agg).drop(columns="geometry"))
        tables = [
            figures.reset_index(allow_duplicates=True),
            flat_table(labelled.frame, labelled.places),
            _parameter_table(labelled),
        ]
        options = {"constant_memory": True, "tmpdir": draft.parent, "use_zip64": True}
        workbook = xlsxwriter.Workbook(draft, options)
        for title, table in zip(OWN_SHEETS, tables, strict=True):
            _write_sheet(workbook, title, table, _SUMMARY_FORMATS if table is tables[0] else {})
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _parameter_table(labelled: Labelled) -> pd.DataFrame:
    run = labelled.run
    facts = {"algorithm": run.pop("algorithm", "not recorded"), **run.pop("parameters", {}), **run}
    facts |= {"labels": labelled.column, "rows": len(labelled.frame), "geocluster": __version__}
    return pd.DataFrame(facts.items(), columns=["parameter", "value"], dtype=object)


def _write_sheet(workbook: Any, title: str, table: pd.DataFrame, formats: dict[Any, str]) -> None:
    sheet = workbook.add_worksheet(title)
    heading = workbook.add_format({"bold": True, "bottom": 1, "bg_color": "#eef1f4"})
    dates = (
        workbook.add_format({"num_format": "yyyy-mm-dd"}),
        workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    )
    for position, (name, column) in enumerate(table.items()):
        longest = max((len(str(value)) for value in column.head(200).dropna()), default=0)
        width = max(len(str(name)) + 2, min(longest, 12 if column.dtype.kind == "f" else 50), 6) + 2
        style = workbook.add_format({"num_format": formats[name]}) if name in formats else None
        sheet.set_column(position, position, min(width, 60), style)
        _write_text(sheet, 0, position, str(name), heading)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for first in range(0, len(table), _ROWS_PER_BATCH):
        stage("Writing the workbook")
        batch = table.iloc[first : first + _ROWS_PER_BATCH]
        columns = [_python_values(column) for _, column in batch.items()]
        for row, values in enumerate(zip(*columns, strict=True), first + 1):
            for position, value in enumerate(values):
                if value is not None:
                    _write_cell(sheet, row, position, value, dates)


def _python_values(column: pd.Series) -> Any:
    """With None for whatever is missing."""
    if column.dtype.kind in "mM":
        return column.astype(object).where(column.notna(), None)
    return column.to_numpy(object, na_value=None)


def _write_cell(sheet: Any, row: int, column: int, value: Any, dates: tuple[Any, Any]) -> None:
    if isinstance(value, float) and math.isfinite(value):
        sheet.write_number(row, column, value)
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, column, bool(value))
    elif isinstance(value, int | Real | Decimal) and abs(float(value)) < 1e15:
        sheet.write_number(row, column, value)  # Excel would keep only 15 digits of a longer one.
    elif _is_excel_date(value):
        has_time = isinstance(value, datetime.datetime) and value.time() != datetime.time()
        sheet.write_datetime(row, column, value, dates[has_time])
    else:
        _write_text(sheet, row, column, str(value))


def _is_excel_date(value: Any) -> bool:
    is_naive = not getattr(value, "tzinfo", None)
    return isinstance(value, datetime.date) and value.year >= 1900 and is_naive


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if len(text) > MAX_CHARACTERS:
        raise GeoclusterError(
            f"A cell holds {MAX_CHARACTERS:,} characters, but row {row:,} of column {column + 1} "
            f"has {len(text):,}. Drop that column, or write GeoPackage."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
