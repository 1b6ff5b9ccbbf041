"""`ddf.cluster` on Dask. Importing this adds it, whatever was imported before."""

from ..registration import register

try:
    import dask_geopandas  # noqa: F401
except ImportError as error:
    raise ImportError(
        'This needs Dask. In geocluster\'s folder, run: pip install ".[dask]"'
    ) from error

register()
