"""The shape of a signature: a rule that explains itself and carries its own tests.

`signatures/forms.py` turns what a file says into this shape. The docstrings of the types and of their fields are the
text of docs/reference/signatures.md.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from harbor_slurm.model.case import Origin
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.layers import Layer, Owner
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Scalar
from harbor_slurm.model.signature_conditions import Condition, EventSeen
from harbor_slurm.model.signature_values import Duration, check_name, check_template

SignatureId = Annotated[
    str,
    Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$", description="a name of up to 64 letters, digits and _.-"),
]


class Kills(Struct, forbid_unknown_fields=True):
    """Limits on when the finding can be the reason that a job failed."""

    within: Duration | None = None
    """A job that outlived the finding by more than this died of something else. Example: `45m`"""
    states: list[str] = []
    """The only job states that it can cause. Empty means any. Example: `[NODE_FAIL]`"""
    needs_onset: bool = False
    """If true, it must have begun during the job, since it does not harm a job that starts later. Example: `true`"""
    transient: bool = False
    """If true, it is not the cause for a job that completed, unless it slowed that job. Example: `true`"""
    needs_proof: bool = False
    """If true, it is only a suspect for a failed job until `proven_by` or `fatal_within` proves it, because jobs
    often survive it. Example: `true`"""
    fatal_within: Duration | None = None
    """It is proven if a job that used the part, and shows no fault of its own, failed this soon after.
    Example: `2m`"""
    cleared_by: str | None = None
    """A reading that would show the fault. If only the job's log reports the fault and this reading is normal, the
    finding is dropped. Example: `gpu.lost`"""
    unspecific: bool = False
    """If true, it says only that the program stopped, so any earlier fault explains it. Example: `true`"""
    ruled_out: bool = True
    """If false, reports do not list it as ruled out, because the node may have no such device. Example: `false`"""


class Slows(Struct, forbid_unknown_fields=True):
    """Limits on when the finding can be the reason that a job was slow."""

    only: bool = False
    """If true, the finding is dropped unless the job lost speed at the same time. Example: `true`"""
    when: Condition | None = None
    """If this condition is false, the finding cost no speed. Example: `{above: gpu.utilization, limit: 50}`"""
    gpus: Literal["spin", "idle"] | None = None
    """What the job's GPUs do in the time that is lost: `spin` if they look busy, `idle` if they wait, `null` if
    either. A slowdown of the other shape counts against it. Example: `idle`"""
    rests_on: str | None = None
    """A tag. If the part already had that finding while the job was fast, this one explains no new loss.
    Example: `power-limit`"""


class Causes(Struct, forbid_unknown_fields=True):
    """One kind of finding that this one can lead to, and so explains."""

    tag: str
    """The other finding's tag. Example: `collective-timeout`"""
    scope: Literal["part", "path", "node", "job"]
    """Where the other must be: on the same part, on it or a device behind it (`path`), on the same node, or anywhere
    in the job. Example: `node`"""
    within: Duration
    """How long after this finding the other may begin. Example: `10m`"""
    after: Duration | None = None
    """How much later the other must have begun, for certain. Example: `5m`"""
    lead: Duration = "5s"
    """How much earlier the other may be, since the messages of one failure come in any order. Example: `2m`"""
    during: bool = False
    """If true, `within` counts from the end of a finding that only slows, and not from its start. Example: `true`"""


class Gathers(Struct, forbid_unknown_fields=True):
    """Findings that several nodes show at once are taken as the fault of a part that those nodes depend on."""

    tags: list[str]
    """The tags of the findings that count. Example: `[link-down, port-down]`"""
    nodes: Annotated[int, Meta(ge=2)] = 2
    """The least number of nodes that must show one. Example: `3`"""
    fraction: Annotated[float, Meta(ge=0, le=1)] = field(default=0, name="share")
    """The least fraction of the nodes that depend on the part. Example: `0.25`"""
    within: Duration = "5m"
    """How far apart in time the findings may be. Example: `1m`"""


class Possibility(Struct, forbid_unknown_fields=True):
    """Another thing that a suspect's evidence can mean. It is listed as a further suspect."""

    layer: Layer
    """The layer that the fault would then be in. Example: `network`"""
    owner: Owner
    """Who would then have to fix it. Example: `provider`"""
    says: str
    """What would have happened. Example: `a fabric link of {node} dropped`"""
    check: str
    """The check that would settle it. Example: `Run ibstat on {node}.`"""


class SignatureTest(Struct, forbid_unknown_fields=True):
    """Evidence on one part, and what the signature must make of it."""

    expect: Literal["fires", "silent", "unknown"]
    """The result. A signature needs a test for each; one with `gathers` needs none for `unknown`. Example: `fires`"""
    readings: dict[str, list[float | None]] = {}
    """Each reading's samples, ten seconds apart. `null` is a missing sample. Example: `{gpu.lost: [0, 1]}`"""
    expected: dict[str, float] = {}
    """Each reading's expected value. Example: `{gpu.count: 8}`"""
    origin: Origin = "peers"
    """Where the expected values came from. Example: `past`"""
    events: list[dict[str, Scalar]] | None = None
    """The events, with their fields. Leave it out for a log that could not be read.
    Example: `[{event: kernel.xid, code: 79}]`"""
    says: str | None = None
    """The exact words that the finding must have. The node is called `node1`. Example: `gpu0 fell off the bus`"""
    daily: dict[str, list[float]] = {}
    """For `trend`: each counter's values, a day apart. Example: `{ib.symbol_errors: [0, 40, 90]}`"""
    onsets: list[float] = []
    """For `gathers`: when each node showed the finding, in seconds. Example: `[0, 4]`"""
    nodes: int = 0
    """For `gathers`: how many nodes depend on the part. Example: `4`"""


