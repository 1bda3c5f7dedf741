"""The engine's first half: match, gather, lift, tie and prove. It names no signature and no reading."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.analysis.derived import with_derived
from harbor_slurm.analysis.time_breakdown import with_its_shape
from harbor_slurm.engine.causation import Reach, causes, stands_for
from harbor_slurm.engine.matching import Candidate, match_all
from harbor_slurm.engine.merging import collapse, gather, lift, shared_places
from harbor_slurm.engine.slowdown import SLOWDOWN, as_event, mark_what_slowed
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation, surest
from harbor_slurm.model.records import Link
from harbor_slurm.model.signature import Signature, seconds

READ_EVERY = 25  # seconds; most sources are read more often


@dataclass
class Matches:
    case: Case  # with its derived readings
    signatures: Sequence[Signature]
    dependencies: Dependencies
    paths: dict[str, list[Link]]  # to each part that the case is about
    found: list[Candidate]
    refuted: list[Candidate]

    def shared_signs(self) -> dict[str, tuple[str, float, float]]:
        """The shared parts that could be behind a finding: with its node, and from when until when it held."""
        kinds = {part.id: part.kind for part in self.case.parts}
        return {
            place: (one.node or "", one.onset, max(one.last, one.onset))
            for signature in self.signatures
            if signature.gathers
            for one in reversed(self.found)
            if one.relation
            for place in shared_places(one, signature, self.dependencies, kinds)
        }

    def roots(self) -> list[Candidate]:
        """The machines' own troubles, less those that another on the same node accounts for."""
        by_node: dict[str | None, list[Candidate]] = {}
        for one in self.found:
            signature = one.signature
            if signature.owner == "provider" and (one.role, signature.effect) != ("echo", "kills"):
                by_node.setdefault(one.part.node, []).append(one)
        return [
            b
            for here in by_node.values()
            for b in here
            if not any(a.role == "fault" and stands_for(a, b) for a in here)
        ]


def examine(case: Case, signatures: Sequence[Signature]) -> Matches:
    if case.job and case.speed and case.speed.faint:  # it counts if a fault bears it out
        speed = with_its_shape(case.speed.faint, case)
        matches = _examine(replace(case, speed=speed, events=[*case.events, as_event(speed, case)]), signatures)
        if any(one.slowed and one.role == "fault" for one in matches.found):
            return matches
    return _examine(case, signatures)


def _examine(case: Case, signatures: Sequence[Signature]) -> Matches:
    case = with_derived(case)
    dependencies = Dependencies(case.links)
    paths = dependencies.paths(JOB) if case.job else {p.id: [] for p in case.parts if p.node not in case.peer_nodes}
    found = collapse(match_all(case, signatures))
    found += gather(found, case, signatures, dependencies)
    found = lift([one for one in found if one.part.node not in case.peer_nodes], case)
    for one in found:
        # What was lifted or gathered concerns a job only through the devices that it came from.
        one.relation = surest([relation(paths[place]) for place in one.lifted_from or [one.part.id] if place in paths])
        one.serves = dependencies.served_by(one.part.id)
    found = [one for one in found if one.relation or not one.signature.gathers]
    mark_what_slowed(found, case)
    found = [one for one in found if one.slowed or not _only_if_slow(one, found)]
    for one in found:
        one.gathered_in = one.gathered_in if one.gathered_in in found else None
    refuted = [one for one in found if _refuted(one, case, found)]
    found = [one for one in found if one not in refuted]
    _prove(found, case)
    return Matches(case, signatures, dependencies, paths, found, refuted)


def _only_if_slow(one: Candidate, found: list[Candidate]) -> bool:
    signs = [sign for sign in found if sign.gathered_in is one] if one.signature.gathers else []
    return all(sign.signature.only_if_slow for sign in signs or [one])


def _refuted(one: Candidate, case: Case, found: list[Candidate]) -> bool:
    """The job says so, and the readings that would show it cover the job and do not."""
    name = one.signature.cleared_by
    if not name or not one.hearsay or any(gap.blinds or gap.name in (name, "kernel") for gap in case.gaps):
        return False
    return any(series.name == name for series in case.series) and not any(causes(other, one) for other in found)


def _prove(found: list[Candidate], case: Case) -> None:
    """What makes a suspicion a fault: it explains the job's own trouble, or a fault that is proven so."""
    tenants_fault = any(
        one.signature.owner == "tenant" and one.role == "fault" and one.relation and not one.signature.ending
        for one in found
    )
    for one in found:
        one.unproven = one.signature.needs_proof and case.failed
        many = one.signature.gathers is not None and one.signature.role == "fault"
        felt = one.relation != "may_use" or one.signature.effect == "kills"
        one.proven = (many and not one.unproven and felt) or (not tenants_fault and _fatal(one, case, many))
        one.proven |= one.slowed and one.relation != "may_use" and SLOWDOWN in one.signature.proven_by
    reach = Reach(found)
    for _ in range(2):  # a switch port is proven by the adapter's trouble, which the job's proves
        for one in found:
            anothers = one.relation == "may_use" and one.part.kind == "gpu" and not case.at_its_word
            one.proven |= not anothers and any(_proves(other, one) for other in reach.caused_by(one))


def _fatal(one: Candidate, case: Case, on_many_nodes: bool) -> bool:
    within, job = one.signature.fatal_within, case.job
    if not (within and job and case.failed):
        return False
    held_to_the_end = job.end is not None and one.onset + READ_EVERY < job.end <= one.last + READ_EVERY
    began_in_use = one.relation == "uses" and one.match.earliest is not None
    tied = on_many_nodes or (began_in_use and (case.ended_as == "FAILED" or held_to_the_end))
    return tied and (job.end is None or job.end - one.last <= seconds(within))


def _proves(symptom: Candidate, one: Candidate) -> bool:
    measured = symptom.signature.owner == "provider" or symptom.signature.effect == "slows"
    merely_suspected = measured and symptom.role == "suspicion" and symptom.match.basis == "machine"
    return symptom.signature.tag in one.signature.proven_by and not merely_suspected
