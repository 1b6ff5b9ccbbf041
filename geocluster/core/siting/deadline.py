"""The time limit of a search, on a clock that stands still while kernels compile."""

import time

from numba.core import event


class _CompileClock(event.Listener):
    """Adds up the seconds in which Numba compiled. One compilation may start another."""

    def __init__(self) -> None:
        self.seconds, self._depth, self._began = 0.0, 0, 0.0

    def on_start(self, event: object) -> None:
        if self._depth == 0:
            self._began = time.monotonic()
        self._depth += 1

    def on_end(self, event: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds += time.monotonic() - self._began


_compiling = _CompileClock()
event.register("numba:compile", _compiling)

_OVERTIME_S = 0.4


def _now() -> float:
    return time.monotonic() - _compiling.seconds


class Deadline:
    def __init__(self, seconds: float, whole: "Deadline | None" = None) -> None:
        self.seconds, self._end, self._whole = seconds, _now() + seconds, whole
        self._last_end: float = whole._last_end if whole else self._end + _OVERTIME_S
        self.was_hit = False

    @property
    def seconds_left(self) -> float:
        return max(self._end - _now(), 0.0)

    def has_passed(self) -> bool:
        """Ask only when there is more to do: a yes is reported to the user."""
        if self.seconds_left > 0:
            return False
        self.mark_hit()
        return True

    def mark_hit(self) -> None:
        """Note that something was left undone for lack of time."""
        self.was_hit = True
        if self._whole:
            self._whole.mark_hit()

    def share(self, fraction: float) -> "Deadline":
        """For a step that has to leave time for others."""
        return Deadline(self.seconds_left * fraction, self)

    def overtime(self) -> "Deadline":
        """For a step without which there is no answer: a moment past the limit of the whole."""
        return Deadline(self._last_end - _now(), self)
