"""Everything that the map shows, as plain data."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from shapely.affinity import translate

from ...analysis.captions import describe_run, headline
from ...analysis.clusters import Clusters
from ...analysis.colors import NOISE_COLOR, PALETTE, cluster_colors
from ...analysis.outlines import outline_degrees
from ...analysis.summary import summary
from ...core.globe import sphere
from ...core.globe.ordering import morton_keys
from ...core.runtime.arrays import NOISE, Floats, Ints
from ...core.runtime.sorting import sort_order
from ...core.runtime.threads import stage
from ...errors import GeoclusterError
from ...frame.finder import existing
from ...frame.labels import Labelled
from .packing import WORLD, mercator, rings_of

MAX_ROWS = 3_000_000
MAX_CLUSTERS = 200_000

_FACTS = {
    "share": "Share of rows",
    "lat": "Latitude",
    "lon": "Longitude",
    "radius_m": "Radius",
    "radius_p90_m": "90% within",
    "mean_distance_m": "Mean distance",
    "area_km2": "Area (convex), km²",
    "density_per_km2": "Rows per km²",
    "mean_probability": "Mean probability",
}


@dataclass(frozen=True)
class Look:
    tooltip: Any = None
    name: Hashable = None
    title: str | None = None
    outlines: bool = True
    centroids: bool = True
    noise: bool = True
    color: Hashable = None
    layers: Any = None
    flows: bool = False
    roads: Any = None
    units: str = "km"


def check_drawable(count: int, limit: int = MAX_ROWS, unit: str = "rows") -> None:
    if count > limit:
        raise GeoclusterError(
            f"A map holds {limit:,} {unit}, but there are {count:,}. Map one region, or "
            f"out.sample({limit // 3:_}), or write GeoPackage and open that in a GIS."
        )


def build_scene(clusters: Clusters, look: Look) -> dict[str, Any]:
    labelled = clusters.labelled
    check_drawable(len(clusters), MAX_CLUSTERS, "clusters")
    names = look.tooltip if pd.api.types.is_list_like(look.tooltip) else [look.tooltip]
    columns = [existing(labelled.frame, name, "tooltip") for name in names if name is not None]
    table, places = summary(clusters, look.name).iloc[: len(clusters)], labelled.places

    # Noise first, then cluster by cluster along the curve, so that steps between points are short.
    rows = np.flatnonzero(places.located)
    layers = labelled.codes[rows].clip(NOISE) + 1
    rows = rows[sort_order(morton_keys(places.points(rows)), layers)[0]]
    lon = sphere.unwrapped(places.lon[rows])
    middle = (lon.min() + lon.max()) / 2 if rows.size else 0.0
    x, y = mercator(lon, places.lat[rows])
    ends = np.bincount(layers, minlength=len(clusters) + 1).cumsum()
    percent, width = _percent(labelled, rows), np.ptp(lon) if rows.size else 0
    radius = table.get("service_radius_m") if clusters.run.travel_unit is None else None
    scene = {
        "world": WORLD,
        "title": None if look.title is None else str(look.title),
        "captions": [" · ".join(headline(clusters)), describe_run(clusters.run.record)],
        "palette": [*PALETTE, NOISE_COLOR],
        "show": {part: bool(getattr(look, part)) for part in ("outlines", "centroids", "noise")},
        "points": {
            "x": x,
            "y": y,
            "ends": ends,
            "percent": percent,
            "size": _sizes(clusters, rows),
        },
        "tooltips": [_tooltip(labelled.frame[column].iloc[rows]) for column in columns],
        "clusters": _clusters(clusters, table, middle),
        "outlines": _outlines(clusters, middle, width) if look.outlines else None,
        "serviceRadius": None if radius is None else float(radius.max()),
    }
    stage("Drawing")
    return scene


def _percent(labelled: Labelled, rows: Ints) -> Floats | None:
    if (probability := labelled.run.numbers("probability")) is None:
        return None
    return np.rint(np.nan_to_num(probability[rows]).clip(0, 1) * 100)


def _sizes(clusters: Clusters, rows: Ints) -> Floats | None:
    """From 0 to 15, so that a point's area follows its weight."""
    if not clusters.weight_was_named:
        return None
    weights = clusters.row_weights[rows]
    return np.rint(15 * np.sqrt(weights / (weights.max(initial=0) or 1)))


def _tooltip(column: pd.Series) -> dict[str, Any]:
    """Each distinct value's text once, and a code for each row."""
    if column.dtype.kind == "f":
        codes, numbers = pd.factorize(column)
        digits = 7 if column.dtype.itemsize < 8 else 15
        texts = [f"{number:.{digits}g}" for number in numbers.tolist()]
    else:
        hashable = column.map(str, na_action="ignore") if column.dtype == object else column
        codes, words = pd.factorize(hashable)
        texts = list(map(str, words))
    return {"heading": str(column.name), "texts": texts, "codes": codes}


def _clusters(clusters: Clusters, table: pd.DataFrame, middle: float) -> dict[str, Any]:
    lon, lat = clusters.center_degrees
    x, y = mercator(lon + sphere.turns_toward(lon, middle), lat)
    facts = [
        {
            "heading": heading,
            "metres": name.endswith("_m"),
            "percent": name == "share",
            "values": _rounded(table[name], name),
        }
        for name, heading in _FACTS.items()
        if table[name].notna().any()
    ]
    loads = None
    if clusters.weight is not None:
        heading = f"{clusters.weight_name}_sum"
        loads = _rounded(table[heading], "load")
        facts.insert(0, {"heading": heading, "values": loads})
    if "site" in table:
        sites = [None if pd.isna(site) else str(site) for site in table["site"]]
        facts.insert(0, {"heading": "Site", "values": sites})
    return {
        "names": table["name"].tolist(),
        "ids": [str(label) for label in table.index],
        "x": x,
        "y": y,
        "colors": cluster_colors(clusters),
        "areSites": clusters.fitted_centers is not None,
        "fixed": table["fixed"].to_numpy() if "fixed" in table else np.zeros(len(table), bool),
        "loads": loads,
        "facts": facts,
    }


def _rounded(values: pd.Series, name: str) -> list[float | None]:
    style = ".5f" if name in ("lon", "lat") else ".10g" if name == "load" else ".3g"
    return [
        float(format(value, style)) if np.isfinite(value) else None for value in values.tolist()
    ]


def _outlines(clusters: Clusters, middle: float, width: float) -> dict[str, Any]:
    served = clusters.fitted_centers is not None  # What is nearest to a site is convex.
    polygons, _ = outline_degrees(clusters, "convex" if served else "concave", 0)
    if width < 300:  # The map is in one piece, so the antimeridian may run through it.
        for cluster in np.flatnonzero(shapely.get_num_geometries(polygons) > 1):
            polygons[cluster] = _sewn_up(polygons[cluster], middle)
    vertices, lengths, owners = rings_of(polygons)
    (lon, lat), ring = vertices.T, np.repeat(np.arange(lengths.size), lengths)
    shifts = sphere.turns_toward(np.bincount(ring, lon) / lengths, middle)
    x, y = mercator(lon + shifts[ring], lat)
    return {"x": x, "y": y, "ends": lengths.cumsum(), "owners": owners}


def _sewn_up(halves: Any, middle: float) -> Any:
    moved = [translate(part, sphere.turns_toward(part.centroid.x, middle)) for part in halves.geoms]
    return shapely.union_all(moved, grid_size=1e-9)
