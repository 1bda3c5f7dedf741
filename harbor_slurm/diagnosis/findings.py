"""Matches every signature on every part of a case."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.diagnosis.conditions import Match, PartEvidence, match
from harbor_slurm.diagnosis.result import Finding, iso
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.evidence.case import Case
from harbor_slurm.evidence.records import Part, Scalar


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
    lifted: bool = False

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
    def role(self) -> str:
        """A fault is only a suspicion where the evidence may be another job's, or is the job's own word."""
        providers = self.signature.owner == "provider"
        doubtful = (
            self.relation == "may_use"
            or (self.relation == "shares" and not providers)
            or (providers and self.match.basis == "job")
        )
        return "suspicion" if doubtful and self.signature.role == "fault" else self.signature.role

    def word(self, template: str) -> str:
        part = self.part
        names = _Words(self.match.words, node=part.node or part.id, device=part.device or part.id)
        return template.format_map(names)

    def finding(self, suspect: bool = False) -> Finding:
        signature, part, evidence = self.signature, self.part, self.match.evidence
        if self.relation != "uses":  # a kernel line can name another tenant's process
            evidence = [replace(item, quote=None) for item in evidence]
        labels = {key: str(value) for key, value in part.attrs.items()}
        return Finding(
            signature=signature.id,
            title=signature.title,
            role=self.role,
            effect=signature.effect,
            layer=signature.layer,
            owner=signature.owner,
            node=part.node,
            device=part.device,
            pci=labels.get("pci"),
            part=part.id,
            uuid=labels.get("uuid"),
            model=labels.get("model"),
            serial=labels.get("serial"),
            summary=self.word(self.match.says or signature.says),
            fix=self.word(signature.fix),
            check=self.word(signature.check),
            drain=signature.drain and not suspect and not self.lifted and self.match.basis == "machine",
            basis=self.match.basis,
            at=iso(max(self.onset, 0)),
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
        by_kind[signature.on].append(signature)
    found = []
    for part in case.parts:
        evidence = seen[part.id]
        present = evidence.series.keys() | evidence.events.keys()
        for signature in by_kind[part.kind]:
            if not signature.inputs.isdisjoint(present) and (result := match(signature, evidence)).truth:
                found.append(Found(signature, part, result, case.clock_offsets.get(part.node or "", 0)))
    return found
