"""The mix of a column's values in each cluster."""

from typing import Any


def profile(*arguments: Any) -> Any:
    raise NotImplementedError
