"""Every algorithm, by name."""

from .assign import NEAREST_CLUSTER, AssignParameters
from .cover import CoverParameters
from .cure import CUREParameters
from .dbscan import DBSCANParameters
from .hdbscan import HDBSCANParameters
from .hotspots import HotspotsParameters
from .kmeans import KMeansParameters
from .locate import LocateParameters
from .parameters import Parameters

ALGORITHMS: dict[str, type[Parameters]] = {
    kind.algorithm: kind
    for kind in (
        HDBSCANParameters,
        DBSCANParameters,
        KMeansParameters,
        CUREParameters,
        CoverParameters,
        LocateParameters,
        HotspotsParameters,
    )
}

ALL_DECLARED = (
    *(kind.columns for kind in ALGORITHMS.values()),
    AssignParameters.columns,
    NEAREST_CLUSTER,
)
