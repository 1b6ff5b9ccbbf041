"""The trees behind a fitted HDBSCAN, as tables and plots, in metres or the unit of `travel=`."""

from .condensed import CondensedTree
from .linkage import SingleLinkageTree
from .merges import RowMerges
from .spanning import SpanningTree

__all__ = ["CondensedTree", "RowMerges", "SingleLinkageTree", "SpanningTree"]
