"""Turns a candidate, and what was concluded about it, into the `Finding` that users see."""

from msgspec.structs import replace

from harbor_slurm.analysis.vocabulary import may_name_a_process
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.graph import CauseGraph, role_of
from harbor_slurm.engine.slowdown import is_ruled_out
from harbor_slurm.model.diagnosis import Evidence, Finding, iso
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.records import RankLocation


def finding(candidate: Candidate, graph: CauseGraph) -> Finding:
    """Returns the finding for a candidate of the graph."""
    return _finding(
        candidate,
        graph.role(candidate),
        proven=candidate in graph.proven,
        is_a_sign=graph.shared_cause(candidate) is not None,
        slowed=graph.slowed(candidate),
        ruled_out=is_ruled_out(candidate, graph.speed_fit, graph.case),
    )


def lone_finding(candidate: Candidate) -> Finding:
    """Returns the finding for a candidate that is in no graph, such as one from before the job."""
    return _finding(candidate, role_of(candidate), proven=False, is_a_sign=False, slowed=False, ruled_out=False)


def _finding(candidate: Candidate, role: str, proven: bool, is_a_sign: bool, slowed: bool, ruled_out: bool) -> Finding:
    signature, part, match = candidate.signature, candidate.part, candidate.match
    is_its_nodes_fault = role == "fault" and not is_a_sign and bool(part.node) and not match.past
    wants_drain = proven if signature.drain == "proven" else bool(signature.drain)
    slows_the_node = candidate.is_providers and signature.hardware and signature.effect == "slows"
    ranks = _ranks(candidate)
    labels = {key: str(value) for key, value in part.attrs.items()}
    return Finding(
        signature=signature.id,
        title=signature.title,
        role=role,
        effect=signature.effect,
        layer=match.layer or signature.layer,
        owner=signature.owner,
        node=candidate.node,
        device=None if kind(part.kind).process else part.device,
        pci=labels.get("pci"),
        part=part.id,
        uuid=labels.get("uuid"),
        model=labels.get("model"),
        serial=labels.get("serial"),
        summary=candidate.summary,
        fix=candidate.fill(signature.fix),
        check=candidate.fill(signature.check),
        drain=is_its_nodes_fault and wants_drain,
        basis=match.basis,
        at=None if match.latest is not None else iso(max(candidate.onset, 0)),
        on_path=candidate.relation is not None,
        evidence=_evidence(candidate),
        slowed=slowed,
        ranks=[location.rank for location in ranks],
        rank_places=[location for location in ranks if location != RankLocation(location.rank)],
        exclude=is_its_nodes_fault and (wants_drain or slows_the_node),
        ruled_out=ruled_out,
    )


def _evidence(candidate: Candidate) -> list[Evidence]:
    """Returns the evidence, without the quotes that could name another tenant's process."""
    traits = kind(candidate.part.kind)
    if candidate.trusted or traits.quotable or (candidate.relation == "uses" and not traits.whole_node):
        return candidate.match.evidence
    return [replace(item, quote=None) if may_name_a_process(item) else item for item in candidate.match.evidence]


def _ranks(candidate: Candidate) -> list[RankLocation]:
    """Returns each rank once, in order. A rank that shows only a symptom was waiting, so it is not named."""
    if candidate.signature.role == "echo":
        return []
    best_known_last = sorted(candidate.match.ranks, key=lambda location: (location.rank, location.node is not None))
    return list({location.rank: location for location in best_known_last}.values())
