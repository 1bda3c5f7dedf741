"""The engine's first half: matches the signatures, merges the matches, ties them to the job and builds the graph."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec.structs import replace as replace_fields

from harbor_slurm.analysis.derived import with_derived
from harbor_slurm.analysis.slowdown_event import slowdown_event
from harbor_slurm.analysis.time_breakdown import with_time_breakdown
from harbor_slurm.analysis.vocabulary import reports_the_slowdown, was_watched_throughout
from harbor_slurm.engine import findings, slowdown
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.causation import causes, stands_for
from harbor_slurm.engine.graph import CauseGraph
from harbor_slurm.engine.matching import match_all
from harbor_slurm.engine.merging import dedupe_ranks, group_by_node, group_by_shared_part, shared_parts
from harbor_slurm.engine.policies import choose_policy
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.dependencies import Dependencies, relation, surest
from harbor_slurm.model.diagnosis import Finding, RejectionReason
from harbor_slurm.model.records import Event, Link
from harbor_slurm.model.signature import Signature

Classifier = Callable[[list[Event]], list[Event]]  # adds to each event what its vendor says that it means
Paths = Mapping[str, list[Link]]


@dataclass(frozen=True)
class Matches:
    """Every candidate of a case, and what can be concluded about each without choosing a cause."""

    graph: CauseGraph
    signatures: Sequence[Signature]
    dependencies: Dependencies
    paths: Paths  # from the job to each part that the case is about
    dropped: Mapping[Candidate, RejectionReason]  # matches that turned out to mean nothing, and are not in the graph

    @property
    def case(self) -> Case:
        """The case, with its derived readings."""
        return self.graph.case

    @property
    def candidates(self) -> Sequence[Candidate]:
        return self.graph.candidates

    @cached_property
    def ranked(self) -> Sequence[Candidate]:
        """The candidates, with the likeliest cause first."""
        return choose_policy(self.graph).ranked(self.graph)

    def role(self, candidate: Candidate) -> str:
        return self.graph.role(candidate)

    def finding(self, candidate: Candidate) -> Finding:
        return findings.finding(candidate, self.graph)

    def shared_cause(self, candidate: Candidate) -> Candidate | None:
        """Returns the candidate on a shared part, such as a switch, that this one is a sign of."""
        return self.graph.shared_cause(candidate)

    def baseline_findings(self, case: Case) -> list[tuple[str, str]]:
        """Returns the `findings` of the job's `Run`. `case` is the one that was given, with the speed as measured."""
        return slowdown.baseline_findings(self.candidates, self.graph.speed_fit, case)

    def shared_signs(self) -> dict[str, tuple[str, float, float]]:
        """Returns the shared parts that could be behind a candidate, each with its node and the span of its sign."""
        kinds = {part.id: part.kind for part in self.case.parts}
        return {
            part: (candidate.node or "", candidate.onset, max(candidate.last, candidate.onset))
            for signature in self.signatures
            if signature.gathers
            for candidate in reversed(self.candidates)
            if candidate.relation
            for part in shared_parts(candidate, signature, self.dependencies, kinds)
        }

    def roots(self) -> list[Candidate]:
        """Returns the machines' own troubles, less those that a fault on the same node accounts for."""
        by_node: dict[str | None, list[Candidate]] = defaultdict(list)
        for candidate in self.candidates:
            if candidate.is_providers and not self.graph.is_symptom(candidate):
                by_node[candidate.part.node].append(candidate)
        return [
            b
            for on_node in by_node.values()
            for b in on_node
            if not any(self.graph.is_fault(a) and stands_for(a, b) for a in on_node)
        ]


def find_matches(case: Case, signatures: Sequence[Signature], classify: Classifier) -> Matches:
    """Matches the signatures on a case, which it does not change."""
    case = replace_fields(case, events=classify(case.events), earlier=classify(case.earlier))
    if case.job and case.speed and case.speed.faint:  # a faint loss of speed counts only if a fault fits it
        speed = with_time_breakdown(case.speed.faint, case)
        slow = replace_fields(case, speed=speed, events=[*case.events, slowdown_event(speed, case)])
        matches = _find_matches(slow, signatures)
        if any(
            matches.graph.is_fault(candidate) and matches.graph.slowed(candidate) for candidate in matches.candidates
        ):
            return matches
    return _find_matches(case, signatures)


def _find_matches(case: Case, signatures: Sequence[Signature]) -> Matches:
    case = with_derived(case)
    dependencies = Dependencies(case.links)
    own_parts = (part.id for part in case.parts if part.node not in case.peer_nodes)
    paths = dependencies.paths(JOB) if case.job else {part: [] for part in own_parts}
    candidates, shared_causes = _candidates(case, signatures, dependencies, paths)
    fit = slowdown.fit_to_speed(candidates, case)

    dropped: dict[Candidate, RejectionReason] = {}
    dropped.update(
        (idle, "no_slowdown") for idle in _need_a_slowdown(candidates, shared_causes) if idle not in fit.slowed
    )
    candidates = [candidate for candidate in candidates if candidate not in dropped]
    dropped.update((candidate, "refuted") for candidate in candidates if _is_refuted(candidate, case, candidates))
    if case.speed and (case.speed.basis, case.speed.against) == ("gpus", "itself") and not fit.slowed:
        # With nothing to bear it out, less activity on the GPUs may only be the job's next phase.
        case = replace_fields(case, speed=None)
        dropped.update((dip, "next_phase") for dip in candidates if reports_the_slowdown(dip.signature))
    candidates = [candidate for candidate in candidates if candidate not in dropped]
    return Matches(CauseGraph(case, candidates, fit, shared_causes), signatures, dependencies, paths, dropped)


def _candidates(
    case: Case, signatures: Sequence[Signature], dependencies: Dependencies, paths: Paths
) -> tuple[list[Candidate], dict[Candidate, Candidate]]:
    """Returns the merged candidates, each tied to the job, and the shared cause of each that is a sign of one."""
    matched = dedupe_ranks(match_all(case, signatures))
    groups = group_by_shared_part(matched, case, signatures, dependencies)
    shared_causes = {sign: whole for whole, signs in groups.items() for sign in signs}
    own = [candidate for candidate in (*matched, *groups) if candidate.part.node not in case.peer_nodes]
    tied = {}
    for candidate in group_by_node(own, case, spared=shared_causes):
        # A merged candidate concerns the job only through the devices that it stands for.
        parts = candidate.member_parts or (candidate.part.id,)
        how = surest([relation(paths[part]) for part in parts if part in paths])
        if how or not candidate.signature.gathers:
            tied[candidate] = replace(candidate, relation=how, serves=dependencies.served_by(candidate.part.id))
    return list(tied.values()), {
        tied[sign]: tied[whole] for sign, whole in shared_causes.items() if sign in tied and whole in tied
    }


def _need_a_slowdown(candidates: list[Candidate], shared_causes: Mapping[Candidate, Candidate]) -> list[Candidate]:
    """Returns the candidates that mean nothing unless they slowed the job. For a shared part, its signs decide."""
    signs = defaultdict(list)
    for sign, whole in shared_causes.items():
        signs[whole].append(sign)
    return [
        candidate
        for candidate in candidates
        if all(sign.signature.slows.only for sign in signs.get(candidate, (candidate,)))
    ]


def _is_refuted(candidate: Candidate, case: Case, candidates: list[Candidate]) -> bool:
    """Returns whether only the job's log says so, and the readings that would have shown it did not."""
    reading = candidate.signature.kills.cleared_by
    if not (reading and candidate.log_only and was_watched_throughout(case, reading)):
        return False
    return not any(causes(other, candidate) for other in candidates)
