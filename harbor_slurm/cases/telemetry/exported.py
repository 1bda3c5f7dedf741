"""Adds what exporters saw of one node during a run to its record, where Harbor's own readings leave room.

A scrape shows a change some time after it happened. One that may have come just before the run, or just after,
counts only against a run that failed, and makes its part a suspect at most if another job may have had it.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.cases.telemetry.exported_parts import SENSORS, located
from harbor_slurm.model import locations
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Event, Gap, Point, Series
from harbor_slurm.telemetry import samples
from harbor_slurm.telemetry.exported_devices import ExportedDevice
from harbor_slurm.telemetry.exporters import Plan
from harbor_slurm.telemetry.mapping import PartRules

GAP_NAME = "prometheus"
SILENCE = 120  # seconds without a sample that are worth telling
BOOT_JITTER = 60


@dataclass
class RunOnNode:
    """A run's time on one node, by the scheduler's clock, which is taken to be Prometheus's too."""

    ids: set[str]
    since: float
    until: float
    failed: bool
    running: bool = False
    node_down: bool = False
    hooked: bool = False  # both hooks ran
    recorded: bool = False  # a recorder covered it
    followed: Callable[[float], bool] = field(default=lambda _: False)  # had another job begun there by that time?


def lacks(record: NodeRecord, run: RunOnNode, rules: PartRules) -> bool:
    """Whether these rules could add anything. They cannot if a recorder read such parts all through the run."""
    kinds = SENSORS if rules.on in SENSORS else (rules.on,)
    theirs = {location for location, part in record.parts.items() if part.kind in kinds}
    gives = rules.gives
    return not (run.recorded and any(series.part in theirs and series.name in gives for series in record.series))


