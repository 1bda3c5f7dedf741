"""The shape of a signature: a rule that explains itself and carries its own tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, cached_property
from string import Formatter
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from harbor_slurm.model.case import Origin
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.layers import Layer as Layer
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Scalar

Owner = Literal["provider", "tenant"]
Duration = Annotated[str, Meta(pattern=r"^[0-9]+[smhd]$")]

LEVELS = ("above", "below", "off_expected")
ON_READINGS = (*LEVELS, "rose", "trend", "changed", "fell")
EXPECTED = "expected"
COMBINERS = ("all", "any", "not_")
OPERATORS = (*ON_READINGS, *COMBINERS, "event", "lasted")


@cache
def seconds(duration: str) -> int:
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[duration[-1]]


def _must_be_among(name: str, known: Iterable[str], what: str) -> None:
    if name not in known:
        hint = "".join(f"; did you mean {close}?" for close in get_close_matches(name, list(known), 1))
        raise ValueError(f"no {what} is called {name}{hint}")


def _check_words(template: str | None) -> None:
    try:
        plain = all(
            name is None or (name.isidentifier() and not layout and not conversion)
            for _, name, layout, conversion in Formatter().parse(template or "")
        )
    except ValueError:
        plain = False
    if not plain:
        raise ValueError(f"in {template!r}, braces may hold only a name, as in {{node}}")


class Condition(Struct, forbid_unknown_fields=True, dict=True):
    all: list[Condition] | None = None
    any: list[Condition] | None = None
    not_: Condition | None = field(default=None, name="not")
    event: str | None = None
    where: dict[str, list[Scalar]] = {}
    besides: dict[str, list[Scalar]] = {}
    times: int = 1  # how many such events it takes
    above: str | None = None
    below: str | None = None
    limit: float | str | None = None  # a number, another reading, or `expected`
    scale: float = 1  # of a limit that is not a number
    floor: float | None = None  # the least that an expected limit may be
    off_expected: str | None = None
    origin: list[Origin] = []  # the only kinds of expectation that count
    while_: Condition | None = field(default=None, name="while")
    rose: str | None = None
    trend: str | None = None
    by_at_least: Annotated[float, Meta(gt=0)] = 1
    within: Duration | None = None
    on_days: int = 1  # separate days on which a trend must have risen
    changed: str | None = None
    fell: str | None = None
    lasted: Condition | None = None
    at_least: Duration = "0s"
    or_ongoing: bool = False  # with `lasted`: the whole time, or else it still held at the last reading
    says: str | None = None
    layer: Layer | None = None  # of the finding, where this branch tells it better than the signature's own

    def __post_init__(self) -> None:
        if sum(getattr(self, name) is not None for name in OPERATORS) != 1:
            raise ValueError(f"a condition takes exactly one of: {', '.join(OPERATORS).replace('not_', 'not')}")
        _check_words(self.says)
        if self.all == [] or self.any == []:
            raise ValueError("all and any need at least one condition")
        if (self.limit is None) == (self.operator in ("above", "below")):
            raise ValueError("above and below, and only they, take a limit")
        for name in (self.reading, self.limit):
            if isinstance(name, str) and not (name is self.limit and name == EXPECTED):
                _must_be_among(name, READINGS, "reading")
        if (counter := self.rose or self.trend) and READINGS[counter].kind != "counter":
            raise ValueError(f"{counter} is no counter, so use above or below")
        if self.trend and not (self.within and READINGS[self.trend].trend):
            kept = ", ".join(name for name, reading in READINGS.items() if reading.trend)
            raise ValueError(f"trend takes within, and one of: {kept}")
        if self.off_expected and not READINGS[self.off_expected].rated:
            raise ValueError(f"{self.off_expected} has no expected value")
        if self.within and not (counter and seconds(self.within)):
            raise ValueError("within goes with rose or trend, and is more than 0s")
        if self.while_ and self.operator not in LEVELS:
            raise ValueError("while goes with above, below or off_expected")
        if self.lasted and self.lasted.operator not in LEVELS:
            raise ValueError("lasted takes above, below or off_expected")
        if self.while_ and any(inner.operator not in LEVELS + COMBINERS for inner in self.while_.walk()):
            raise ValueError("while takes above, below and off_expected, joined by all, any and not")

    @cached_property
    def operator(self) -> str:
        return next(name for name in OPERATORS if getattr(self, name) is not None)

    @property
    def reading(self) -> str | None:
        return self.above or self.below or self.off_expected or self.rose or self.trend or self.changed or self.fell

    def walk(self) -> Iterator[Condition]:
        yield self
        for inner in (*(self.all or ()), *(self.any or ()), self.not_, self.while_, self.lasted):
            if inner:
                yield from inner.walk()


class Causes(Struct, forbid_unknown_fields=True):
    tag: str
    scope: Literal["part", "path", "node", "job"]
    within: Duration
    after: Duration | None = None  # no sooner than this, for certain
    lead: Duration = "5s"  # the messages of one failure come in any order
    during: bool = False  # `within` runs from its end, though it only slows


class Gathers(Struct, forbid_unknown_fields=True):
    """Findings with these tags, at once on several nodes that depend on one part, are that part's."""

    tags: list[str]
    nodes: Annotated[int, Meta(ge=2)] = 2
    share: Annotated[float, Meta(ge=0, le=1)] = 0  # of the nodes that depend on it
    within: Duration = "5m"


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
    origin: Origin = "peers"  # of `expected`
    daily: dict[str, list[float]] = {}  # for `trend`: a counter, a day apart
    onsets: list[float] = []  # for `gathers`: seconds, one for each node that shows it
    nodes: int = 0  # and how many depend on the part


