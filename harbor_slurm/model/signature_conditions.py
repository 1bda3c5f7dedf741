"""The conditions of a signature, with one type for each operator. `engine/conditions.py` evaluates them.

The docstrings of the types and of their fields are the text of docs/reference/signatures.md.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, ClassVar

from msgspec import Meta, Struct, field

from harbor_slurm.model.case import Origin
from harbor_slurm.model.layers import Layer
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Scalar
from harbor_slurm.model.signature_values import Duration, check_name, check_template, seconds

EXPECTED = "expected"  # as a limit, it stands for the reading's expected value
OPERATOR = "operator"  # the key that the loader adds to each condition, so that msgspec can pick its type


class BaseCondition(Struct, kw_only=True, forbid_unknown_fields=True, tag_field=OPERATOR):
    """What every condition has."""

    says: str | None = None
    """Replaces the signature's `says` when this branch is the one that holds. Example: `"{device} is lost"`"""
    layer: Layer | None = None
    """Replaces the signature's `layer` when this branch is the one that holds. Example: `storage`"""

    def __post_init__(self) -> None:
        check_template(self.says)

    @property
    def children(self) -> list[Condition]:
        """The conditions directly inside this one."""
        return []

    @property
    def needs(self) -> list[str]:
        """The readings and events that this condition itself looks at, its main one first."""
        return []

    def walk(self) -> Iterator[BaseCondition]:
        """Yields this condition and all those inside it, at any depth."""
        yield self
        for child in self.children:
            yield from child.walk()


class EventSeen(BaseCondition, kw_only=True, tag="event"):
    """True if such an event was seen. Unknown if it was not, and its source could not be read."""

    event: str
    """The event's name, as a pattern or a collector gives it. Example: `kernel.xid`"""
    where: dict[str, list[Scalar]] = {}
    """Counts only events whose fields each have one of these values. Example: `{code: [79]}`"""
    besides: dict[str, list[Scalar]] = {}
    """Leaves out events with any of these values. Example: `{code: [13, 31]}`"""
    times: int = 1
    """How many such events it takes. Example: `3`"""

    @property
    def needs(self) -> list[str]:
        return [self.event]


class OnReading(BaseCondition, kw_only=True):
    """A condition on one reading. In a file, the operator's key holds the reading's name."""

    reading: str

    def __post_init__(self) -> None:
        super().__post_init__()
        check_name(self.reading, READINGS, "reading")

    @property
    def needs(self) -> list[str]:
        return [self.reading]


class Level(OnReading, kw_only=True):
    """Compares each sample of a reading with a limit."""

    limit: float | str
    """A number, another reading of the same sample, or `expected` for the reading's expected value. Example: `90`"""
    scale: float = 1
    """Multiplies a limit that is not a number. Example: `0.97`"""
    floor: float | None = None
    """The least that a limit taken from the expected value may be. Example: `5`"""
    origin: list[Origin] = []
    """Counts only expected values that came from these sources. Empty means any. Example: `[configuration, past]`"""
    while_: Condition | None = field(default=None, name="while")
    """Looks only at samples in which this holds. It takes `above`, `below` and `off_expected`, joined by `all`, `any`
    and `not`. Example: `{above: gpu.utilization, limit: 50}`"""

    is_upper: ClassVar[bool] = False  # whether values over the limit make it true

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.needs[1:]:
            check_name(name, READINGS, "reading")
        if self.while_ and not all(isinstance(inner, Level | AllOf | AnyOf | Not) for inner in self.while_.walk()):
            raise ValueError("while takes above, below and off_expected, joined by all, any and not")

    @property
    def children(self) -> list[Condition]:
        return [self.while_] if self.while_ else []

    @property
    def needs(self) -> list[str]:
        return [self.reading, self.limit] if isinstance(self.limit, str) and self.limit != EXPECTED else [self.reading]


class Above(Level, kw_only=True, tag="above"):
    """True if a reading was over the limit."""

    reading: str = field(name="above")
    """The reading. Example: `gpu.temperature`"""

    is_upper: ClassVar[bool] = True


class Below(Level, kw_only=True, tag="below"):
    """True if a reading was under the limit."""

    reading: str = field(name="below")
    """The reading. Example: `gpu.sm_clock`"""


