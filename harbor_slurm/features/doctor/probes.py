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
    """Work that starts now, and is abandoned at its deadline. Whatever goes wrong is a HarborError."""

    def __init__(self, work: Callable[[], T], seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._future: futures.Future[T] = futures.Future()
        threading.Thread(target=self._do, args=(work,), daemon=True).start()  # a pool's would be joined at exit

    def _do(self, work: Callable[[], T]) -> None:
        try:
            self._future.set_result(work())
        except HarborError as error:
            self._future.set_exception(error)
        except Exception as error:
            self._future.set_exception(Unreachable(f"{type(error).__name__}: {error}"))

    def result(self) -> T:
        try:
            return self._future.result(max(self._deadline - time.monotonic(), 0))
        except futures.TimeoutError:
            raise Unreachable(f"no answer within {self._seconds:g} s") from None

    def or_none(self) -> T | None:
        try:
            return self.result()
        except HarborError:
            return None


class Probe:
    """One link's checks. `fix` is for when they cannot be finished; what they had found by then is kept."""

    def __init__(self, link: str, checks: Callable[[], Iterable[Check]], seconds: float, fix: str) -> None:
        self.link, self._fix = link, fix
        self._found: list[Check] = []
        self._pending = Pending(lambda: self._collect(checks()), seconds)

    def _collect(self, checks: Iterable[Check]) -> None:
        for check in checks:
            self._found.append(check)

    def checks(self) -> list[Check]:
        try:
            self._pending.result()
        except HarborError as error:
            return [*self._found, Check(self.link, "fault", str(error), self._fix)]
        return self._found


def or_else(found: Iterable[Check], all_is_well: Check) -> Iterator[Check]:
    well = True
    for check in found:
        well = False
        yield check
    if well:
        yield all_is_well
