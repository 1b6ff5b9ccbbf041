"""Command-line options made from the algorithms' own parameters, so that none is defined twice."""

import inspect
import re
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from ..parameters import CommonParameters, described

PLACE_FILES = "init", "fixed", "candidates"
"""Parameters that take a frame, and here the name of a file."""

_NAMES = "weight", "prefix", "lon", "lat"
_WORDS = {"none": None, "true": True, "false": False}


def parse_value(text: str) -> Any:
    """A number if it is one. The estimator checks it, and words its own error."""
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            continue
    return _WORDS.get(text.lower(), text)


def parse_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, as the library takes them."""
    literal = (*_NAMES, *PLACE_FILES)
    return {
        name: parse_value(value) if isinstance(value, str) and name not in literal else value
        for name, value in given.items()
        if value is not None and value != []
    }


def options_of(parameters: type[CommonParameters]) -> list[inspect.Parameter]:
    """An option for each parameter. None of them has a default here: the estimator's applies."""
    entries = re.findall(r"^(\w+)\n((?:    .*\n?)+)", described(parameters)[1], re.MULTILINE)
    by_name = {field.name: field for field in fields(parameters)}
    return [_option(by_name[name], " ".join(text.split())) for name, text in entries]


def _option(field: "Field[Any]", description: str) -> inspect.Parameter:
    kind: Any = str | None
    if field.type is bool:
        kind = bool | None
    elif field.name == "by":
        kind = list[str] | None
    if field.name in PLACE_FILES:
        description += " Give a file."
    common = field.name in {common.name for common in fields(CommonParameters)}
    flags = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
    option = typer.Option(
        *flags,
        help=description.replace(", or an array,", ""),
        metavar=None if field.type is bool else _placeholder(field),
        show_default=False if field.default in (None, MISSING) else str(field.default),
        rich_help_panel="Any algorithm" if common else "Algorithm",
    )
    default = inspect.Parameter.empty if field.default is MISSING else None
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, option],
    )


def _placeholder(field: "Field[Any]") -> str:
    if field.name in PLACE_FILES:
        return "FILE"
    if field.name in ("weight", "by", "lon", "lat"):
        return "COLUMN"
    kind = str(field.type)
    if kind == "float | str":
        return "DISTANCE"
    return "N" if "int" in kind or "float" in kind else "TEXT"


def _in(panel: str, description: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=description, rich_help_panel=panel, **settings)


InputFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, Excel, Parquet, GeoJSON, GeoPackage, ...", readable=False
    ),
]
Crs = Annotated[
    str | None, _in("Input", "The CRS of coordinates that are not degrees, such as EPSG:27700.")
]
Sheet = Annotated[str | None, _in("Input", "The sheet or layer to read.")]
Encoding = Annotated[str, _in("Input", "How the text was saved, such as gbk, cp1252 or utf-16.")]
Scheduler = Annotated[
    str | None,
    _in(
        "Input",
        'Run on Dask, from one Parquet folder to another: an address, or "local".',
        metavar="ADDRESS",
    ),
]
Outputs = Annotated[
    list[Path] | None,
    _in(
        "Output",
        "A file to write: html, png, csv, xlsx, parquet, gpkg or geojson. Repeat for more.",
        "-o",
        "--output",
        metavar="FILE",
        readable=False,
    ),
]
Tooltip = Annotated[
    list[str] | None,
    _in("Output", "A column to show on the map's points. Repeat for more.", metavar="COLUMN"),
]
Name = Annotated[str | None, _in("Output", "A column to name clusters by.", metavar="COLUMN")]
Aggregate = Annotated[
    list[str] | None,
    _in(
        "Output", "More summary columns, such as rooms:sum. Repeat for more.", metavar="COLUMN:HOW"
    ),
]
Title = Annotated[str | None, _in("Output", "The map's title.")]
Tiles = Annotated[str, _in("Output", 'The map\'s tiles: a provider, a URL or "none".')]
Units = Annotated[str, _in("Output", "Of the workbook's clusters: km or mi.", metavar="UNIT")]
Overwrite = Annotated[
    bool, _in("Output", "Replace a workbook even if it has sheets of your own.", "--overwrite")
]
Json = Annotated[bool, _in("Output", "Print JSON.", "--json")]