class OffExpected(Level, kw_only=True, tag="off_expected"):
    """True if a reading was under its expected value. It is short for `below` with `limit: expected`."""

    reading: str = field(name="off_expected")
    """A reading that has an expected value. Example: `gpu.count`"""
    limit: float | str = EXPECTED
    """Always `expected`. Example: `expected`"""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.limit != EXPECTED:
            raise ValueError("only above and below take a limit")
        if not READINGS[self.reading].rated:
            raise ValueError(f"{self.reading} has no expected value")


class Lasted(BaseCondition, kw_only=True, tag="lasted"):
    """True if a comparison held for some time without a break.

    In a shorter run, 15% of the run is enough. With only two readings, it is enough that it holds at the last. When
    Harbor checks the present health of a node that has a recorder, it must have held that long up to the last reading.
    """

    level: Above | Below | OffExpected = field(name="lasted")
    """An `above`, `below` or `off_expected` condition. Example: `{above: gpu.temperature, limit: 90}`"""
    at_least: Duration = "0s"
    """How long it must hold. Example: `2m`"""
    or_ongoing: bool = False
    """If true, it must hold for the full time, however short the run, or else still hold at the last reading.
    Example: `true`"""

    @property
    def children(self) -> list[Condition]:
        return [self.level]


class OnCounter(OnReading, kw_only=True):
    """A condition on how far a counter rose."""

    by_at_least: Annotated[float, Meta(gt=0)] = 1
    """What its rises must add up to. Example: `120`"""
    within: Duration | None = None
    """The time in which they must do so. Example: `1h`"""

    def __post_init__(self) -> None:
        super().__post_init__()
        if READINGS[self.reading].kind != "counter":
            raise ValueError(f"{self.reading} is no counter, so use above or below")
        if self.within and not seconds(self.within):
            raise ValueError("within must be more than 0s")


class Rose(OnCounter, kw_only=True, tag="rose"):
    """True if a counter's rises add up to enough. A fall erases no rise, but makes the answer unknown if they do not.

    A count of 100 or more stands for a rate. A run shorter than `within` then needs only its proportion of the count,
    and at least a quarter.
    """

    reading: str = field(name="rose")
    """The counter. Example: `ib.symbol_errors`"""


class Trend(OnCounter, kw_only=True, tag="trend"):
    """The same as `rose`, but across jobs and boots. It needs `within`."""

    reading: str = field(name="trend")
    """A counter that the catalogue marks with `trend`. Example: `ib.symbol_errors`"""
    on_days: int = 1
    """The number of separate days on which it must have risen. Example: `3`"""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.within and READINGS[self.reading].trend):
            kept = ", ".join(name for name, reading in READINGS.items() if reading.trend)
            raise ValueError(f"trend takes within, and one of: {kept}")


class Changed(OnReading, kw_only=True, tag="changed"):
    """True if two samples in a row differ."""

    reading: str = field(name="changed")
    """The reading. Example: `gpu.power_limit`"""


class Fell(OnReading, kw_only=True, tag="fell"):
    """True if a sample is less than the one before it."""

    reading: str = field(name="fell")
    """The reading. Example: `gpu.count`"""


class AllOf(BaseCondition, kw_only=True, tag="all"):
    """True if every condition is true, and false if any is false."""

    conditions: Annotated[list[Condition], Meta(min_length=1)] = field(name="all")
    """The conditions. Example: `[{event: kernel.xid}, {above: gpu.lost, limit: 0}]`"""

    @property
    def children(self) -> list[Condition]:
        return self.conditions


class AnyOf(BaseCondition, kw_only=True, tag="any"):
    """True if any condition is true, and false if all are false. The first true one words the finding."""

    conditions: Annotated[list[Condition], Meta(min_length=1)] = field(name="any")
    """The conditions. Example: `[{event: kernel.xid}, {above: gpu.lost, limit: 0}]`"""

    @property
    def children(self) -> list[Condition]:
        return self.conditions


class Not(BaseCondition, kw_only=True, tag="not"):
    """True if the condition is false. It is unknown if the condition is."""

    condition: Condition = field(name="not")
    """The condition. Example: `{event: kernel.xid}`"""

    @property
    def children(self) -> list[Condition]:
        return [self.condition]


Condition = EventSeen | Above | Below | OffExpected | Lasted | Rose | Trend | Changed | Fell | AllOf | AnyOf | Not
