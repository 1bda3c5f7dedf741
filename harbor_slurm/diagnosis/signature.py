"""The shape of a signature: a rule that explains itself and carries its own tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from harbor_slurm.evidence.readings import READINGS
from harbor_slurm.evidence.records import Scalar

Layer = Literal[
    "workload", "framework", "scheduler", "driver", "gpu", "pcie", "nvlink", "network", "storage", "platform", "host"
]  # fmt: skip
Owner = Literal["provider", "tenant"]
Duration = Annotated[str, Meta(pattern=r"^[0-9]+[smhd]$")]

LEVELS = ("above", "below", "off_expected")
ON_READINGS = (*LEVELS, "rose", "changed")
COMBINERS = ("all", "any", "not_")
OPERATORS = (*ON_READINGS, *COMBINERS, "event", "lasted")


def seconds(duration: str) -> int:
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[duration[-1]]


class Condition(Struct, forbid_unknown_fields=True):
    all: list[Condition] | None = None
    any: list[Condition] | None = None
    not_: Condition | None = field(default=None, name="not")
    event: str | None = None
    where: dict[str, list[Scalar]] = {}
    besides: dict[str, list[Scalar]] = {}
    times: int = 1  # how many such events it takes
    above: str | None = None
    below: str | None = None
    limit: float | str | None = None  # a number, or another reading
    scale: float = 1  # of a limit that is a reading
    off_expected: str | None = None
    while_: Condition | None = field(default=None, name="while")
    rose: str | None = None
    by_at_least: float = 1
    changed: str | None = None
    lasted: Condition | None = None
    at_least: Duration = "0s"
    says: str | None = None

    def __post_init__(self) -> None:
        if sum(getattr(self, name) is not None for name in OPERATORS) != 1:
            raise ValueError(f"a condition takes exactly one of: {', '.join(OPERATORS).replace('not_', 'not')}")
        if self.all == [] or self.any == []:
            raise ValueError("all and any need at least one condition")
        if (self.limit is None) == (self.operator in ("above", "below")):
            raise ValueError("above and below, and only they, take a limit")
        for name in (self.reading, self.limit):
            if isinstance(name, str) and name not in READINGS:
                raise ValueError(f"no reading is called {name}")
        if self.while_ and self.operator not in LEVELS:
            raise ValueError("while goes with above, below or off_expected")
        if self.lasted and self.lasted.operator not in LEVELS:
            raise ValueError("lasted takes above, below or off_expected")
        if self.while_ and any(inner.operator not in LEVELS + COMBINERS for inner in self.while_.walk()):
            raise ValueError("while takes above, below and off_expected, joined by all, any and not")

    @property
    def operator(self) -> str:
        return next(name for name in OPERATORS if getattr(self, name) is not None)

    @property
    def reading(self) -> str | None:
        return self.above or self.below or self.off_expected or self.rose or self.changed

    def walk(self) -> Iterator[Condition]:
        yield self
        for inner in (*(self.all or ()), *(self.any or ()), self.not_, self.while_, self.lasted):
            if inner:
                yield from inner.walk()


class Causes(Struct, forbid_unknown_fields=True):
    tag: str
    scope: Literal["part", "node", "job"]
    within: Duration
    after: Duration | None = None  # no sooner than this, for certain
    lead: Duration = "5s"  # the messages of one failure come in any order


class Possibility(Struct, forbid_unknown_fields=True):
    """One of the things that a symptom can mean."""

    layer: Layer
    owner: Owner
    says: str
    check: str


class SignatureTest(Struct, forbid_unknown_fields=True):
    """Readings are ten seconds apart. `events` is left out where the event source could not be read."""

    expect: Literal["fires", "silent", "unknown"]
    readings: dict[str, list[float | None]] = {}
    expected: dict[str, float] = {}
    events: list[dict[str, Scalar]] | None = None
    says: str | None = None


class Signature(Struct, forbid_unknown_fields=True, dict=True):
    id: str
    title: str
    on: str | list[str]
    when: Condition
    tag: str
    role: Literal["fault", "suspicion", "echo"]
    effect: Literal["kills", "slows", "warns"]
    layer: Layer
    owner: Owner
    says: str
    fix: str
    check: str  # what would settle it, were it only a suspect
    tests: list[SignatureTest]
    unless: Condition | None = None
    causes: list[Causes] = []
    drain: bool = False
    shows: list[str] = []  # readings that give the evidence its context
    ending: bool = False  # Slurm's own account of how the job ended: it ranks last
    needs_onset: bool = False  # harmless to a job that started after it
    explains_states: list[str] = []  # the only job states that it can cause
    kills_within: Duration | None = None  # a job that outlived it by more died of something else
    lifts_to: str | None = None  # the kind of shared part that explains it on several nodes at once
    says_lifted: str | None = None
    proven_by: list[str] = []  # a suspicion is a fault once it explains a finding with one of these tags
    transient: bool = False  # a job that completed rode it out
    shortlist: list[Possibility] = []  # further suspects, where this is one
    cleared_by: str | None = None  # the vital reading that would have shown it, if the job's word were true
    false_positives: list[str] = []

    def __post_init__(self) -> None:
        self.kinds = [self.on] if isinstance(self.on, str) else self.on
        if self.drain and ((self.role != "fault" and not self.proven_by) or self.owner != "provider"):
            raise ValueError("only a provider's fault can recommend a drain")
        if missing := {"fires", "silent", "unknown"} - {test.expect for test in self.tests}:
            raise ValueError(f"{self.id} needs a test that expects {' and one that expects '.join(sorted(missing))}")
        self.inputs = frozenset(
            name for condition in self.when.walk() if (name := condition.reading or condition.event)
        )
