"""Limits what is spent to a steady rate, with a reserve for bursts: processor time, or calls to the scheduler."""

import threading
import time
from collections.abc import Callable


class TokenBucket:
    """Fills at `per_second` until it holds `reserve`. Any thread may use it."""

    def __init__(self, per_second: float, reserve: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._reserve, self._clock = per_second, reserve, clock
        self._left, self._counted = reserve, clock()
        self._lock = threading.Lock()

    def _change(self, by: float, at_least: float = float("-inf")) -> bool:
        with self._lock:
            now = self._clock()
            self._left, self._counted = min(self._left + (now - self._counted) * self._rate, self._reserve), now
            if enough := self._left >= at_least:
                self._left += by
            return enough

    def take_one(self) -> bool:
        """Spends one token and returns True, if there is one."""
        return self._change(-1, at_least=1)

    def charge(self, amount: float) -> None:
        """Spends this much, even if that leaves a debt."""
        self._change(-amount)

    def work(self, task: Callable[[], object]) -> None:
        """Runs the task unless the bucket is in debt, and then charges the processor time that it took."""
        if self._change(0, at_least=0):
            began = time.thread_time()
            try:
                task()
            finally:
                self.charge(time.thread_time() - began)
