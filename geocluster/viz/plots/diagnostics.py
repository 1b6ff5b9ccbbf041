"""Plots that help to choose parameters."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.globe.core_distance import own_core_distances
from ...core.globe.sphere import to_metres
from ...errors import GeoclusterError
from ...estimators.rows import Rows
from ...frame.finder import existing
from ...parameters import DBSCANParameters, require
from ...units import metres
from ..drawing import PALETTE, axes_or_new, label_metres, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 2000


def plot_k_distance(
    frame: pd.DataFrame, min_samples: float, ax: "Axes | None", **reading: Any
) -> "Axes":
    parameters = DBSCANParameters(1, min_samples, **reading)
    parameters._check(weighted=parameters.weight is not None)
    tree, of_row = Rows.read(frame, parameters).locations
    core_sq = own_core_distances(tree, np.full(tree.roots.size, float(min_samples)))
    core_m = to_metres(core_sq)[of_row]
    if not np.isfinite(core_m).any():
        total = tree.weights.sum()
        raise GeoclusterError(
            f"min_samples={min_samples} is more than the {total:,g} there are. Lower it."
        )
    ranks = np.unique(np.linspace(0, core_m.size - 1, _MOST_POINTS).astype(int))
    ax = axes_or_new(ax)
    ax.plot(100 * (ranks + 1) / core_m.size, np.sort(core_m)[ranks], color=PALETTE[0])
    ax.set(yscale="log", xlim=(0, 100), xlabel="Rows that would be core points, %", ylabel="eps")
    ax.set_title(f"Distance that holds min_samples={min_samples:g}")
    ax.grid(alpha=0.3)
    label_metres(ax.yaxis)
    return ax


def plot_sweep(table: pd.DataFrame, y: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Plot a column of a `sweep()` table against the first parameter, with a line for the others.

    By default `y` is the squared error for a sweep of `n_clusters`, which is the elbow plot.
    Otherwise it is the number of clusters, with the share of noise dashed beside it.
    """
    is_sweep = isinstance(table, pd.DataFrame) and "noise_share" in table.columns[2:]
    require(is_sweep, "table", type(table).__name__, "the result of df.cluster.sweep(...)")
    swept, *others = table.columns[: table.columns.get_loc("noise_share") - 1]
    with_noise = y is None and swept != "n_clusters" and bool(table["noise_share"].any())
    count = "n_found" if "n_found" in table else "n_clusters"
    y = str(existing(table, y or ("squared_error_m2" if swept == "n_clusters" else count), "y"))
    x = table[swept]
    if is_distance := swept in ("eps", "radius", "cluster_selection_epsilon"):
        x = x.map(lambda value: metres(value, allow_zero=True))
    if x.hasnans or not pd.api.types.is_numeric_dtype(x):
        x = x.map(str)
    ax = axes_or_new(ax)
    noise_ax = ax.twinx() if with_noise else None
    lines = table.groupby(others, sort=False, dropna=False) if others else [((), table)]
    for number, (key, part) in enumerate(lines):
        part, color = part.loc[x[part.index].sort_values().index], PALETTE[number % len(PALETTE)]
        label = ", ".join(f"{name}={value}" for name, value in zip(others, key, strict=True))
        ax.plot(x[part.index], part[y], "o-", color=color, label=literal(label))
        if noise_ax is not None:
            noise_ax.plot(x[part.index], 100 * part["noise_share"], "--", color=color, alpha=0.6)
    if noise_ax is not None:
        noise_ax.set(ylim=(0, 100), ylabel="Noise, % (dashed)")
    ax.set(xlabel=swept, ylabel=y, ylim=(min(0, table[y].min()), None))
    ax.grid(alpha=0.3)
    if is_distance:
        label_metres(ax.xaxis)
    elif x.dtype.kind == "i":
        ax.locator_params("x", integer=True)
    if others:
        ax.legend(frameon=False)
    return ax
