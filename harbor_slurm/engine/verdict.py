"""Applies a policy to the cause graph: names the cause or the suspects, and says why each other candidate fell."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.causation import causes
from harbor_slurm.engine.graph import CauseGraph
from harbor_slurm.engine.policies import Policy
from harbor_slurm.engine.slowdown import misfit
from harbor_slurm.model.diagnosis import RejectionReason

CLOCK_ERROR = 2.0  # seconds; the scheduler counts whole ones, and clocks that are in step still differ
STILL_DYING = 30.0  # seconds after its last error in which a program may not yet have ended
MAX_SUSPECTS = 3


class Rejected(NamedTuple):
    """Why a candidate is not the answer."""

    reason: RejectionReason
    by: Candidate | None = None  # the one that explains or outranks it


class Verdict(NamedTuple):
    """The answer to one question. It has a cause or suspects, or neither, and never both."""

    ranked: Sequence[Candidate]  # every candidate, with the likeliest first
    cause: Candidate | None
    suspects: Sequence[Candidate]
    effects: Sequence[Candidate]  # what the cause explains, directly or not, with the symptoms last
    rejected: Mapping[Candidate, Rejected]  # every candidate but the cause and the suspects

    @property
    def lead(self) -> Candidate | None:
        return self.cause or next(iter(self.suspects), None)


def decide(graph: CauseGraph, policy: Policy) -> Verdict:
    """Takes the best-ranked candidate that the policy admits and that no other explains.

    It is the cause if it is a fault and has no rival. Otherwise it and the next ones are suspects.
    """
    ranked = policy.ranked(graph)
    reasons = {candidate: policy.why_not(candidate, graph) for candidate in ranked}
    admitted = _with_their_causes([candidate for candidate in ranked if not reasons[candidate]], graph)
    contenders = [candidate for candidate in ranked if candidate in admitted]
    explainers = _explainers(contenders, graph)
    unexplained = [candidate for candidate in contenders if candidate not in explainers] or contenders[:1]
    cause, suspects = _cause_or_suspects(unexplained, graph)
    effects = _effects_of(cause, ranked, graph) if cause else {}

    def why(candidate: Candidate) -> Rejected:
        if explainer := effects.get(candidate) or explainers.get(candidate):
            return Rejected("explained", explainer)
        if candidate not in admitted and (reason := reasons[candidate]):
            return Rejected(reason)
        return Rejected("outranked", cause or suspects[0])

    rejected = {candidate: why(candidate) for candidate in ranked if candidate not in (cause, *suspects)}
    in_order = sorted(effects, key=lambda effect: (graph.is_symptom(effect), effect.onset))
    return Verdict(ranked, cause, suspects, in_order, rejected)


def _with_their_causes(admitted: list[Candidate], graph: CauseGraph) -> set[Candidate]:
    """Adds what is proven to lie behind an admitted fault or sign, such as the fan behind a hot GPU."""
    behind = defaultdict(list)
    for candidate in graph.proven:
        if candidate.signature.effect == "slows":
            for effect in graph.caused_by(candidate):
                if effect.is_providers:
                    behind[effect].append(candidate)
    kept, unvisited = set(admitted), list(admitted)
    while unvisited:
        candidate = unvisited.pop()
        if (shared := graph.shared_cause(candidate)) or graph.is_fault(candidate):
            deeper = {*behind[candidate], *filter(None, [shared])} - kept
            kept |= deeper
            unvisited += deeper
    return kept


def _explainers(contenders: list[Candidate], graph: CauseGraph) -> dict[Candidate, Candidate]:
    """Maps each contender that another explains to the first that does. In a mutual pair, the first survives."""
    order = {candidate: position for position, candidate in enumerate(contenders)}
    explainers: dict[Candidate, Candidate] = {}
    for a in contenders:
        for b in graph.explained_by(a):
            if b in order and b not in explainers and (order[a] < order[b] or not graph.explains(b, a)):
                explainers[b] = a
    return explainers


def _effects_of(cause: Candidate, ranked: list[Candidate], graph: CauseGraph) -> dict[Candidate, Candidate]:
    """Maps all that the cause explains on the job's path, directly or not, to the candidate just before it."""
    order = {candidate: position for position, candidate in enumerate(ranked)}
    reached, effects = [cause], dict[Candidate, Candidate]()
    for a in reached:
        new = [b for b in graph.explained_by(a) if b is not cause and b not in effects]
        for b in sorted(new, key=order.__getitem__):
            if b.relation and not b.signature.fallback:
                reached.append(b)
                effects[b] = a
    return effects


def _cause_or_suspects(unexplained: list[Candidate], graph: CauseGraph) -> tuple[Candidate | None, list[Candidate]]:
    if not unexplained or not graph.is_fault(unexplained[0]):
        return None, unexplained[:MAX_SUSPECTS]
    first, *others = unexplained
    if not (rivals := [other for other in others if _is_a_rival(other, first, graph)]):
        return first, []
    return None, ([*rivals, first] if first.signature.fallback else [first, *rivals])[:MAX_SUSPECTS]


def _is_a_rival(other: Candidate, first: Candidate, graph: CauseGraph) -> bool:
    """Returns whether `other` keeps the fault that ranks first from being asserted.

    A suspicion does if it may have caused that fault. A fault does if it has another owner and may have come first.
    """
    # A fault whose time zone is unknown is only a suspicion, yet it may have come at any time.
    zone_unknown = other.match.untied and other.match.latest is not None and other.signature.role == "fault"
    if not (graph.is_fault(other) or (zone_unknown and other.relation == "uses")):
        return causes(other, first)
    if graph.case.job is None or other.signature.owner == first.signature.owner or other.signature.fallback:
        return False
    if graph.slowed(other) and graph.slowed(first):
        return misfit(other, graph.speed_fit, graph.case) <= misfit(first, graph.speed_fit, graph.case)
    if other.earliest <= first.latest + CLOCK_ERROR:
        return True
    # A failing part can raise such errors before it is seen to fail, and the job was still running.
    leads_to_it = any(rule.tag == first.signature.tag for rule in other.signature.causes)
    return leads_to_it and first.match.basis == "machine" and other.earliest <= first.last + STILL_DYING
