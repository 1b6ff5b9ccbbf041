"""A real sample to try things on."""

from importlib import resources

import geopandas as gpd
import pandas as pd

from ..frame.places import point_geometry

CREDIT = "GeoNames (geonames.org), CC BY 4.0"


def places() -> gpd.GeoDataFrame:
    """The towns and cities of the Yangtze delta, with `name` and `population`.

    From GeoNames (https://www.geonames.org), under CC BY 4.0. A population of 0 is unknown.
    """
    with (resources.files(__package__) / "places.csv").open("rb") as file:
        table = pd.read_csv(file, keep_default_na=False)
    geometry = point_geometry(table.pop("lon").to_numpy(), table.pop("lat").to_numpy())
    return gpd.GeoDataFrame(table, geometry=geometry)
