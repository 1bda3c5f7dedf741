"""The engine's first half: match, gather, lift, tie and prove. It names no signature and no reading."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from harbor_slurm.analysis.derived import with_derived
from harbor_slurm.analysis.time_breakdown import with_its_shape
from harbor_slurm.engine.causation import Reach, causes, stands_for
from harbor_slurm.engine.matching import Candidate, match_all
from harbor_slurm.engine.merging import collapse, gather, lift, shared_places
from harbor_slurm.engine.slowdown import SLOWDOWN, as_event, in_its_usual_speed, mark_what_slowed, place_of
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation, surest
from harbor_slurm.model.diagnosis import Finding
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

    @property
    def candidates(self) -> list[Candidate]:
        return self.found

    @property
    def ranked(self) -> list[Candidate]:
        return self.found

    def role(self, candidate: Candidate) -> str:
        return candidate.role

    def finding(self, candidate: Candidate) -> Finding:
        return candidate.finding()

    def shared_cause(self, candidate: Candidate) -> Candidate | None:
        return candidate.gathered_in

    def baseline_findings(self, case: Case) -> list[tuple[str, str]]:
        usual = (candidate for candidate in self.found if in_its_usual_speed(candidate, case))
        return sorted({(candidate.signature.id, place_of(candidate)) for candidate in usual})

    def shared_signs(self) -> dict[str, tuple[str, float, float]]:
        """The shared parts that could be behind a finding: with its node, and from when until when it held."""
        kinds = {part.id: part.kind for part in self.case.parts}
        return {
            place: (candidate.node or "", candidate.onset, max(candidate.last, candidate.onset))
            for signature in self.signatures
            if signature.gathers
            for candidate in reversed(self.found)
            if candidate.relation
            for place in shared_places(candidate, signature, self.dependencies, kinds)
        }

    def roots(self) -> list[Candidate]:
        """The machines' own troubles, less those that another on the same node accounts for."""
        by_node: dict[str | None, list[Candidate]] = {}
        for candidate in self.found:
            signature = candidate.signature
            if signature.owner == "provider" and (candidate.role, signature.effect) != ("echo", "kills"):
                by_node.setdefault(candidate.part.node, []).append(candidate)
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
        if any(candidate.slowed and candidate.role == "fault" for candidate in matches.found):
            return matches
    return _examine(case, signatures)


def _examine(case: Case, signatures: Sequence[Signature]) -> Matches:
    case = with_derived(case)
    dependencies = Dependencies(case.links)
    paths = dependencies.paths(JOB) if case.job else {p.id: [] for p in case.parts if p.node not in case.peer_nodes}
    found = collapse(match_all(case, signatures))
    found += gather(found, case, signatures, dependencies)
    found = lift([candidate for candidate in found if candidate.part.node not in case.peer_nodes], case)
    for candidate in found:
        # What was lifted or gathered concerns a job only through the devices that it came from.
        candidate.relation = surest(
            [relation(paths[place]) for place in candidate.lifted_from or [candidate.part.id] if place in paths]
        )
        candidate.serves = dependencies.served_by(candidate.part.id)
    found = [candidate for candidate in found if candidate.relation or not candidate.signature.gathers]
    mark_what_slowed(found, case)
    found = [candidate for candidate in found if candidate.slowed or not _only_if_slow(candidate, found)]
    for candidate in found:
        candidate.gathered_in = candidate.gathered_in if candidate.gathered_in in found else None
    refuted = [candidate for candidate in found if _refuted(candidate, case, found)]
    found = [candidate for candidate in found if candidate not in refuted]
    _prove(found, case)
    return Matches(case, signatures, dependencies, paths, found, refuted)


def _only_if_slow(candidate: Candidate, found: list[Candidate]) -> bool:
    signs = [sign for sign in found if sign.gathered_in is candidate] if candidate.signature.gathers else []
    return all(sign.signature.only_if_slow for sign in signs or [candidate])


def _refuted(candidate: Candidate, case: Case, found: list[Candidate]) -> bool:
    """The job says so, and the readings that would show it cover the job and do not."""
    name = candidate.signature.cleared_by
    if not name or not candidate.hearsay or any(gap.blinds or gap.name in (name, "kernel") for gap in case.gaps):
        return False
    return any(series.name == name for series in case.series) and not any(causes(other, candidate) for other in found)


def _prove(found: list[Candidate], case: Case) -> None:
    """What makes a suspicion a fault: it explains the job's own trouble, or a fault that is proven so."""
    tenants_fault = any(
        candidate.signature.owner == "tenant"
        and candidate.role == "fault"
        and candidate.relation
        and not candidate.signature.ending
        for candidate in found
    )
    for candidate in found:
        candidate.unproven = candidate.signature.needs_proof and case.failed
        many = candidate.signature.gathers is not None and candidate.signature.role == "fault"
        felt = candidate.relation != "may_use" or candidate.signature.effect == "kills"
        candidate.proven = (many and not candidate.unproven and felt) or (
            not tenants_fault and _fatal(candidate, case, many)
        )
        candidate.proven |= (
            candidate.slowed and candidate.relation != "may_use" and SLOWDOWN in candidate.signature.proven_by
        )
    reach = Reach(found)
    for _ in range(2):  # a switch port is proven by the adapter's trouble, which the job's proves
        for candidate in found:
            anothers = candidate.relation == "may_use" and candidate.part.kind == "gpu" and not case.at_its_word
            candidate.proven |= not anothers and any(_proves(other, candidate) for other in reach.caused_by(candidate))


def _fatal(candidate: Candidate, case: Case, on_many_nodes: bool) -> bool:
    within, job = candidate.signature.fatal_within, case.job
    if not (within and job and case.failed):
        return False
    held_to_the_end = job.end is not None and candidate.onset + READ_EVERY < job.end <= candidate.last + READ_EVERY
    began_in_use = candidate.relation == "uses" and candidate.match.earliest is not None
    tied = on_many_nodes or (began_in_use and (case.ended_as == "FAILED" or held_to_the_end))
    return tied and (job.end is None or job.end - candidate.last <= seconds(within))


def _proves(symptom: Candidate, candidate: Candidate) -> bool:
    measured = symptom.signature.owner == "provider" or symptom.signature.effect == "slows"
    merely_suspected = measured and symptom.role == "suspicion" and symptom.match.basis == "machine"
    return symptom.signature.tag in candidate.signature.proven_by and not merely_suspected