class Exported:
    """What exporters show of one node during a run. It is false if they show nothing."""

    def __init__(
        self, record: NodeRecord, run: RunOnNode, devices: list[ExportedDevice], ignores: Callable[[str], bool]
    ) -> None:
        self._record, self._run = record, run
        self._located = located(record, [device for device in devices if self._is_of_the_run(device)], ignores)
        self._alive_until, self.stayed_up = self._life()
        self.doubtful: set[str] = set()  # parts whose trouble may belong to the job before or after

    def __bool__(self) -> bool:
        return bool(self._located)

    def _is_of_the_run(self, device: ExportedDevice) -> bool:
        slack = 1.5 * samples.interval(device.scrapes)
        return device.scrapes[0] <= self._run.until + slack and device.scrapes[-1] >= self._run.since - slack

    def _life(self) -> tuple[float | None, bool]:
        """Returns until when the node ran in the job's boot, if that is known, and whether it outlasted the run."""
        run = self._run
        boots = next((device.signals["boot-time"] for _, device in self._located if "boot-time" in device.signals), [])
        if not (boots := [point for point in boots if point[0] >= run.since]):
            return None, False
        times = [time for time, boot in boots if boot <= max(boots[0][1], run.since) + BOOT_JITTER]
        last = [time for time in times if time >= run.until - 450]
        steady = len(last) > 1 and last[0] < run.until - 300 and all(b - a <= SILENCE for a, b in pairwise(last))
        stayed_up = steady and times[-1] >= run.until and boots[0][1] <= run.since + BOOT_JITTER
        return times[-1] if len(times) < len(boots) or (run.node_down and not stayed_up) else math.inf, stayed_up

    def allocation(self) -> tuple[list[str], str] | None:
        """Returns the GPUs that carry the job's id as a label, and its relation to them, if any does."""
        run, own_gpus, shared = self._run, [], False
        for location, device in self._located:
            if times := {time for job in run.ids for time in device.jobs.get(job, ())}:
                own_gpus.append(location)
                others = (theirs for job, theirs in device.jobs.items() if job not in run.ids)
                shared |= "mig" in device.labels or any(not times.isdisjoint(theirs) for theirs in others)
        return (list(dict.fromkeys(own_gpus)), "shares" if shared else "uses") if own_gpus else None

    def add(self, plan: Plan, offset: float) -> None:
        """Adds the readings to a record that is already cut to the run.

        `offset` is how far the node's clock is ahead.
        """
        record, run = self._record, self._run
        own = {(series.part, series.name) for series in record.series if series.points}
        taken: set[tuple[str, str]] = set()
        for location, device in self._located:
            for name, points in device.readings.items():
                # The hooks' two readings of an error counter are exact. Of anything else they miss the middle.
                exact = run.hooked and reading(name).kind == "counter" and not reading(name).busy
                if (location, name) in taken or ((location, name) in own and (run.recorded or exact)):
                    continue
                if points := self._cut(location, device, name, points):
                    taken.add((location, name))
                    record.series.append(
                        Series(location, name, device.source, "", [(time + offset, value) for time, value in points])
                    )
            if "last-xid" in device.signals and not self._kernel_log_was_read():
                self._add_xids(location, device, offset)
            for since, until in self._silences(device, plan):
                reason = "Prometheus has no samples for part of the run"
                record.gaps.append(Gap(location, device.source, since + offset, until + offset, reason))
            if device.kind == "gpu":
                for name in (name for name, kind in READINGS.items() if kind.vital and name != "gpu.lost"):
                    if (location, name) not in own | taken and name not in device.readings:
                        self._gap(location, name, f"{device.source} gave no usable sample", offset)
        if taken and plan.thinned:
            reason = f"the middle of the run was read only every {round(plan.step / 60)} min"
            record.gaps.append(
                Gap(locations.NODE, GAP_NAME, plan.thinned[0] + offset, plan.thinned[1] + offset, reason)
            )

    def _gap(self, location: str, name: str, reason: str, offset: float) -> None:
        self._record.gaps.append(Gap(location, name, self._run.since + offset, self._run.until + offset, reason))

    def _kernel_log_was_read(self) -> bool:
        return (self._run.hooked or self._run.recorded) and not any(gap.name == "kernel" for gap in self._record.gaps)

    def _last_that_counts(self, device: ExportedDevice) -> float:
        """Returns the time of the first scrape that must show whatever happened in the run."""
        run, scrapes = self._run, device.scrapes
        last = scrapes[min(bisect_left(scrapes, run.until + device.lag), len(scrapes) - 1)] if run.failed else run.until
        return last if device.kind in SENSORS else min(last, self._alive_until or math.inf)

    def _cut(self, location: str, device: ExportedDevice, name: str, points: list[Point]) -> list[Point]:
        """Returns the points of one reading that belong to the run."""
        run, kind = self._run, reading(name)
        if run.node_down and self._alive_until is None and name.endswith(".link_downed"):
            return []  # a node that dies or restarts takes its links down
        first, last = run.since + device.lag, self._last_that_counts(device)
        inside = [point for point in points if first <= point[0] <= min(run.until, last)]
        if not run.failed or kind.busy or not (kind.alarm or kind.kind == "counter"):
            return inside
        before = [point for point in points if point[0] <= run.since][-1:] if kind.alarm and not run.hooked else []
        after = [point for point in points if max(run.until, first - 0.001) < point[0] <= last]
        baseline = (inside or before)[-1:]
        after = [point for point in after if baseline and point[1] != baseline[0][1]][:1]
        rose_at_the_start = bool(before and inside) and kind.kind == "counter" and before[0][1] < inside[0][1]
        if kind.alarm and len({value for _, value in inside}) < 2:
            if rose_at_the_start or (after and (not inside or run.followed(after[0][0]))):
                self.doubtful.add(location)
            if rose_at_the_start or (after and not inside):
                return before + inside + after
        return inside + after if inside else []

    def _add_xids(self, location: str, device: ExportedDevice, offset: float) -> None:
        """Adds an event for each change of the gauge that holds a GPU's last error code.

        The gauge keeps that code for good, and may be absent until there is one.
        """
        record, run, last = self._record, self._run, self._last_that_counts(device)
        logged = {
            event.fields.get("code") for event in record.events if (event.part, event.name) == (location, "kernel.xid")
        }
        held = 0
        for time, value in device.signals["last-xid"]:
            if (code := int(value)) in (0, held):
                continue
            held, index = code, bisect_left(device.scrapes, time)
            earliest = device.scrapes[index - 1] - device.lag if index else -math.inf
            if time > last or code in logged:
                continue
            if not index or time <= run.since or (earliest < run.since and not run.failed):
                reason = f"{device.source} shows an Xid {code} that is not known to be of this run, and hides a repeat"
                self._gap(location, device.source, reason, offset)
                continue
            if earliest < run.since or (time > run.until and run.followed(time)):
                self.doubtful.add(location)
            at = min(time, run.until) + offset
            event = Event(
                location, "kernel.xid", at, {"code": code}, quote=f"first shown by {device.source} at {iso(time)}"
            )
            event.between = (min(earliest + offset, at), at)
            record.events.append(event)

    def _silences(self, device: ExportedDevice, plan: Plan) -> list[tuple[float, float]]:
        """Returns the periods of the run in which the device was not scraped."""
        run, usual = self._run, max(3 * samples.interval(device.scrapes), SILENCE)
        times = [run.since, *(time for time in device.scrapes if run.since < time < run.until), run.until]
        first, last = plan.thinned or (math.inf, math.inf)
        return [(a, b) for a, b in pairwise(times) if b - a > usual + (plan.step if b > first and a < last else 0)]
