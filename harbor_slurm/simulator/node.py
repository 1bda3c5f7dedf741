"""A simulated node's agent: the real collectors and bundle builder, run in this process on a simulated clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harbor_slurm.agent import registry
from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.config import Settings
from harbor_slurm.gpus.nvidia.codes import SOURCE as NVML
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.rereading import CachedLibrary, SampleCache

if TYPE_CHECKING:
    from harbor_slurm.collectors.child import Collector


@dataclass(frozen=True)
class _SimulatedHost(Host):
    """Gives the stand-in tools' answers without starting them."""

    machine: Machine | None = None

    def command(self, tool: str) -> list[str] | None:
        return [tool] if self.machine and any(line.startswith(f"{tool} ") for line in self.machine.answers) else None

    def wait(self, seconds: float) -> None:
        """Returns at once: a simulated machine does not change during a reading."""

    def run(self, watchdog: Watchdog, tool: str, *arguments: str, seconds: float = 0, feed: str = "") -> str:
        line = " ".join([tool, *(word.rpartition("/")[2] for word in arguments)])
        if line == "ipmitool sel time get":
            return time.strftime("%m/%d/%Y %H:%M:%S", time.gmtime())
        if not self.machine or line not in self.machine.answers:
            raise ToolFailed(f"{tool}: no answer")
        return self.machine.answers[line]


class SimulatedNode:
    """One boot of one machine. Making it reboots the machine.

    `scheduler_config` need not exist. Without `resident`, the bundles are those of a node that has only hooks.
    """

    def __init__(
        self, machine: Machine, clock: Callable[[], float], scheduler_config: Path, resident: bool = True
    ) -> None:
        machine.reboot()
        settings, node_dir = Settings(host_root=str(machine.host_root)), NodeDir(str(machine.folder))
        node_dir.prepare()
        self._machine, self._clock, self._config = machine, clock, str(scheduler_config)
        self._builder = BundleBuilder(settings, node_dir, clock=clock, resident=resident)
        self._builder.node, self._builder.inventory.scheduler_config = machine.name, self._config
        self._builder.gpu_assignments = job_runtime().gpu_assignments(None)
        self.boot = self._builder.boot
        self._host = _SimulatedHost(**vars(registry.host_of(settings)), machine=machine)
        self._entries = [
            entry for entry in registry.entries_for(settings) if entry.make and (entry.at_hook or machine.fitted_out)
        ]
        self._collectors: dict[str, Collector] = {}
        self._samples, self._library, self._watchdog = SampleCache(machine), CachedLibrary(machine), Watchdog()

    def read(self, jobs: list[str]) -> None:
        """Takes a full sample from every collector, while these jobs run."""
        self._machine.save(in_process=True)
        for entry in self._entries:
            if entry.name in self._collectors or not entry.why_absent(self._host):
                sample = self._samples.read(entry.name, partial(self._read_afresh, entry, jobs))
                sample.time = self._clock()
                self._builder.take(sample)
        self._builder.catch_up_on_kernel_log()

    def _read_afresh(self, entry: Entry, jobs: list[str]) -> Sample:
        if entry.at_hook or entry.name not in self._collectors:  # a hook's are made anew, as after an idle spell
            make = self._library.collector if entry.name == NVML else registry.maker(entry, self._host)
            self._collectors[entry.name] = make()
        request = ReadRequest(memo=self._builder.inventory.memos.get(entry.name), jobs=jobs)
        return self._collectors[entry.name].read(request, self._watchdog)

    def hook(self, hook: str, job: str, gpu_ids: str) -> None:
        """Records that a job's `prolog` or `epilog` runs now, around the sample that was just taken."""
        now = self._clock()
        event = JobEvent(hook, now, self._machine.name, job, gpu_ids, "", self._config)
        self._builder.add_hook_event(event, now + (0.001 if hook == "epilog" else -0.001))

    def bundle(self) -> Bundle:
        """Returns what has been read since the last flush, as a heartbeat carries it."""
        return self._builder.bundle()

    def flush(self) -> Bundle:
        """Returns the same, and starts the next bundle."""
        bundle = self._builder.bundle()
        self._builder.flushed()
        return bundle
