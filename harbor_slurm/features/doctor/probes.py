"""Runs checks side by side, so that one which hangs or breaks hides no other."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Generic, TypeVar

from harbor_slurm.features.doctor.api import Check
from harbor_slurm.util.errors import HarborError, Unreachable

T = TypeVar("T")


class Pending(Generic[T]):
    """Work that starts at once in a thread, and is abandoned at its deadline."""

    def __init__(self, work: Callable[[], T], seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._future: futures.Future[T] = futures.Future()
        threading.Thread(
            target=self._run, args=(work,), daemon=True
        ).start()  # a pool's threads would be joined at exit

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._future.set_result(work())
        except HarborError as error:
            self._future.set_exception(error)
        except Exception as error:
            self._future.set_exception(Unreachable(f"{type(error).__name__}: {error}"))

    def result(self) -> T:
        """Waits for the result. Any failure of the work, and the deadline, raise a HarborError."""
        try:
            return self._future.result(max(self._deadline - time.monotonic(), 0))
        except futures.TimeoutError:
            raise Unreachable(f"no answer within {self._seconds:g} s") from None

    def or_none(self) -> T | None:
        """Waits for the result, and returns None for a failure, which some other check reports."""
        try:
            return self.result()
        except HarborError:
            return None


class Probe:
    """Runs one link's checks in a thread."""

    def __init__(self, link: str, checks: Callable[[], Iterable[Check]], seconds: float, fix: str) -> None:
        self.link, self._fix = link, fix
        self._checks: list[Check] = []
        self._pending = Pending(lambda: self._collect(checks()), seconds)

    def _collect(self, checks: Iterable[Check]) -> None:
        for check in checks:
            self._checks.append(check)

    def checks(self) -> list[Check]:
        """Waits for the checks. If they fail or hang, it returns those made so far, and a fault that advises `fix`."""
        try:
            self._pending.result()
        except HarborError as error:
            return [*self._checks, Check(self.link, "fault", str(error), self._fix)]
        return self._checks


def or_else(problems: Iterable[Check], all_is_well: Check) -> Iterator[Check]:
    """Yields the problems as they come, or `all_is_well` if there are none."""
    any_problem = False
    for check in problems:
        any_problem = True
        yield check
    if not any_problem:
        yield all_is_well
