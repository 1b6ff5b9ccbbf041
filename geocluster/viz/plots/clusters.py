"""A still picture of a result."""

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...analysis.captions import describe_run, headline, outside_name
from ...analysis.clusters import Clusters
from ...analysis.colors import NOISE_COLOR, PALETTE, cluster_colors
from ...analysis.plans import is_plan
from ...analysis.summary import summary
from ...core.globe import sphere
from ...core.runtime.arrays import NOISE, Bools, Floats, Ints
from ...frame.labels import Labelled
from ...frame.places import locate
from ..drawing import INK, Ground, axes_or_new, literal, scatter

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHADES = np.array([0.35, 0.55, 0.78, 1.0])
_MOST_IN_LEGEND = 12
_TITLE_WIDTH = 84
_REPRESENTATIVE = {"s": 22, "marker": "D", "facecolors": "white", "edgecolors": INK, "lw": 0.8}
_NUMBER: dict[str, Any] = {"textcoords": "offset points", "size": "small", "weight": "bold"}


def plot_clusters(
    clusters: Clusters, ax: "Axes | None", name: Any, representatives: Any, legend: bool
) -> "Axes":
    labelled, places, table = clusters.labelled, clusters.labelled.places, summary(clusters, name)
    names, ax = table["name"].tolist(), axes_or_new(ax, (9, 6))
    ground = Ground(places.lon[places.located], places.lat[places.located])
    colors, centers = cluster_colors(clusters), ground.project(*table[["lon", "lat"]].to_numpy().T)

    _draw_points(ax, labelled, ground, colors)
    fixed = table["fixed"].to_numpy(bool) if "fixed" in table else np.zeros(len(table), bool)
    marks = _draw_centers(ax, centers, fixed, "Site" if is_plan(clusters) else "Centre")
    if "p_value" in table:
        _draw_circles(ax, table, ground, colors)
    if representatives is not None:
        xy = ground.project(*locate(representatives)[:2])
        marks.append(scatter(ax, xy, label="Representative", **_REPRESENTATIVE))
    largest = np.argsort(-labelled.counts, kind="stable")[:_MOST_IN_LEGEND]
    if len(clusters) > len(PALETTE):  # Colours repeat, so the legend alone would not tell.
        for c in largest:
            ax.annotate(literal(labelled.ids[c]), centers[c], (5, 4), **_NUMBER)
            is_numbered = names[c].endswith(f" {labelled.ids[c]}")
            names[c] = names[c] if is_numbered else f"{labelled.ids[c]}: {names[c]}"
    ground.dress(ax)
    lines = " · ".join(headline(clusters)), describe_run(clusters.run.record)
    ax.set_title(
        literal("\n".join(fill(line, _TITLE_WIDTH) for line in lines if line)), size="medium"
    )
    if legend:
        entries = [(PALETTE[colors[c]], f"{names[c]} ({labelled.counts[c]:,})") for c in largest]
        if len(clusters) > largest.size:
            entries.append(("none", f"and {len(clusters) - largest.size:,} more"))
        if n_outside := np.count_nonzero(labelled.codes == NOISE):
            entries.append((NOISE_COLOR, f"{outside_name(clusters)} ({n_outside:,})"))
        _add_legend(ax, entries, marks)
    return ax


def _draw_circles(ax: "Axes", table: pd.DataFrame, ground: Ground, colors: Ints) -> None:
    """Each hot spot's circle, with its relative risk and p-value."""
    turn = np.exp(2j * np.pi * np.linspace(0, 1, 97))
    for spot, color in zip(table.itertuples(), colors, strict=True):
        center = sphere.unit_vectors(np.array([spot.lon]), np.array([spot.lat]))
        chord_m = np.sqrt(sphere.to_chord_sq(spot.radius_m)) * sphere.EARTH_RADIUS_M
        rim = sphere.from_plane(
            chord_m * np.c_[turn.real, turn.imag], center, np.zeros(turn.size, int)
        )
        xy = ground.project(*sphere.lon_lat(rim))
        ax.plot(*xy.T, color=PALETTE[color], linewidth=1.2)
        text = f"risk ×{spot.relative_risk:.2g}, p = {spot.p_value:.2g}"
        ax.annotate(text, xy[xy[:, 1].argmax()], (0, 3), ha="center", **_NUMBER)


def _draw_points(ax: "Axes", labelled: Labelled, ground: Ground, colors: Ints) -> None:
    """One ink at a time, which matplotlib draws many times faster than a colour for each."""
    places, members, size = labelled.places, labelled.members, labelled.codes.size
    dots = {"s": np.clip(20_000 / (size + 1), 0.5, 16), "lw": 0, "rasterized": size > 20_000}
    if (noise := places.located & (labelled.codes < 0)).any():
        xy = ground.project(places.lon[noise], places.lat[noise])
        scatter(ax, xy, color=NOISE_COLOR, alpha=0.6, **dots)
    strength = np.ones(members.size)
    if (probability := labelled.run.numbers("probability")) is not None:
        strength = np.nan_to_num(probability[members], nan=1)
    shades = (strength * _SHADES.size).clip(0, _SHADES.size - 1).astype(int)
    inks = shades * len(PALETTE) + colors[labelled.member_codes]
    xy = ground.project(places.lon[members], places.lat[members])
    for ink in np.unique(inks):
        shade, color = divmod(ink, len(PALETTE))
        scatter(ax, xy[inks == ink], color=PALETTE[color], alpha=_SHADES[shade], **dots)


def _draw_centers(ax: "Axes", centers: Floats, fixed: Bools, title: str) -> list[Any]:
    size = np.clip(1500 / (fixed.size + 1), 6, 50)
    style = {"s": size, "color": INK, "lw": size**0.5 / 5}
    marks = [scatter(ax, centers[~fixed], marker="x", label=title, **style)]
    if fixed.any():
        marks.append(scatter(ax, centers[fixed], marker="s", label="Existing site", **style))
    return marks


def _add_legend(ax: "Axes", entries: list[tuple[str, str]], marks: list[Any]) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], color=color, marker="o", linestyle="") for color, _ in entries]
    labels = [literal(text) for _, text in entries] + [mark.get_label() for mark in marks]
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    ax.legend(handles + marks, labels, frameon=False, fontsize="small", **beside)