class Signature(Struct, forbid_unknown_fields=True, dict=True):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
    title: Annotated[str, Meta(min_length=1)]
    on: str | Annotated[list[str], Meta(min_length=1)]
    tag: str
    role: Literal["fault", "suspicion", "echo"]
    effect: Literal["kills", "slows", "warns"]
    layer: Layer
    owner: Owner
    says: str
    fix: str
    check: str  # what would settle it, were it only a suspect
    tests: list[SignatureTest] = []
    tune: dict[str, int | float | str] = {}  # the limits that its conditions name with a $
    when: Condition | None = None
    gathers: Gathers | None = None
    unless: Condition | None = None
    causes: list[Causes] = []
    drain: bool | Literal["proven"] = False
    shows: list[str] = []  # readings that give the evidence its context
    ending: bool = False  # Slurm's own account of how the job ended: it ranks last
    unspecific: bool = False  # it says only that the program stopped, so any fault before it explains it
    needs_onset: bool = False  # harmless to a job that started after it
    explains_states: list[str] = []  # the only job states that it can cause
    kills_within: Duration | None = None  # a job that outlived it by more died of something else
    says_lifted: str | None = None  # on several devices of a node, it is the node's, in these words
    proven_by: list[str] = []  # a suspicion is a fault once it explains a finding with one of these tags
    needs_proof: bool = False  # jobs often survive it, so for a failed one it is a suspicion until proven
    fatal_within: Duration | None = None  # proof enough: a job that used the part, with no fault of its own, failed
    also_slows: bool = False  # it kills, and slows a job that survives it
    only_if_slow: bool = False  # it means nothing unless the job lost speed meanwhile
    slows_if: Condition | None = None  # where the readings deny this, it cost no speed
    gpus_meanwhile: Literal["spin", "idle"] | None = None  # in the time that it costs
    rests_on: str | None = None  # a tag; it explains no new loss if its part had that finding before
    hardware: bool = True  # false: the provider's to mend, and no part is at fault
    wear: bool = True  # false: it warns of a setting or a passing state, and of no part on its way to failing
    ruled_out: bool = True  # false: its absence is no news, as where the node may have no such device
    transient: bool = False  # a job that completed rode it out
    shortlist: list[Possibility] = []  # further suspects, where this is one
    cleared_by: str | None = None  # the vital reading that would have shown it, if the job's word were true
    false_positives: list[str] = []

    def __post_init__(self) -> None:
        self.kinds = [self.on] if isinstance(self.on, str) else self.on
        if self.drain and ((self.role != "fault" and not self.proven_by) or self.owner != "provider"):
            raise ValueError("only a provider's fault can recommend a drain")
        if (self.when is None) == (self.gathers is None):
            raise ValueError("a signature takes either when or gathers")
        for name in self.kinds:
            _must_be_among(name, KINDS, "kind of part")
        for shown in filter(None, (*self.shows, self.cleared_by)):
            _must_be_among(shown, READINGS, "reading")
        others = (words for other in self.shortlist for words in (other.says, other.check))
        for words in (self.says, self.fix, self.check, self.says_lifted, *others):
            _check_words(words)
        self.conditions = list(self.when.walk()) if self.when else []
        self.inputs = frozenset(filter(None, (condition.reading or condition.event for condition in self.conditions)))
