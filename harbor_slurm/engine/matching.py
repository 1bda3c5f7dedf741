"""Matches every signature on every part of a case."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from harbor_slurm.engine.bounds import Bounds
from harbor_slurm.engine.conditions import Match, PartEvidence, match
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.ranks import ranks_in_words
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part, RankPlace, Scalar, Series
from harbor_slurm.model.signature import Signature


class _Words(dict[str, Scalar]):
    def __missing__(self, key: str) -> str:
        return "unknown"


@dataclass(eq=False)
class Candidate:
    signature: Signature
    part: Part
    match: Match
    clock_offset: float = 0
    relation: str | None = None  # how the job reaches the part, if it does
    lifted_from: list[str] = field(default_factory=list)
    trusted: bool = False  # the job's own word counts
    proven: bool = False  # by what it explains, or by the other nodes that saw it
    slowed: bool = False  # it could slow the job, and came and went with its loss of speed
    waited_for: bool = False  # a GPU of its node is measurably slower than the job's others
    ruled_out: bool = False  # the job's speed was measured, and does not follow it
    unproven: bool = False  # a fault that the job may well have survived
    gathered_in: "Candidate | None" = None  # the finding on a shared part that this is a sign of
    serves: set[str] = field(default_factory=set)  # the devices whose traffic passes through the part
    beside: dict[str, Scalar] = field(default_factory=dict)  # words for what the part is cabled to

    @property
    def member_parts(self) -> list[str]:
        return self.lifted_from

    @property
    def summary(self) -> str:
        return self.finding().summary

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
        unprovable = (providers and self.hearsay) or self.match.untied
        if self.proven and not unprovable:
            return "fault"
        doubtful = unprovable or self.relation == "may_use" or (self.relation == "shares" and not providers)
        return "suspicion" if (doubtful or self.unproven) and self.signature.role == "fault" else self.signature.role

    @property
    def node(self) -> str | None:
        return None if self.part.node == UNNAMED else self.part.node

    @property
    def ranks(self) -> list[RankPlace]:
        """Each once, in order. A rank that only echoes was waiting, so it is not named."""
        if self.signature.role == "echo":
            return []
        best_known_last = sorted(self.match.ranks, key=lambda place: (place.rank, place.node is not None))
        return list({place.rank: place for place in best_known_last}.values())

    def word(self, template: str) -> str:
        part = self.part
        names = _Words(
            {"far_end": "its switch", "near_end": "the adapter"} | self.beside | part.attrs | self.match.words,
            node=self.node or "the node",
            device=part.device or f"the {part.kind}",
            ranks=ranks_in_words(place.rank for place in self.match.ranks),
        )
        return template.format_map(names)

    def finding(self, suspect: bool = False) -> Finding:
        signature, part, evidence = self.signature, self.part, self.match.evidence
        # A kernel line can name another tenant's process.
        if not self.trusted and (self.relation != "uses" or part.kind == "node") and not kind(part.kind).quotable:
            evidence = [replace(item, quote=None) if item.source == "kernel" else item for item in evidence]
        wants_drain = (self.proven if signature.drain == "proven" else bool(signature.drain)) and not self.match.past
        its_nodes_fault = self.role == "fault" and not self.gathered_in and bool(part.node)
        slows_the_node = signature.owner == "provider" and signature.hardware and signature.effect == "slows"
        ranks = self.ranks
        labels = {key: str(value) for key, value in part.attrs.items()}
        return Finding(
            signature=signature.id,
            title=signature.title,
            role=self.role,
            effect=signature.effect,
            layer=self.match.layer or signature.layer,
            owner=signature.owner,
            node=self.node,
            device=None if part.kind == "rank" else part.device,
            pci=labels.get("pci"),
            part=part.id,
            uuid=labels.get("uuid"),
            model=labels.get("model"),
            serial=labels.get("serial"),
            summary=self.word(self.match.says or signature.says) + ", before a later reboot or reset" * self.match.past,
            fix=self.word(signature.fix),
            check=self.word(signature.check),
            drain=wants_drain and its_nodes_fault and not suspect,
            basis=self.match.basis,
            at=None if self.match.latest is not None else iso(max(self.onset, 0)),
            on_path=self.relation is not None,
            evidence=evidence,
            slowed=self.slowed,
            ranks=[place.rank for place in ranks],
            rank_places=[place for place in ranks if place != RankPlace(place.rank)],
            exclude=its_nodes_fault and (wants_drain or (slows_the_node and not self.match.past)),
            ruled_out=self.ruled_out,
        )


def index(case: Case) -> dict[str, PartEvidence]:
    seen: dict[str, PartEvidence] = defaultdict(PartEvidence)
    followed = {part.id for part in case.parts if part.node in case.followed}
    for series in case.series:
        evidence = seen[series.part]
        if series.part in followed and (it := reading(series.name)).kind != "counter" and not it.rate:
            evidence.lead_up[series.name].append(series)
            series = Series(series.part, series.name, series.source, series.boot, series.points[-1:])
        evidence.series[series.name].append(series)
    for event in case.events:
        seen[event.part].events[event.name].append(event)
    for series in case.trends:
        seen[series.part].trends[series.name].append(series)
    for expected in case.expected:
        seen[expected.part].expected[expected.name] = expected
    for gap in case.gaps:
        seen[gap.part].unread_sources.add(gap.name)
    for part in case.parts:
        if part.node:
            seen[part.id].unread_sources |= seen[part.node].unread_sources
    return seen


def match_all(case: Case, signatures: Sequence[Signature]) -> list[Candidate]:
    seen, bounds = index(case), Bounds()
    by_kind = defaultdict(list)
    for signature in signatures:
        for name in signature.kinds:
            by_kind[name].append(signature)
    found = []
    for part in case.parts:
        evidence = seen[part.id]
        present = evidence.series.keys() | evidence.events.keys() | evidence.trends.keys()
        for signature in by_kind[part.kind]:
            if signature.inputs.isdisjoint(present) or not (
                signature.when and bounds.may_hold(signature.when, evidence)
            ):
                continue
            if (result := match(signature, evidence)).truth:
                found.append(
                    Candidate(
                        signature, part, result, case.clock_offsets.get(part.node or "", 0), trusted=case.at_its_word
                    )
                )
    _name_cable_ends(found, case)
    return _on_the_links_device(found, case)


def _on_the_links_device(found: list[Candidate], case: Case) -> list[Candidate]:
    """A link's errors may be counted at either end. A port with one device below it stands for that device."""
    if not any(candidate.part.kind == "pcie-port" for candidate in found):
        return found
    parts, below = {part.id: part for part in case.parts}, defaultdict(set)
    for link in case.links:
        if link.relation == "via":
            below[link.b].add(link.a)
    kept: dict[tuple[str, str], Candidate] = {}
    for candidate in found:
        if candidate.part.kind == "pcie-port" and len(only := below[candidate.part.id] & parts.keys()) == 1:
            device = parts[min(only)]
            candidate.part = candidate.part if device.kind == "pcie-port" else device
        kept.setdefault((candidate.signature.id, candidate.part.id), candidate)
    return list(kept.values())


def _name_cable_ends(found: list[Candidate], case: Case) -> None:
    names = {part.id: part.device or part.id for part in case.parts} if found else {}
    ends: dict[str, dict[str, Scalar]] = {}
    for link in case.links:
        if link.relation == "cabled_to" and link.a in names and link.b in names:
            ends[link.a], ends[link.b] = {"far_end": names[link.b]}, {"near_end": names[link.a]}
    for candidate in found:
        candidate.beside = ends.get(candidate.part.id, {})
