"""What simulated nodes send. The real collectors give the layout; noise and counters are made here, for speed."""

import math
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from random import Random

import msgspec
from msgspec.structs import replace

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle, HookEvent, JobOutput, JobProgress, Table
from harbor_slurm.model.digest import Output
from harbor_slurm.model.progress import Log, Progress, Reading, Track
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part
from harbor_slurm.parsers.logs.scan import scan
from harbor_slurm.simulator.fleet import SimulatedFleet

HEARTBEAT, HEALTH_CHECK, ROW, GRID = 20, 300, 60, 10
LINE_EVERY = 10  # seconds between a job's lines of progress
VARIANTS = 8
EPOCH = 1.7e9
PORTS = 64  # of a leaf switch
CRASH = b'Traceback (most recent call last):\n  File "train.py", line 9\nKeyError: 7\n'
# Mean and deviation under load.
GAUGES = {
    "gpu.utilization": (97, 1.5), "gpu.power": (620, 18), "gpu.temperature": (62, 1.5), "gpu.sm_clock": (1900, 25),
    "gpu.memory_temperature": (68, 1.5), "gpu.thermal_margin": (25, 1.5), "sensor.fan_speed": (9000, 150),
    "sensor.temperature": (22, 0.6), "drive.temperature": (38, 0.8),
}  # fmt: skip
# Rises per second. Of the storage, only the first mount is read.
COUNTERS = {
    "net.sent_bytes": 8.1e9, "net.received_bytes": 8.2e9, "ib.wait": 4003, "gpu.capped_ms": 210, "pcie.replays": 0.002,
    "host.cpu_stalled_ms": 7, "host.io_stalled_ms": 6, "storage.reads": 203, "storage.read_ms": 411,
    "storage.read_bytes": 2.7e7, "storage.lookups": 11,
}  # fmt: skip
Fault = Callable[[Table], None]


@cache
def model() -> Bundle:
    """Returns one bundle of a fully equipped machine under a job, which all nodes copy."""
    with tempfile.TemporaryDirectory() as scratch:
        fleet = SimulatedFleet(Path(scratch), ["n0"], fitted_out=True)
        fleet.start(1, ["n0"])
        fleet.run(60)
        return fleet.store.evidence.bundles("n0", fleet.now, fleet.now)[-1]


@lru_cache(4096)
def _values(variant: int, tick: int) -> list[list[float | None]]:
    """Returns a row for each table."""
    rng, rows = Random(tick * VARIANTS + variant), []
    read = next(table.part for table in model().tables if "storage.lookups" in table.names)
    for number, table in enumerate(model().tables):
        row, age = list(table.rows[-1][1]), GRID * (tick + rng.random() * 0.3) - EPOCH + 977 * number
        for i, name in enumerate(table.names):
            if name in GAUGES:
                row[i] = min(round(rng.gauss(*GAUGES[name])), 100 if name == "gpu.utilization" else 10**6)
            elif name in COUNTERS and (table.part == read or not name.startswith("storage.")):
                row[i] = int(COUNTERS[name] * age)
        rows.append(row)
    return rows


@dataclass
class Job:
    """A simulated job."""

    number: int
    start: int
    end: int
    nodes: list[str]
    fails: bool = False
    reported: float = 0  # the time up to which its progress has been sent

    @property
    def id(self) -> str:
        return str(self.number)

    @property
    def name(self) -> str:
        return f"train-{self.number % 20}"

    @property
    def uid(self) -> int:
        return 20_000 + self.number % 200


