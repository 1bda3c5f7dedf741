"""A stretch of one boot in which the clock was never set back, so that times tell the order of things.

A bundle's `boot` names its era. The centre joins no readings of two, and gives a job those of its own.
"""

import time

from msgspec import Struct

from harbor_slurm.node.disk import recall, remember

STEP = 5  # seconds; a clock that is slewed takes the monotonic one along


class _Setting(Struct):
    boot: str
    name: str
    booted: float  # by the clock as it is set
    setbacks: int = 0  # in the name, since a clock that is set right twice has the same `booted` twice


class Era:
    def __init__(self, path: str, boot: str) -> None:
        self._path, self._known = path, _Setting(boot, boot, 0)
        self.follow_the_clock()

    @property
    def name(self) -> str:
        return self._known.name

    def step(self) -> float:
        """By how much the clock has been set since it was last followed."""
        step = time.time() - time.monotonic() - self._known.booted
        return step if abs(step) > STEP else 0

    def follow_the_clock(self) -> None:
        """The recorder and the one-shot hooks agree through a file."""
        saved, booted = recall(self._path, _Setting), time.time() - time.monotonic()
        if saved and saved.boot == self._known.boot and (not self._known.booted or abs(saved.booted - booted) <= STEP):
            self._known = saved
        if step := self.step():
            boot, setbacks = self._known.boot, self._known.setbacks + (step < 0)
            name = f"{boot}@{booted:.0f}+{setbacks}" if step < 0 else self.name
            self._known = _Setting(boot, name, booted, setbacks)
            remember(self._path, self._known, 0o644)
