"""What surrounds each row."""

from typing import Any


def nearby(*arguments: Any) -> Any:
    raise NotImplementedError
