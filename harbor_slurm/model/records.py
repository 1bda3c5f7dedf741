"""The five records that all evidence is made of. Times are seconds since 1970, UTC."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Time = Annotated[float, Meta(ge=0, lt=1e11)]
Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Number = Whole | Annotated[float, Meta(ge=-1e20, le=1e20)]  # so that no sum or square overflows
Scalar = str | int | float
Point = tuple[float, float]


class Part(Struct, omit_defaults=True):
    """Something that can be at fault. Its id names a location, such as a slot, whichever device is in it."""

    id: str
    kind: str
    attrs: dict[str, str | Number] = {}
    node: str | None = None

    @property
    def device_id(self) -> str:
        """Identifies the device at this location. An index, a minor or a serial cannot: they shift, or are shared."""
        return str(self.attrs.get("uuid", ""))

    @property
    def device(self) -> str | None:
        """The name that people know it by, such as `gpu3`."""
        if "name" in self.attrs:
            return str(self.attrs["name"])
        if "index" in self.attrs:
            return f"{self.kind}{self.attrs['index']}"
        return f"{self.kind} {self.attrs['pci']}" if "pci" in self.attrs else None


class Link(Struct, frozen=True, omit_defaults=True):
    """`a` depends on `b`. A job `uses` a part, `shares` it with other jobs, or `may_use` it."""

    a: str
    relation: str
    b: str
    since: Time | None = None
    until: Time | None = None


class Series(Struct):
    """One reading of one part over time, from one source and one boot."""

    part: str
    name: str
    source: str
    boot: str
    points: list[Point]  # other series may share the list: replace it, and never change it


class RankLocation(Struct, frozen=True):
    """A global rank, and where it ran."""

    rank: Whole
    node: str | None = None
    cuda_device: Whole | None = None  # as the process numbered its GPUs
    pci: str | None = None


class Event(Struct, omit_defaults=True):
    """Something that happened to a part, or a burst of such things. Most come from a log's line."""

    part: str
    name: str
    time: Time
    fields: dict[str, str | Number] = {}
    count: Whole = 1
    last: Time | None = None  # of a burst
    quote: str | None = None
    file: str | None = None
    line: Whole | None = None
    basis: Literal["machine", "job"] = "machine"
    between: tuple[Time, Time] | None = None  # where its line has no time of its own, and `time` is a guess
    context: list[str] = []  # the lines around it
    last_line: int | None = None  # of a burst
    untied: bool = False  # the times at hand cannot show that it fell within the job
    past: bool = False  # its node has booted, or its part was reset, since
    ranks: list[RankLocation] = []  # the ranks that it is about


class Gap(Struct, omit_defaults=True):
    """Something that was not observed. The name is a reading, or a source such as `kernel`."""

    part: str
    name: str
    since: Time
    until: Time
    reason: str
    unsupported: bool = False  # this device never offers it
    blinds: bool = False  # without it, the hardware cannot be cleared
