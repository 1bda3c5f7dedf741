"""What may be spent at a steady rate, with a reserve for bursts: seconds of a processor, or calls to Slurm."""

import threading
import time
from collections.abc import Callable


class TokenBucket:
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
        return self._change(-1, at_least=1)

    def work(self, task: Callable[[], object]) -> None:
        """Unless it is in debt. The task's processor time is charged afterwards."""
        if self._change(0, at_least=0):
            began = time.thread_time()
            try:
                task()
            finally:
                self._change(began - time.thread_time())
