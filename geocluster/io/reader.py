"""`geocluster.read`: any file of places, as a GeoDataFrame."""

import os
import zipfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError

from ..errors import GeoclusterError, warn
from ..frame.finder import find_source
from ..frame.places import has_geometry, locate_table, with_geometry
from ..frame.records import restore
from ..frame.text import Axis, is_blank, parse_numbers
from .delimited import read_delimited
from .geopackage import records_in
from .limits import MAX_BYTES, check_size
from .parquet import read_parquet
from .spreadsheet import choose, read_spreadsheet, warn_of_others

_DEFAULT_ENCODING = "utf-8-sig"


def read(
    path: str | os.PathLike[str],
    lon: str | None = None,
    lat: str | None = None,
    crs: Any = None,
    sheet: str | int | None = None,
    encoding: str = _DEFAULT_ENCODING,
) -> gpd.GeoDataFrame:
    """Read a table or a GIS file of places.

    Takes CSV and TSV (also gzipped), xlsx, xls, ods, Parquet, GeoParquet, and what GDAL reads:
    GeoJSON, GeoPackage, a zipped shapefile, GPX, KML. A row with no usable coordinates is kept,
    with no geometry.

    Parameters
    ----------
    lon, lat
        The coordinate columns, if they cannot be found by name or content.
    crs
        The coordinate reference system of a table that is not in degrees. It overrides a file's.
    sheet
        The name or position of a workbook's sheet, or of a GIS file's layer.
    encoding
        How the text was saved, such as "gbk", "cp1252" or "utf-16". It is never guessed.
    """
    file, declared = Path(path).expanduser(), _parse_crs(crs)
    _check_readable(file)
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv", ".txt", ".tab"):
        table = read_delimited(file, encoding, lon, lat)
    elif suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        table = read_spreadsheet(file, sheet, lon, lat)
    elif suffix in (".parquet", ".geoparquet", ".pq"):
        table = read_parquet(file)
    else:
        table = _read_gis(file, sheet, encoding)
    if has_geometry(table) and lon is None and lat is None:
        if len(table) and table.geometry.isna().all():
            warn(
                f"No row of {file.name} has a geometry that can be read. In GeoJSON, coordinates "
                "must be numbers, not text. If columns hold them, name those with lon= and lat=."
            )
        return table if declared is None else table.set_crs(declared, allow_override=True)
    plain = pd.DataFrame(table)
    plain.attrs = table.attrs
    return _located(plain, lon, lat, declared)


def _parse_crs(crs: Any) -> CRS | None:
    try:
        return None if crs is None else CRS.from_user_input(crs)
    except CRSError:
        raise GeoclusterError(
            f'crs={crs!r} is not a known CRS. Give a code such as "EPSG:27700".'
        ) from None


def _check_readable(path: Path) -> None:
    if not path.exists():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    size = sum(part.stat().st_size for part in (path.rglob("*") if path.is_dir() else [path]))
    if size <= MAX_BYTES and zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile as error:
            raise GeoclusterError(f"{path.name} is damaged: {error}.") from None
    check_size(path, size)


def _read_gis(path: Path, sheet: str | int | None, encoding: str) -> pd.DataFrame:
    options = {} if encoding == _DEFAULT_ENCODING else {"encoding": encoding}
    try:
        names = _layers(path, sheet)
        layers = [pyogrio.read_dataframe(path, name, **options) for name in names]
        frame = pd.concat(layers, ignore_index=True)
        if records := records_in(pyogrio.read_info(path, names[0])):
            restore(frame, records)
        return frame
    except UnicodeError:
        raise GeoclusterError(
            f'The text in {path.name} is not {encoding}. Give encoding=, such as "gbk" or "cp1252".'
        ) from None
    except (DataSourceError, DataLayerError) as error:
        raise GeoclusterError(
            f"Cannot read {path.name} as a GIS file ({str(error).partition(';')[0]}). "
            "A table needs a name that ends in .csv, .tsv, .xlsx, .xls, .ods or .parquet."
        ) from None


def _layers(path: Path, sheet: str | int | None) -> list[str]:
    layers, suffix = pyogrio.list_layers(path), path.suffix.lower()
    names = list(layers[:, 0])
    if sheet is not None:
        return [choose(names, sheet, path)]
    if len(names) > 1:
        names = [name for name, shape in layers if shape and _has_rows(path, name)] or names[:1]
    if suffix == ".gpx":  # The other layers are other views of its tracks.
        return [name for name in names if name.endswith("points")][:1] or names
    if suffix in (".kml", ".kmz"):  # Its layers are only folders.
        return names
    warn_of_others(names, path)
    return names[:1]


def _has_rows(path: Path, layer: str) -> bool:
    return bool(pyogrio.read_info(path, layer, force_feature_count=True)["features"])


def _located(
    table: pd.DataFrame, lon: Hashable, lat: Hashable, crs: CRS | None
) -> gpd.GeoDataFrame:
    source = find_source(table, lon, lat)
    table.columns = _distinct(table.columns)
    if len(source.columns) == 2:
        _make_numeric(table, source.columns[0], "lon")
        _make_numeric(table, source.columns[1], "lat")
    return with_geometry(table, locate_table(table, source, crs))


def _make_numeric(table: pd.DataFrame, name: Hashable, axis: Axis) -> None:
    """A column with unreadable text stays as it is, for the user to see."""
    if table[name].dtype.kind != "f":
        numbers = parse_numbers(table[name], axis)
        if is_blank(table[name][np.isnan(numbers)]).all():
            table[name] = numbers


def _distinct(names: pd.Index) -> list[Hashable]:
    distinct: list[Hashable] = []
    for name in names:
        while name in distinct:
            name = f"{name}_"
        distinct.append(name)
    return distinct
