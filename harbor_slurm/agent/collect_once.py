"""Reads every collector once, side by side, for a one-shot hook or `harbor check`."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from harbor_slurm.agent import snapshot, state
from harbor_slurm.agent.inventory import Inventory
from harbor_slurm.agent.registry import SWITCHED_OFF, entries_for, host_of, is_on, maker, refuse_unknown_names
from harbor_slurm.collectors import mounts, pcie
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.files import listing
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.config import Settings
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import disk

if TYPE_CHECKING:
    from harbor_slurm.collectors.child import Collector

LOCK_WITHIN = 1.0  # seconds that a reading waits for an earlier one of the same source


class SinglePass:
    """One reading of each collector, each in a child of its own."""

    def __init__(self, settings: Settings, node_dir: state.NodeDir, with_gpus: bool, alone: bool = False) -> None:
        """With `alone`, the node has at most one reader of a source, so that hung ones do not pile up job by job."""
        refuse_unknown_names(settings)
        host, inventory = host_of(settings), disk.recall(node_dir.inventory, Inventory)
        # A memo says how far a source has read. A check reads everything, but needs to know which mounts to expect.
        memos = inventory.memos if inventory else {}
        self._memos = {name: memo for name, memo in memos.items() if alone or name == mounts.SOURCE}
        idle = alone and not job_runtime().started_for_a_job() and not listing(node_dir.jobs)  # as at a health check
        self._jobs: list[str] | None = [] if idle else None
        self._locks = node_dir.root if alone else None
        if alone:
            with suppress(OSError):
                node_dir.prepare()
        self._children: dict[str, Child] = {}
        self._samples: list[Sample] = []
        self._waiting: dict[str, tuple[Callable[[], Collector], float]] = {}
        for entry in (entry for entry in entries_for(settings) if entry.make):
            if not is_on(settings, entry.name):
                self._samples.append(snapshot.unanswered(entry.name, SWITCHED_OFF))
            elif reason := entry.why_absent(host):
                self._samples.append(absent := Sample(entry.name, time.time()))
                absent.absent = reason
            elif with_gpus or entry.name not in GPU_SOURCES:
                self._waiting[entry.name] = maker(entry, host), entry.deadline
        self._give_up = time.monotonic() + LOCK_WITHIN

    @property
    def unfinished(self) -> bool:
        return bool(self._children or self._waiting)

    def collect(self, seconds: float) -> list[Sample]:
        """Returns the samples that arrive within `seconds`. sysfs is first, so that every GPU has an address."""
        until = time.monotonic() + seconds
        while self.unfinished and time.monotonic() < until:
            self._start_waiting()
            pipes = [child.replies for child in self._children.values()]
            answered = select.select(pipes, [], [], 0.02 if self._waiting else 0.25)[0]
            for name, child in list(self._children.items()):
                if child.replies in answered or child.hung():
                    self._samples += snapshot.finish(self._children.pop(name), name)
        samples, self._samples = self._samples, []
        return sorted(samples, key=lambda sample: sample.source != pcie.SOURCE)

    def finish(self, seconds: float) -> list[Sample]:
        """As `collect`, and then ends the children that have not answered, with a gap for each."""
        samples = self.collect(seconds)
        return samples + [sample for name, child in self._children.items() for sample in snapshot.finish(child, name)]

    def _start_waiting(self) -> None:
        for name, (make, deadline) in list(self._waiting.items()):
            lock, taken = None, False
            with suppress(OSError):  # with nowhere to keep a lock, read all the same
                taken = self._locks is not None and (lock := disk.lock(f"{self._locks}/{name}.lock")) is None
            if taken and time.monotonic() < self._give_up:
                continue
            del self._waiting[name]
            if taken:
                self._samples.append(snapshot.unanswered(name, f"an earlier reading of {name} has not ended"))
                continue
            try:
                self._children[name] = Child(make, lock, deadline=deadline)
            except OSError as error:
                self._samples.append(snapshot.unstarted(name, error))
            else:
                self._children[name].ask(ReadRequest(memo=self._memos.get(name), jobs=self._jobs))
            if lock is not None:
                os.close(lock)  # the child has it now, for as long as it lives
