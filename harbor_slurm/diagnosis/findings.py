"""Matches every signature on every part of a case."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harbor_slurm.diagnosis.conditions import Match, PartEvidence, match
from harbor_slurm.diagnosis.result import Finding, iso
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.evidence.case import UNNAMED, Case
from harbor_slurm.evidence.records import Part, Scalar

_NAMELESS = ("nic", "drive", "mount", "fs", "nvswitch")  # parts whose kernel lines name no process


class _Words(dict[str, Scalar]):
    def __missing__(self, key: str) -> str:
        return "unknown"


@dataclass(eq=False)
class Found:
    signature: Signature
    part: Part
    match: Match
    clock_offset: float = 0
    relation: str | None = None  # how the job reaches the part, if it does
    lifted_from: list[str] = field(default_factory=list)
    trusted: bool = False  # the job's own word counts
    proven: bool = False  # by what it explains, or by the other nodes that saw it

    @property
    def onset(self) -> float:
        return self.match.onset - self.clock_offset

    @property
    def earliest(self) -> float:
        return float("-inf") if self.match.earliest is None else self.match.earliest - self.clock_offset

    @property
    def last(self) -> float:
        return self.match.last - self.clock_offset

    @property
    def latest(self) -> float:
        return self.onset if self.match.latest is None else self.match.latest - self.clock_offset

    @property
    def hearsay(self) -> bool:
        return self.match.basis == "job" and not self.trusted

    @property
    def role(self) -> str:
        """A fault is only a suspicion where the evidence may be another job's, or is the job's own word."""
        providers = self.signature.owner == "provider"
        if self.proven and not self.hearsay:
            return "fault"
        doubtful = (
            self.relation == "may_use" or (self.relation == "shares" and not providers) or (providers and self.hearsay)
        )
        return "suspicion" if doubtful and self.signature.role == "fault" else self.signature.role

    @property
    def node(self) -> str | None:
        return None if self.part.node == UNNAMED else self.part.node

    def word(self, template: str) -> str:
        part = self.part
        names = _Words(
            part.attrs | self.match.words, node=self.node or "the node", device=part.device or f"the {part.kind}"
        )
        return template.format_map(names)

    def finding(self, suspect: bool = False) -> Finding:
        signature, part, evidence = self.signature, self.part, self.match.evidence
        if (
            not self.trusted and (self.relation != "uses" or part.kind == "node") and part.kind not in _NAMELESS
        ):  # a kernel line can name another tenant's process
            evidence = [replace(item, quote=None) if item.source == "kernel" else item for item in evidence]
        labels = {key: str(value) for key, value in part.attrs.items()}
        return Finding(
            signature=signature.id,
            title=signature.title,
            role=self.role,
            effect=signature.effect,
            layer=signature.layer,
            owner=signature.owner,
            node=self.node,
            device=None if part.kind == "rank" else part.device,
            pci=labels.get("pci"),
            part=part.id,
            uuid=labels.get("uuid"),
            model=labels.get("model"),
            serial=labels.get("serial"),
            summary=self.word(self.match.says or signature.says),
            fix=self.word(signature.fix),
            check=self.word(signature.check),
            drain=signature.drain and not suspect and self.role == "fault" and part.node is not None,
            basis=self.match.basis,
            at=None if self.match.latest is not None else iso(max(self.onset, 0)),
            on_path=self.relation is not None,
            evidence=evidence,
        )


def index(case: Case) -> dict[str, PartEvidence]:
    seen: dict[str, PartEvidence] = defaultdict(PartEvidence)
    for series in case.series:
        seen[series.part].series[series.name].append(series)
    for event in case.events:
        seen[event.part].events[event.name].append(event)
    for expected in case.expected:
        seen[expected.part].expected[expected.name] = expected
    for gap in case.gaps:
        seen[gap.part].unread_sources.add(gap.name)
    for part in case.parts:
        if part.node:
            seen[part.id].unread_sources |= seen[part.node].unread_sources
    return seen


def match_all(case: Case, signatures: Sequence[Signature]) -> list[Found]:
    seen = index(case)
    by_kind = defaultdict(list)
    for signature in signatures:
        for kind in signature.kinds:
            by_kind[kind].append(signature)
    found = []
    for part in case.parts:
        evidence = seen[part.id]
        present = evidence.series.keys() | evidence.events.keys()
        for signature in by_kind[part.kind]:
            if not signature.inputs.isdisjoint(present) and (result := match(signature, evidence)).truth:
                found.append(
                    Found(signature, part, result, case.clock_offsets.get(part.node or "", 0), trusted=case.at_its_word)
                )
    return found
