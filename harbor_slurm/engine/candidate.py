"""A candidate: one signature that matched on one part."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harbor_slurm.engine import wording
from harbor_slurm.engine.conditions import Match
from harbor_slurm.model.case import UNNAMED
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.model.records import Part, Scalar
from harbor_slurm.model.signature import Signature


class _Words(dict[str, Scalar]):
    def __missing__(self, key: str) -> str:
        return wording.UNKNOWN_WORD


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    """What was observed, where and when. What follows from it, such as its role, is in the `CauseGraph`.

    Its times are by the scheduler's clock.
    """

    signature: Signature
    part: Part
    match: Match
    clock_offset: float = 0  # how far its node's clock is ahead of the scheduler's
    trusted: bool = False  # the job's own log counts as proof
    cable_ends: Mapping[str, Scalar] = field(default_factory=dict)  # words for what the part is cabled to
    member_parts: tuple[str, ...] = ()  # where it stands for several matches: the parts that they are on
    relation: str | None = None  # how the job reaches the part, if it does: `uses`, `shares` or `may_use`
    serves: frozenset[str] = frozenset()  # the devices whose traffic passes through the part

    @property
    def onset(self) -> float:
        """When it was first seen."""
        return self.match.onset - self.clock_offset

    @property
    def earliest(self) -> float:
        """The earliest that it can have begun."""
        return float("-inf") if self.match.earliest is None else self.match.earliest - self.clock_offset

    @property
    def latest(self) -> float:
        """The latest that it can have begun."""
        return self.onset if self.match.latest is None else self.match.latest - self.clock_offset

    @property
    def last(self) -> float:
        """When it was last seen."""
        return self.match.last - self.clock_offset

    @property
    def has_onset(self) -> bool:
        """Whether it was seen to begin. If not, it held from the first reading on."""
        return self.match.earliest is not None

    @property
    def log_only(self) -> bool:
        """Whether only the job's own log says so, and that log is not trusted."""
        return self.match.basis == "job" and not self.trusted

    @property
    def is_providers(self) -> bool:
        """Whether it is for those who run the cluster to fix, and not for the job's owner."""
        return self.signature.owner == "provider"

    @property
    def node(self) -> str | None:
        return None if self.part.node == UNNAMED else self.part.node

    @property
    def summary(self) -> str:
        """The sentence that tells what was observed."""
        return self.fill(self.match.says or self.signature.says) + wording.BEFORE_A_RESET * self.match.past

    def fill(self, template: str) -> str:
        """Fills in one of the signature's templates with this candidate's names and values."""
        part = self.part
        words = _Words(
            {**wording.CABLE_ENDS, **self.cable_ends, **part.attrs, **self.match.words},
            node=self.node or wording.UNNAMED_NODE,
            device=part.device or wording.unnamed_device(part.kind),
            ranks=ranks_in_words(location.rank for location in self.match.ranks),
        )
        return template.format_map(words)
