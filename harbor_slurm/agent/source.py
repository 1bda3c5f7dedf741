"""The recorder's handle on one collector and the child that runs it."""

import time
from collections.abc import Callable

from harbor_slurm.agent import snapshot
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.sample import ReadRequest, Sample

STILL_HUNG_AFTER = 1.0  # seconds after which the next child of a hung source counts as hung too


class Source:
    """At most one working child, started when it is needed. With `abandons`, a hung one is ended and replaced."""

    def __init__(self, name: str, start: Callable[[], Child], abandons: bool = True) -> None:
        self.name = name
        self._start, self._abandons = start, abandons
        self._child: Child | None = None
        self._ended: list[Child] = []
        self._hung = False  # until it answers again
        self.asked: ReadRequest | None = None

    def fileno(self) -> int | None:
        return self._child.replies if self._child else None

    @property
    def hung(self) -> bool:
        """Whether it has hung and shows no sign of recovery."""
        return self._hung and (self.stalled > STILL_HUNG_AFTER or not all(child.gone() for child in self._ended))

    @property
    def stalled(self) -> float:
        """The seconds for which the current reading has made no progress."""
        return self._child.stalled if self._child and self.asked else 0

    def ready(self) -> bool:
        """Returns whether it can be asked now."""
        self._ended = [child for child in self._ended if not child.gone()]
        # A child that has just been ended may still be on its way out; one that hung may never go.
        return self.asked is None and len(self._ended) < (1 if self._hung else 2)

    def ask(self, request: ReadRequest) -> Sample | None:
        """Starts a reading. Returns a gap if there will be no answer."""
        try:
            self._child = self._child or self._start()
        except OSError as error:
            return snapshot.unstarted(self.name, error)
        self._child.ask(request)
        self.asked = request
        return None

    def hurry(self) -> None:
        """Asks the child to cut its reading short."""
        if self._child and self.asked:
            self._child.watchdog.hurry = True

    def receive(self) -> Sample | None:
        """Returns the child's sample when its pipe is readable, or None if it left without having been asked."""
        assert self._child
        sample, asked, self.asked = self._child.receive(), self.asked, None
        if sample is None:
            self.end()
            return snapshot.unanswered(self.name, f"reading {self.name} crashed") if asked else None
        self._hung = False
        return sample

    def watch(self) -> list[Sample]:
        """Returns samples that report a hang for as long as it lasts, and abandons the child. Call it at every tick."""
        samples = []
        if self._child and self.asked and self._child.hung():
            samples.append(snapshot.hang(self.name, self._child.stalled_since))
            self._hung = True
            if self._abandons:
                self.end()
        if samples or self.hung:
            samples.append(snapshot.hang(self.name, time.time()))
        return samples

    def end(self) -> None:
        if self._child:
            self._child.end()
            self._ended.append(self._child)
        self._child = self.asked = None

    @property
    def open(self) -> bool:
        """Whether it has a child."""
        return self._child is not None