class Signature(Struct, kw_only=True, forbid_unknown_fields=True, dict=True):
    """A rule that turns the evidence on one part into a finding."""

    id: SignatureId
    """Its name in reports, JSON and settings. Example: `coolant-leak`"""
    title: Annotated[str, Meta(min_length=1)]
    """What it finds, as a heading. Example: `A coolant leak`"""
    on: str | Annotated[list[str], Meta(min_length=1)]
    """The kinds of part that it looks at. Example: `[gpu, nic]`"""
    when: Condition | None = None
    """The condition that makes it fire. It needs either this or `gathers`. Example: `{event: kernel.leak}`"""
    unless: Condition | None = None
    """A condition that silences it if true. Example: `{above: gpu.lost, limit: 0}`"""
    gathers: Gathers | None = None
    """Takes the place of `when` on a part that nodes have in common. Its words can use `{count}` and `{nodes}`.
    Example: `{tags: [link-down], share: 0.25}`"""
    tune: dict[str, int | float | str] = {}
    """Limits that its conditions name as `$name`, and that a site can change. Example: `{above_celsius: 80}`"""
    role: Literal["fault", "suspicion", "echo"]
    """A `fault` can be asserted as the cause. A `suspect` can only be listed as one, until `proven_by` proves it. A
    `symptom` is a secondary error, which any earlier fault explains. A `warning` is never a cause. Example: `fault`"""
    # The short form sets these two by its role, and by whether it has `kills` and `slows`.
    effect: Literal["kills", "slows", "warns"] = "kills"
    also_slows: bool = False
    kills: Kills = field(default_factory=Kills)
    """It can explain why a job failed, within these limits. Example: `{within: 45m}`"""
    slows: Slows = field(default_factory=Slows)
    """It can explain why a job was slow, within these limits. Example: `true`"""
    tag: str
    """The name by which other signatures refer to its findings. Several signatures can have one tag.
    Example: `link-down`"""
    causes: list[Causes] = []
    """The other findings that it explains. Example: `[fabric-symptom, {tag: crash, within: 1h}]`"""
    proven_by: list[str] = []
    """A suspect becomes a fault once it explains a finding with one of these tags. `slowdown` proves one that
    coincides with the job's loss of speed. Example: `[fabric-symptom]`"""
    fallback: bool = False
    """If true, it only restates how the job ended or that it was slow, so it ranks last. Example: `true`"""
    layer: Layer
    """The layer that the fault is in. Example: `platform`"""
    owner: Owner
    """Who has to fix it: the cluster's `provider`, or the `tenant` who ran the job. Example: `provider`"""
    drain: bool | Literal["proven"] = False
    """Whether to recommend a drain. With `proven`, only once the finding is proven. Example: `true`"""
    hardware: bool = True
    """If false, the provider has to fix it, but no part is at fault. Example: `false`"""
    wear: bool = True
    """If false, it warns of a setting or a passing state, so the summary does not list the part as trending toward
    failure. Example: `false`"""
    says: str
    """What happened. Example: `loop {loop} of {node} leaks`"""
    says_several: str | None = None
    """If set, findings on several devices of one node become one finding on the node, in these words.
    Example: `"{count} GPUs of {node} are braked"`"""
    fix: str
    """What to do about it. Example: `Power {node} off.`"""
    check: str
    """The check that would settle it, shown when it is only a suspect. Example: `Look under the tray.`"""
    shows: list[str] = []
    """Readings to show beside the evidence. Example: `[gpu.temperature]`"""
    shortlist: list[Possibility] = []
    """Further suspects to list when this one is a suspect.
    Example: `[{layer: host, owner: provider, says: the node hung, check: Read its log.}]`"""
    false_positives: list[str] = []
    """The known harmless explanations, as whole sentences. Example: `[Planned work on the switch.]`"""
    tests: list[SignatureTest] = []
    """Its tests. Example: `[{events: [], expect: silent}]`"""

    def __post_init__(self) -> None:
        self.kinds = [self.on] if isinstance(self.on, str) else self.on
        if self.drain and ((self.role != "fault" and not self.proven_by) or self.owner != "provider"):
            raise ValueError("only a provider's fault can recommend a drain")
        if (self.when is None) == (self.gathers is None):
            raise ValueError("a signature takes either when or gathers")
        for name in self.kinds:
            check_name(name, KINDS, "kind of part")
        for name in filter(None, (*self.shows, self.kills.cleared_by)):
            check_name(name, READINGS, "reading")
        others = (words for other in self.shortlist for words in (other.says, other.check))
        for words in (self.says, self.fix, self.check, self.says_several, *others):
            check_template(words)
        self.conditions = list(self.when.walk()) if self.when else []
        # The readings and events that can make it fire. A reading that serves only as a limit is not among them.
        self.inputs = frozenset(name for condition in self.conditions for name in condition.needs[:1])

    @property
    def events(self) -> list[str]:
        """The events that `when` waits for."""
        return [condition.event for condition in self.conditions if isinstance(condition, EventSeen)]

    @property
    def can_slow(self) -> bool:
        return self.effect == "slows" or self.also_slows

    @property
    def is_symptom(self) -> bool:
        """Whether it is a secondary error. A warning has the same role in JSON, and differs in its effect."""
        return self.role == "echo" and self.effect == "kills"
