"""The estimator behind `hotspots`."""

from ..fits.hotspots import HotspotsParameters
from .base import Clusterer


class Hotspots(HotspotsParameters, Clusterer):
    """Kulldorff's (1997) circular scan for where cases are commoner, or rarer, than by chance.

    Attributes
    ----------
    labels_, probabilities_
        For each row. Label -1 is in no hot spot, and -2 is a row with no location.
    """
