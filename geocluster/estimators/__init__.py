"""scikit-learn estimators: parameters in, fitted attributes out."""

from .cover import Cover
from .cure import CURE
from .dbscan import DBSCAN
from .hdbscan import HDBSCAN
from .kmeans import KMeans

ALGORITHMS = {model.algorithm: model for model in (HDBSCAN, DBSCAN, KMeans, CURE, Cover)}

__all__ = ["ALGORITHMS", "CURE", "DBSCAN", "HDBSCAN", "Cover", "KMeans"]
