"""Turns samples, kernel messages and job events into bundles, for the recorder, the one-shot hook and `check`."""

import time
from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import replace

from harbor_slurm.agent import state
from harbor_slurm.agent.clock_epoch import ClockEpoch
from harbor_slurm.agent.inventory import Device, Inventory
from harbor_slurm.agent.orphan_processes import count_orphans
from harbor_slurm.agent.readiness import add_readiness
from harbor_slurm.agent.registry import SWITCHED_OFF, host_of, is_on
from harbor_slurm.agent.ring import Ring, RingEntry
from harbor_slurm.agent.segment import Segment
from harbor_slurm.collectors import identity, kernel_log
from harbor_slurm.collectors.kernel_log import Cursor, KernelLog
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.config import Settings
from harbor_slurm.model import locations
from harbor_slurm.model.bundle import Bundle, HookEvent
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.model.records import Event, Gap
from harbor_slurm.schedulers.runtime import JobEvent, NodeGpus, Relation
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import disk

Alarm = tuple[object, ...]  # a sign of a fault: its location, its name and its values


class BundleBuilder:
    """Holds the evidence since the last bundle and the node's inventory.

    Each method that adds evidence returns the alarms in it. With a `ring`, it also writes everything there.
    """

    def __init__(
        self,
        settings: Settings,
        node_dir: state.NodeDir,
        resident: bool = False,
        ring: Ring | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._node_dir, self._ring, self._clock = node_dir, ring, clock
        self._recording_since = clock() if resident else None
        self._confined = job_runtime().confined_to_a_job()
        self.node = node_dir.node_name()
        self.boot = identity.boot_id(settings.host_root)
        self.clock_epoch = ClockEpoch(node_dir.clock_epoch, self.boot)
        self.sources: dict[str, str] = {}
        self.running: dict[str, list[str]] | None = None  # each job's GPUs, where the recorder knows them
        self._host = host_of(settings)
        # A hook waits one second for the recorder.
        self.gpu_assignments = job_runtime().gpu_assignments(0.5 if resident else 5)
        self.segment = Segment()
        self.inventory = disk.recall(node_dir.inventory, Inventory) or Inventory(self.boot)
        self._saved_inventory = msgspec.json.encode(self.inventory)
        self.inventory.enter_boot(self.boot)
        self.inventory.forget(
            [location for location, device in self.inventory.devices.items() if self._is_ignored(device)]
        )
        self._reads_kernel_log = is_on(settings, kernel_log.SOURCE)
        cursor = disk.recall(node_dir.cursor, Cursor)
        self.kernel_log = KernelLog(
            settings.host_root, cursor if cursor and cursor.boot == self.boot else Cursor(self.boot)
        )

    def _is_ignored(self, device: Device) -> bool:
        name = str(device.attrs.get("name"))
        return self._host.ignores_port(name) if device.kind == "nic" else self._host.ignores(name)

    def take(self, sample: Sample, keep: bool = True) -> list[Alarm]:
        """Adds a collector's sample. With `keep`, its rows are not thinned away."""
        self.inventory.update(sample, self._confined)
        if sample.source in GPU_SOURCES and (sample.error or sample.parts or sample.enumeration == []):
            booting = identity.is_booting(self._host.root)
            configured = self.gpu_assignments.configured(self.node, self.inventory.scheduler_config)
            add_readiness(sample, self.inventory, configured, booting, self._confined)
        if self.running is not None:
            count_orphans(sample, self.running, self._host.root)
        trouble = [
            reason for location, name, reason, _ in sample.gaps if (location, name) == (locations.NODE, sample.source)
        ]
        self.sources[sample.source] = sample.absent or next(iter(trouble), "")
        at = round(sample.time, 4)
        gaps = [
            Gap(location, name, at, at, reason, unsupported)
            for location, name, reason, unsupported in sample.gaps
            if name not in GPU_SOURCES or self.inventory.gpus() or not unsupported  # no GPU, so no driver
        ]
        events = [
            Event(location, name, max(began, 0), fields, last=last, quote=quote, line=number)
            for location, name, began, last, fields, quote, number in sample.events
        ]
        return self._note(RingEntry(at, self.clock_epoch.name, sample.source, sample.values, keep, events, gaps))

    def read_kernel_log(self) -> list[Alarm]:
        """Adds the next batch of kernel records. `kernel_log.behind` then tells whether more are waiting."""
        now = self._clock()
        off = [Gap(locations.NODE, kernel_log.SOURCE, now, now, SWITCHED_OFF)]
        events, gaps = self.kernel_log.read(now) if self._reads_kernel_log else ([], off)
        self.sources[kernel_log.SOURCE] = gaps[0].reason if gaps else ""
        return (
            self._note(RingEntry(self._clock(), self.clock_epoch.name, events=events, gaps=gaps))
            if events or gaps
            else []
        )

    def catch_up_on_kernel_log(self) -> list[Alarm]:
        alarms = self.read_kernel_log()
        while self.kernel_log.behind:
            alarms += self.read_kernel_log()
        return alarms

    def note_unkillable(self, call: JobEvent) -> list[Alarm]:
        event = Event(locations.NODE, "slurm.unkillable", call.called, {"job": call.job})
        return self._note(RingEntry(call.called, self.clock_epoch.name, events=[event]))

    def _node_gpus(self) -> NodeGpus:
        inventory = self.inventory
        labels = {location: inventory.devices[location].attrs for location in inventory.gpus()}
        return NodeGpus(self.node, labels, inventory.scheduler_config, inventory.needs_a_driver(), inventory.most_given)

    def learn_from(self, call: JobEvent) -> None:
        """Notes what a hook tells of the scheduler's set-up."""
        inventory = self.inventory
        inventory.scheduler_config = call.config or inventory.scheduler_config
        ids = [int(text) + 1 for text in call.gpu_ids.split(",") if text.isdecimal() and len(text) < 4]
        inventory.most_given = max([inventory.most_given, *ids])

    def gpus_of(self, call: JobEvent) -> tuple[list[str], Relation]:
        """Returns the locations of the job's GPUs, and how surely they are its own."""
        self.learn_from(call)
        return self.gpu_assignments.devices(call.gpu_ids, call.visible, self._node_gpus())

    def add_hook_event(self, call: JobEvent, at: float) -> None:
        """Records a job's start or end with its GPUs. The job's readings begin, or stop, at `at`."""
        gpus, relation = self.gpus_of(call)
        uuids = [str(self.inventory.devices[location].attrs.get("uuid", "")) for location in gpus]
        hook = "prolog" if call.hook == "prolog" else "epilog"
        hook_event = HookEvent(call.job, hook, call.called, at, gpus, uuids, relation)  # type: ignore[arg-type]
        self._note(RingEntry(at, self.clock_epoch.name, hook_events=[hook_event]))

    def learn_name(self, name: str) -> None:
        """Takes the scheduler's name for this node, and saves it for the commands that run outside a hook."""
        if name and name != self.node:
            self.node = name
            disk.remember(self._node_dir.name, name, 0o644)

    def follow_the_clock(self) -> None:
        """Takes note of a step of the clock. Flush first, so that no bundle holds times from both sides of it."""
        before = self.clock_epoch.name
        self.clock_epoch.follow_the_clock()
        if self.clock_epoch.name != before:
            self._recording_since = self._clock()

    def _note(self, entry: RingEntry) -> list[Alarm]:
        if self._ring:
            self._ring.append(entry)
        return self.replay(entry)

    def replay(self, entry: RingEntry) -> list[Alarm]:
        """Adds an entry to the next bundle without writing it to the ring."""
        alarms: list[Alarm] = [
            (location, name, values[name])
            for location, values in entry.values.items()
            for name in self.segment.add_row(location, entry.source, (entry.time, values), entry.keep)
        ]
        for event in entry.events:
            self.segment.add_event(event)
            alarms.append((event.part, event.name, *event.fields.values()))
        for gap in entry.gaps:
            self.segment.add_gap(gap)
        self.segment.hook_events += entry.hook_events
        return alarms

    def bundle(self, jobs: list[str] | None = None) -> Bundle:
        """Returns the evidence since the last flush. A heartbeat also lists the running `jobs`."""
        tables, events, gaps = self.segment.contents()
        parts, links = self.inventory.parts(), self.inventory.all_links()
        return Bundle(
            self.node, self.clock_epoch.name, self._clock() - self.clock_epoch.step(), time.monotonic(),
            self._recording_since, events, list(self.segment.hook_events), jobs or [], self.sources, parts, links,
            tables, gaps,
        )  # fmt: skip

    def history(self, entries: Iterable[RingEntry]) -> Bundle:
        """Returns a bundle of these entries' readings, unthinned."""
        segment = Segment()
        for entry in entries:
            for location, values in entry.values.items() if entry.boot == self.clock_epoch.name else ():
                segment.add_row(location, entry.source, (entry.time, values), keep=True)
        return replace(self.bundle(), tables=segment.contents()[0], events=[], gaps=[], hook_events=[])

    def flushed(self) -> None:
        """Starts the next bundle, and saves how far the node has read. Call it once the last is in the spool."""
        self.segment.clear()
        if self._ring:
            self._ring.append(RingEntry(self._clock(), self.clock_epoch.name, flushed=True))
        disk.remember(self._node_dir.cursor, self.kernel_log.cursor)
        inventory = msgspec.json.encode(self.inventory)
        # Anyone may read the file, since `harbor check` compares with it.
        if inventory != self._saved_inventory and disk.remember(self._node_dir.inventory, self.inventory, 0o644):
            self._saved_inventory = inventory
