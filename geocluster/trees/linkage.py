"""The single-linkage tree."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.density.hierarchy import linkage_matrix
from ..core.runtime.arrays import Floats
from ..errors import GeoclusterError
from ..viz.drawing import PALETTE, axes_or_new, label_metres
from .merges import RowMerges

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SingleLinkageTree:
    """The order in which rows join as the distance grows.

    Its leaves are the n rows that have a location and some weight, numbered from 0.
    """

    def __init__(self, rows: RowMerges) -> None:
        self._rows = rows

    def to_pandas(self) -> pd.DataFrame:
        """A merge in each row: `parent` (from n up), `left`, `right`, `distance_m` and `size`."""
        left, right, metres, size = linkage_matrix(self._rows.merges, self._rows.weights).T
        nodes = {
            "parent": self._rows.weights.size + np.arange(left.size),
            "left": left,
            "right": right,
        }
        return pd.DataFrame(nodes, dtype="int64").assign(distance_m=metres, size=size)

    def to_numpy(self) -> Floats:
        """The linkage matrix that `scipy.cluster.hierarchy` takes."""
        size = self._rows.weights.size
        if self._rows.merges.size != size - 1:
            raise GeoclusterError(
                "These rows do not form one tree: they were fitted with by=, or are fewer than "
                "min_samples. Use to_pandas(), or fit one group."
            )
        return linkage_matrix(self._rows.merges, np.ones(size))

    def plot(self, ax: "Axes | None" = None, max_leaves: int = 40) -> "Axes":
        """Draw the merges of the largest sets. Each leaf is marked with its number of rows."""
        ax, size = axes_or_new(ax), self._rows.weights.size
        matrix = linkage_matrix(self._rows.merges, np.ones(size))
        sizes, sides = np.append(np.ones(size), matrix[:, 3]), matrix[:, :2].astype(np.int64)
        # The last merges would be a poor choice: they add one stray at a time.
        shown = np.argsort(sizes[sides].min(axis=1), kind="stable")[::-1][: max_leaves - 1]
        floor = matrix[shown, 2].min(initial=2e7) / 1.5
        larger = np.where(sizes[sides[:, 0]] >= sizes[sides[:, 1]], sides[:, 0], sides[:, 1])
        next_shown = np.append(np.arange(size), larger)
        next_shown[size + shown] = size + shown
        for _ in range(size.bit_length()):  # Each pass doubles the way down the larger sides.
            next_shown = next_shown[next_shown]
        counts: list[int] = []

        def draw(node: int) -> tuple[float, float]:
            if (merge := next_shown[node] - size) < 0:
                counts.append(int(sizes[node]))
                return len(counts) - 1, floor
            (x0, y0), (x1, y1) = map(draw, sides[merge])
            metres = matrix[merge, 2]
            ax.plot([x0, x0, x1, x1], [y0, metres, metres, y1], color=PALETTE[0], linewidth=1.2)
            return (x0 + x1) / 2, metres

        is_root = np.bincount(sides.ravel(), minlength=sizes.size) == 0
        for root in np.flatnonzero(is_root & (next_shown >= size)):
            draw(int(root))
        ax.set_xticks(range(len(counts)), [f"{n:,}" for n in counts], rotation=90, size="small")
        ax.set(yscale="log", ylim=(floor, None), ylabel="Mutual reachability")
        others = f"{size - sum(counts):,} more join in smaller sets"
        ax.set(xlabel=f"Rows ({others})", title="Single-linkage tree")
        label_metres(ax.yaxis)
        return ax
