"""Bundles: how evidence is spooled, sent and stored. The text `HARBOR2\\n`, then zlib-compressed JSON."""

import zlib
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import JobId
from harbor_slurm.model.progress import Progress
from harbor_slurm.model.records import Event, Gap, Link, Number, Part, Time
from harbor_slurm.util.errors import BadInput

T = TypeVar("T")
HEADER = b"HARBOR2\n"
READABLE = (HEADER, b"HARBOR1\n")  # the first version has job ids as numbers
HEADING_BYTES = 2048
MAX_BYTES = 4 << 20
MAX_EXPANDED_BYTES = 32 << 20
NodeName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}\Z")]
Row = tuple[Time, list[Number | None]]


class NewerFormat(BadInput):
    """A later release wrote it; it is worth keeping until this one is upgraded."""


class Table(Struct):
    """The readings of one part from one source, by position: each row has a value or null for each name."""

    part: str
    source: str
    names: list[str]
    rows: list[Row]

    def __post_init__(self) -> None:
        width = len(self.names)
        for _, values in self.rows:
            if len(values) != width:
                raise ValueError("a row does not match its table's names")

    def columns(self, only: Container[str | None] | None = None) -> Iterator[tuple[str, list[tuple[float, float]]]]:
        """Yields each reading's name with its times and values, if it has any."""
        for i, name in enumerate(self.names):
            if only is not None and name not in only:
                continue
            points = [(time, value) for time, values in self.rows if (value := values[i]) is not None]
            if points:
                yield name, points


class HookEvent(Struct, omit_defaults=True):
    """A job's Prolog or Epilog on one node. The job had the node from the one to the other."""

    job: JobId
    hook: Literal["prolog", "epilog"]
    called: Time  # by the hook's own account, so that two records of one call are seen as one
    time: Time  # the job's readings start here (Prolog) or end here (Epilog)
    gpus: list[str] = []
    uuids: list[str] = []
    relation: Literal["uses", "shares", "may_use"] = "uses"

    def __post_init__(self) -> None:
        self.job = str(self.job)


class JobOutput(Struct):
    """What a node read of a job's output."""

    job: JobId
    time: Time  # of the Epilog
    utc_offset: Annotated[int, Meta(gt=-86_400, lt=86_400)]
    output: Output

    def __post_init__(self) -> None:
        self.job = str(self.job)


class JobProgress(Struct):
    """What a node read of a job's speed."""

    job: JobId
    time: Time  # tells the attempt: the call of its Prolog while it is followed, of its Epilog afterwards
    progress: Progress  # to be merged with the others of that attempt

    def __post_init__(self) -> None:
        self.job = str(self.job)


class Bundle(Struct, omit_defaults=True):
    """One node's evidence over some minutes. Its keys, and those of all that it holds, are a stored format."""

    node: NodeName
    boot: str
    made: Time
    monotonic: float
    recording_since: Time | None = None  # when the recorder started; None from a one-shot hook
    # What a `Heading` needs comes before the bulk, and ends with `sources`.
    events: list[Event] = []
    hook_events: list[HookEvent] = msgspec.field(default_factory=list, name="marks")
    jobs: list[JobId] = []  # those that the node takes to be running
    sources: dict[str, str] = {}  # each collector, with why it has nothing; empty if it works
    parts: list[Part] = []
    links: list[Link] = []
    tables: list[Table] = []
    gaps: list[Gap] = []
    outputs: list[JobOutput] = []
    progress: list[JobProgress] = []

    def __post_init__(self) -> None:
        self.jobs = [str(job) for job in self.jobs]

    def span(self) -> tuple[float, float]:
        """Returns the earliest and the latest time in it."""
        times = [row[0] for table in self.tables for row in table.rows]
        times += [event.time for event in self.events] + [hook_event.time for hook_event in self.hook_events]
        times += [gap.since for gap in self.gaps] + [self.made]
        return min(times), max(times)


class Heading(Struct):
    """The start of a heartbeat, which the server can read without decoding its readings."""

    node: NodeName
    boot: str
    made: Time
    monotonic: float
    recording_since: Time | None = None
    jobs: list[JobId] = []
    events: list[msgspec.Raw] = []
    hook_events: list[msgspec.Raw] = msgspec.field(default_factory=list, name="marks")
    sources: dict[str, str] = {}

    def __post_init__(self) -> None:
        self.jobs = [str(job) for job in self.jobs]


_bundles, _headings = msgspec.json.Decoder(Bundle), msgspec.json.Decoder(Heading)


def encode(bundle: Bundle) -> bytes:
    return HEADER + zlib.compress(msgspec.json.encode(bundle))


def decode(data: bytes) -> Bundle:
    return parse(inflate(data))


def parse(text: bytes) -> Bundle:
    """Returns the bundle in JSON that `inflate` gave."""
    return _read(_bundles, text)


def heading(data: bytes) -> Heading:
    """Returns a heartbeat's heading, from its first bytes where it can."""
    with suppress(zlib.error, BadInput):
        start, bulk, _ = zlib.decompressobj().decompress(data[len(HEADER) :], HEADING_BYTES).partition(b',"parts":[')
        if bulk and data.startswith(READABLE) and (parsed := _read(_headings, start + b"}")).sources:
            return parsed
    return _read(_headings, inflate(data))


def _read(decoder: "msgspec.json.Decoder[T]", text: bytes) -> T:
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"the bundle is damaged: {error}") from None


def inflate(data: bytes) -> bytes:
    """Returns a bundle's JSON. Raises BadInput if it is damaged or too large."""
    if not data.startswith(READABLE):
        if data.startswith(b"HARBOR") and data[6:12].partition(b"\n")[0].isdigit() and b"\n" in data[:12]:
            raise NewerFormat("the bundle has a newer format than this release reads: upgrade the server")
        raise BadInput("not an evidence bundle")
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(data[len(HEADER) :], MAX_EXPANDED_BYTES)
    except zlib.error as error:
        raise BadInput(f"the bundle is damaged: {error}") from None
    if inflater.unconsumed_tail or len(text) == MAX_EXPANDED_BYTES:
        raise BadInput(f"the bundle expands to more than {MAX_EXPANDED_BYTES >> 20} MiB")
    if not inflater.eof:
        raise BadInput("the bundle is truncated")
    if inflater.unused_data:
        raise BadInput("the bundle has bytes after its end")
    return text
