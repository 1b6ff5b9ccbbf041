"""The subcommands and their arguments."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import __version__
from ..errors import GeoclusterError
from ..parameters import DEFAULT_TILES, NOT_SWEPT, PARAMETERS, CommonParameters, described
from . import options as o
from .terminal import holding_stdout, show

_EXAMPLES = {
    "hdbscan": "hotels.xlsx --min-cluster-size 20 --tooltip name -o map.html -o result.xlsx",
    "dbscan": "shops.csv --eps 300m --min-samples 5 --by city -o shops.gpkg",
    "kmeans": "towns.csv --n-clusters 8 --weight population --center median -o depots.html",
    "cure": "stops.geojson --n-clusters 6 -o stops.png",
    "cover": "towns.csv --radius 150km --fixed depots.csv -o cover.html",
}

app = typer.Typer(
    help="Cluster places on the globe, and map the result.",
    epilog=f"Example: geocluster hdbscan {_EXAMPLES['hdbscan']}",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"geocluster {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _add_algorithm(algorithm: str, parameters: type[CommonParameters]) -> None:
    def command(
        file: o.InputFile,
        *,
        output: o.Outputs = None,
        tooltip: o.Tooltip = None,
        name: o.Name = None,
        agg: o.Aggregate = None,
        title: o.Title = None,
        tiles: o.Tiles = DEFAULT_TILES,
        units: o.Units = "km",
        overwrite: o.Overwrite = False,
        json: o.Json = False,
        crs: o.Crs = None,
        sheet: o.Sheet = None,
        encoding: o.Encoding = "utf-8-sig",
        scheduler: o.Scheduler = None,
        **given: Any,
    ) -> None:
        from . import jobs

        report = jobs.Report(output or [], tooltip, name, agg or [], title, tiles, overwrite, units)
        source = jobs.Input(file, crs, sheet, encoding)
        with holding_stdout():
            table = jobs.cluster(algorithm, o.parse_options(given), source, report, scheduler)
        show(table, json)

    file, *others, _ = inspect.signature(command).parameters.values()
    _with_signature(command, [file, *o.options_of(parameters), *others])
    example = f"Example: geocluster {algorithm} {_EXAMPLES[algorithm]}"
    app.command(algorithm, help=described(parameters)[0], epilog=example)(command)


def _with_signature(command: Any, parameters: list[inspect.Parameter]) -> None:
    command.__signature__ = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


for _algorithm, _parameters in PARAMETERS.items():
    _add_algorithm(_algorithm, _parameters)


@app.command(
    epilog="Example: geocluster sweep hdbscan hotels.xlsx --min-cluster-size 10,25,50 -o sweep.png",
    context_settings={"ignore_unknown_options": True},
)
def sweep(
    algorithm: Annotated[str, typer.Argument(help=", ".join(PARAMETERS))],
    file: o.InputFile,
    settings: Annotated[
        list[str] | None,
        typer.Argument(help="The algorithm's options, with commas between values to try."),
    ] = None,
    *,
    silhouette: Annotated[bool, typer.Option("--silhouette", help="Add the silhouette.")] = False,
    dbcv: Annotated[bool, typer.Option("--dbcv", help="Add DBCV.")] = False,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="A csv or png file to write.")
    ] = None,
    json: o.Json = False,
    crs: o.Crs = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = "utf-8-sig",
) -> None:
    """Score several settings of an algorithm."""
    from . import jobs

    costly = {"silhouette": silhouette, "dbcv": dbcv}
    source = jobs.Input(file, crs, sheet, encoding)
    with holding_stdout():
        table = jobs.sweep(algorithm, _parse_settings(settings or []), costly, source, output or [])
    show(table, json)


def _parse_settings(words: list[str]) -> dict[str, Any]:
    words = [
        part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    settings: dict[str, Any] = {}
    while words:
        flag = words.pop(0)
        if not flag.startswith("--"):
            raise GeoclusterError(
                f"Unexpected {flag!r}. Put commas between values, as in --eps 100m,200m."
            )
        name = flag[2:].replace("-", "_")
        if not words or words[0].startswith("--"):
            settings[name.removeprefix("no_")] = not name.startswith("no_")
        elif name == "by":
            settings.setdefault(name, []).append(words.pop(0))
        elif name in NOT_SWEPT or "," not in words[0]:
            settings |= o.parse_options({name: words.pop(0)})
        else:
            settings[name] = [o.parse_value(value.strip()) for value in words.pop(0).split(",")]
    return settings


@app.command(epilog="Example: geocluster demo -o delta.html")
def demo(output: o.Outputs = None, overwrite: o.Overwrite = False, json: o.Json = False) -> None:
    """Cluster the towns of the Yangtze delta, print the clusters and write a map."""
    from . import jobs

    show(jobs.demo(output, overwrite), json)
