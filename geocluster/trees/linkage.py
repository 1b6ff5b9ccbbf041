"""The single-linkage tree."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.hierarchy import linkage_matrix
from ..drawing import PALETTE, axes_or_new, label_metres
from ..errors import GeoclusterError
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
        """Draw the top of the dendrogram. Each leaf is marked with its number of rows."""
        ax, size = axes_or_new(ax), self._rows.weights.size
        matrix = linkage_matrix(self._rows.merges, np.ones(size))
        first_shown = max(len(matrix) - max_leaves + 1, 0)
        floor = matrix[first_shown, 2] / 1.5 if len(matrix) else 1.0
        counts: list[str] = []

        def draw(node: int) -> tuple[float, float]:
            if node < size + first_shown:
                counts.append(f"{matrix[node - size, 3] if node >= size else 1:,.0f}")
                return len(counts) - 1, floor
            left, right, metres, _ = matrix[node - size]
            (x0, y0), (x1, y1) = draw(int(left)), draw(int(right))
            ax.plot([x0, x0, x1, x1], [y0, metres, metres, y1], color=PALETTE[0], linewidth=1.2)
            return (x0 + x1) / 2, metres

        shown = size + np.arange(first_shown, len(matrix))
        for root in np.setdiff1d(shown, matrix[first_shown:, :2]):
            draw(int(root))
        ax.set_xticks(range(len(counts)), counts, rotation=90, fontsize="small")
        ax.set(yscale="log", ylim=(floor, None), ylabel="Mutual reachability")
        ax.set(xlabel="Rows", title="Single-linkage tree")
        label_metres(ax.yaxis)
        return ax
