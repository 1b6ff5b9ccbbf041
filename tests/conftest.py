import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import geocluster  # noqa: F401 (it registers the accessor)

matplotlib.use("Agg")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=1000)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "may_warn: random inputs may be all noise, which warns")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("may_warn"):
            item.add_marker(pytest.mark.filterwarnings("ignore::geocluster.GeoclusterWarning"))
