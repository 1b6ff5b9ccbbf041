"""Running HiGHS within a time limit, without going deaf to Ctrl-C."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from ..runtime.threads import stage


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds
        self.was_hit = False

    @property
    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    def has_passed(self) -> bool:
        """Ask only when there is more to do: a yes is reported to the user."""
        self.was_hit |= self.seconds_left == 0
        return self.was_hit

    def note(self, outcome: str = "") -> str:
        """What to tell the user when it was hit."""
        stopped = (
            f"Stopped at time_limit={self._seconds:g} s with a valid answer, not proven optimal"
        )
        return f"{stopped}{outcome and ': '}{outcome}. Raise time_limit to search longer."

    def share(self, fraction: float) -> "Deadline":
        return Deadline(self.seconds_left * fraction)

    def solve(self, solver: Callable[..., Any], *, options: dict[str, Any], **problem: Any) -> Any:
        """Call `linprog` or `milp` for the time that is left."""
        outcome: Future[Any] = Future()

        def work() -> None:
            try:
                outcome.set_result(solver(options=options | {"time_limit": seconds}, **problem))
            except BaseException as error:
                outcome.set_exception(error)

        seconds = max(self.seconds_left, 1e-3)
        threading.Thread(target=work, daemon=True).start()
        while not wait([outcome], timeout=0.2).done:
            stage("Solving")
        if outcome.result().status == 1:
            self.has_passed()
        return outcome.result()