@dataclass
class Node:
    """A simulated node, whose `faults` alter its readings."""

    number: int
    uploaded: float  # when its last bundle was
    faults: list[Fault] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name, self._started = f"gpu{self.number:04}", self.uploaded - 1
        self._parts = [self._own(part) for part in model().parts]
        self._links = [replace(link, a=self._location(link.a), b=self._location(link.b)) for link in model().links]
        self._locations = [self._location(table.part) for table in model().tables]
        self._gpus = [part for part in self._parts if part.kind == "gpu"]

    def _location(self, location: str) -> str:
        return f"{location}-{self.number // PORTS}" if location.startswith("switch/") else location

    def _own(self, part: Part) -> Part:
        own = {key: f"{part.attrs[key]}{self.number:04x}" for key in ("uuid", "serial") if key in part.attrs}
        return replace(part, id=self._location(part.id), attrs=part.attrs | own)

    def _bundle(self, times: list[float], made: float, **fields: object) -> Bundle:
        samples = [(round(time, 4), _values(self.number % VARIANTS, int(time // GRID))) for time in times]
        tables = [
            Table(location, table.source, table.names, [(time, rows[i]) for time, rows in samples])
            for i, (location, table) in enumerate(zip(self._locations, model().tables, strict=True))
        ]
        for fault in self.faults:
            for table in tables:
                fault(table)
        whole = Bundle(self.name, "boot", made, made, self._started, parts=self._parts, links=self._links)
        return replace(whole, tables=tables, sources=model().sources, **fields)

    def _unsent(self, now: float) -> list[float]:
        """Returns the times of the rows that are in no bundle yet: one a minute, and the latest."""
        return [self.uploaded + ROW * row for row in range(1, int((now - self.uploaded - 1) // ROW) + 1)] + [now]

    def heartbeat(self, now: float, job: Job) -> bytes:
        return _encoded(self._bundle(self._unsent(now), now, jobs=[job.id]))

    def upload(self, now: float, hook: str | None = None, job: str = "") -> bytes:
        """Returns a bundle of all readings since the last, with a hook's event if one is given."""
        gpus, uuids = [part.id for part in self._gpus], [part.device_id for part in self._gpus]
        marks = (
            [HookEvent(job, hook, now - 0.01, now + (0.001 if hook == "epilog" else -0.001), gpus, uuids)]
            if hook
            else []
        )
        made, self.uploaded = self._bundle(self._unsent(now), now + 0.002, hook_events=marks), now
        return wire.encode(made)

    def fortnight(self) -> Bundle:
        """Returns two weeks of the counters whose trends are kept, for a store that has long known the node."""
        hour = self.uploaded // 3600 * 3600
        times = [hour - 3600 * back + edge for back in (*range(336, 26, -6), *range(26, 0, -1)) for edge in (150, 3450)]
        return replace(self._bundle([], hour), tables=[
            Table(location, table.source, table.names, [(time, rows[i]) for time, rows in _history(tuple(times))])
            for i, (location, table) in enumerate(zip(self._locations, model().tables, strict=True))
            if any(reading(name).trend for name in table.names)
        ])  # fmt: skip

    def progress(self, job: Job, now: float, rate: Callable[[float], float] = lambda _: 1840) -> bytes:
        lines = range(int(max(job.reported - job.start, 0) // LINE_EVERY), int((now - job.start) // LINE_EVERY))
        readings = [
            Reading(80 * line, round(rate(at) * Random(job.number + line).gauss(1, 0.01), 2), at, 1, line)
            for line in lines
            for at in [job.start + LINE_EVERY * (line + 1)]
        ][-2000:]
        log, job.reported = (
            Log(1, 0, [(80 * lines.start, 80 * lines.stop)], [Track("plain", 9, "samples/s", readings)]),
            now,
        )
        increment = JobProgress(job.id, job.start, Progress([log], now, now, now, LINE_EVERY))
        return _encoded(Bundle(self.name, "boot", now, now, progress=[increment]))

    def output(self, job: Job) -> bytes:
        digest = scan(f"slurm-{job.id}.out", CRASH if job.fails else b"done\n", iter(()), of_a_job=True)
        read = JobOutput(job.id, job.end, 0, Output([digest]))
        return _encoded(Bundle(self.name, "boot", job.end + 1, job.end + 1, outputs=[read]))

    def run(self, job: Job, until: float) -> Iterator[bytes]:
        """Yields the bundles of the job's Prolog and of the health checks that follow it."""
        yield self.upload(job.start + 0.3, "prolog", job.id)
        while (due := self.next_check()) < min(until, job.end):
            yield self.upload(due)

    def next_check(self) -> float:
        phase = self.number * 7.31 % HEALTH_CHECK
        return ((self.uploaded - phase + 0.001) // HEALTH_CHECK + 1) * HEALTH_CHECK + phase


@lru_cache(2)
def _history(times: tuple[float, ...]) -> list[tuple[float, list[list[float | None]]]]:
    return [(time, _values(0, int(time // GRID))) for time in times]


def _encoded(bundle: Bundle) -> bytes:
    """Encodes a bundle with the quickest compression, because the benchmark runs on the server's cores."""
    return wire.HEADER + zlib.compress(msgspec.json.encode(bundle), 1)


def altered(
    name: str, change: Callable[[float], float], since: float, until: float = math.inf, gpu: int | None = None
) -> Fault:
    """Returns a fault that changes one reading for a time, on one GPU or on every part that has it."""
    location = None if gpu is None else [part.id for part in model().parts if part.kind == "gpu"][gpu]

    def alter(table: Table) -> None:
        if name in table.names and location in (None, table.part):
            at = table.names.index(name)
            table.rows = [
                (time, [*row[:at], round(change(row[at])), *row[at + 1 :]] if since <= time < until else row)
                for time, row in table.rows
            ]

    return alter
