"""A row of figures for each cluster."""

from collections.abc import Hashable, Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ..core.globe import sphere
from ..core.globe.spread import metres_to_centers
from ..core.runtime.arrays import NOISE, Floats, Ints, count_true
from ..core.runtime.sorting import sort_order
from ..core.runtime.threads import stage
from ..errors import GeoclusterError, shown
from ..frame.finder import existing
from ..frame.labels import Labelled
from ..frame.places import crs_of
from ..parameters import require
from .clusters import Clusters, point_table
from .outlines import convex_areas_km2

Aggregates = Mapping[Hashable, Any]


def summary(
    clusters: Clusters, name: Hashable = None, agg: Aggregates | None = None
) -> gpd.GeoDataFrame:
    n_rows = count_true(clusters.labelled.codes >= NOISE)
    return completed(figures(clusters, name, agg), n_rows)


def completed(table: gpd.GeoDataFrame, n_rows: int) -> gpd.GeoDataFrame:
    """Add what depends on all the clusters together."""
    table["name"] = made_unique(table["name"].tolist())
    table.insert(2, "share", table["n"] / max(n_rows, 1))
    return table


def figures(clusters: Clusters, name: Hashable, agg: Aggregates | None) -> gpd.GeoDataFrame:
    stage("Summary")
    labelled = clusters.labelled
    names, extras = cluster_names(clusters, name), _aggregates(labelled, {} if agg is None else agg)
    lon, lat = clusters.center_degrees
    areas = convex_areas_km2(clusters)
    columns: dict[str, Any] = {
        "name": names,
        "n": labelled.counts,
        "lon": lon,
        "lat": lat,
        **_distances(clusters),
        "area_km2": areas,
        "density_per_km2": labelled.counts / np.where(areas > 0, areas, np.nan),
        "mean_probability": _mean_probability(labelled),
    }
    if clusters.weights is not None:
        columns[weight_heading(clusters.weight)] = _whole_if_possible(clusters.total_weights)
    for result in "site", "fixed":
        if (values := labelled.beside(result)) is not None and labelled.fitted_degrees is not None:
            columns[result] = values.array.take(labelled.firsts)
    for heading in extras:
        require(heading not in columns or heading.endswith("_sum"), "agg", heading, "new columns")
    return point_table(labelled.ids, columns | extras, crs_of(labelled.frame))


def weight_heading(weight: Any) -> str:
    return f"{weight if isinstance(weight, str | int) else 'weight'}_sum"


def cluster_names(clusters: Clusters, name: Hashable) -> list[str]:
    """The commonest value of a column, or the heaviest member's."""
    labelled = clusters.labelled
    is_number = labelled.ids.dtype.kind in "iuf"
    names = [f"Cluster {label}" if is_number else str(label) for label in labelled.ids]
    if name is None:
        return names
    column = labelled.frame[existing(labelled.frame, name, "name")].iloc[labelled.members]
    codes, values = pd.factorize(column.astype("string").str.strip().replace("", None), sort=True)
    named = codes >= 0
    pairs = labelled.member_codes[named] * len(values) + codes[named]
    if clusters.weights is None:
        pairs, strength = np.unique(pairs, return_counts=True)
    else:
        strength = clusters.weights[named]
    owners, choices = np.divmod(pairs, max(len(values), 1))
    strongest, winners = np.zeros(len(names)), np.full(len(names), len(values))
    np.maximum.at(strongest, owners, strength.astype(float))
    tops = strength == strongest[owners]
    np.minimum.at(winners, owners[tops], choices[tops])
    found = np.flatnonzero(winners < len(values))
    for cluster, text in zip(found, values[winners[found]], strict=True):
        names[cluster] = text
    return names


def made_unique(names: list[str]) -> list[str]:
    taken, repeats, unique = set(names), dict.fromkeys(names, 0), []
    for name in names:
        repeats[name] += 1
        while repeats[name] > 1 and f"{name} ({repeats[name]})" in taken:
            repeats[name] += 1
        unique.append(name if repeats[name] == 1 else f"{name} ({repeats[name]})")
    return unique


def _distances(clusters: Clusters) -> dict[str, Floats]:
    labelled, (tree, of_row) = clusters.labelled, clusters.locations
    groups, centers = tree.groups, sphere.unit_vectors(*clusters.center_degrees)
    metres = metres_to_centers(tree.points, groups, centers)
    metres[metres < 1e-6] = 0  # A lone place and its centre differ only by rounding.
    ordered = sort_order(metres[of_row].view(np.int64), labelled.member_codes)[1].view(np.float64)
    total_m = np.bincount(groups, tree.weights * metres, len(clusters))
    return {
        "radius_m": _quantiles(ordered, labelled.counts, 1.0),
        "radius_p90_m": _quantiles(ordered, labelled.counts, 0.9),
        "mean_distance_m": total_m / tree.group_weights,
    }


def _quantiles(ordered: Floats, counts: Ints, fraction: float) -> Floats:
    position, starts = (counts - 1) * fraction, counts.cumsum() - counts
    below = ordered[starts + np.floor(position).astype(int)]
    above = ordered[starts + np.ceil(position).astype(int)]
    return below + (above - below) * (position % 1)


def _mean_probability(labelled: Labelled) -> Floats:
    probabilities = labelled.numbers_beside("probability")
    if probabilities is None:
        return np.full(len(labelled.ids), np.nan)
    # Whole billionths add up exactly, in any order.
    billionths = np.round(probabilities[labelled.members] * 1e9)
    return np.bincount(labelled.member_codes, billionths, len(labelled.ids)) / 1e9 / labelled.counts


def _whole_if_possible(totals: Floats) -> np.ndarray:
    return totals.astype(np.int64) if ((totals % 1 == 0) & (totals < 2**53)).all() else totals


def aggregate_plan(frame: pd.DataFrame, agg: Aggregates) -> list[tuple[str, Hashable, Any]]:
    """The heading, column and function of each aggregate."""
    require(isinstance(agg, Mapping), "agg", agg, 'a dict such as {"rooms": ["sum", "mean"]}')
    plan: list[tuple[str, Hashable, Any]] = []
    for column, functions in agg.items():
        existing(frame, column, "agg")
        for function in functions if isinstance(functions, list | tuple) else [functions]:
            heading = f"{column}_{str(getattr(function, '__name__', function)).strip('<>')}"
            while any(heading == earlier for earlier, _, _ in plan):
                heading += "_"
            plan.append((heading, column, function))
    return plan


def _aggregates(labelled: Labelled, agg: Aggregates) -> dict[str, Any]:
    results = {}
    for heading, column, function in aggregate_plan(labelled.frame, agg):
        values = labelled.frame[column].iloc[labelled.members]
        try:
            if function == "sum" and pd.api.types.is_string_dtype(values.dropna()):
                raise TypeError("it holds text")  # pandas would glue it together.
            results[heading] = values.groupby(labelled.member_codes).agg(function).array
        except (TypeError, AttributeError) as error:
            raise GeoclusterError(
                f"Cannot take {shown(function)} of column {column!r}: {error}."
            ) from error
    return results
