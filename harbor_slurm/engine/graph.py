"""The cause graph: which candidate led to which, and what that proves about each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from harbor_slurm.analysis.vocabulary import is_proven_by_a_slowdown, reports_the_slowdown
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.causation import causes, holds
from harbor_slurm.engine.slowdown import SpeedFit
from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.kinds import kind
from harbor_slurm.model.signature_values import seconds

HANG_ERROR = 120.0  # seconds by which ranks can reach a collective before the one that fails
READ_EVERY = 25  # seconds; most sources are read more often


def role_of(candidate: Candidate, proven: bool = False, survivable: bool = False) -> str:
    """Returns `fault`, `suspicion` or `echo`.

    Proof makes a fault of anything but what only the job's log says, or what cannot be dated within the job. Without
    proof, a fault is a suspicion where it may be another job's, or where the job may well have survived it.
    """
    unprovable = (candidate.is_providers and candidate.log_only) or candidate.match.untied
    if proven and not unprovable:
        return "fault"
    anothers = candidate.relation == "may_use" or (candidate.relation == "shares" and not candidate.is_providers)
    if candidate.signature.role == "fault" and (unprovable or anothers or survivable):
        return "suspicion"
    return candidate.signature.role


class CauseGraph:
    """A case's candidates, the edges between them, and the role that each has as a result.

    Proof is propagated to a fixed point when the graph is built, and no answer changes after that. A candidate's edges
    are worked out when first needed, from an index by tag and node, because one fault can be on 3,000 nodes.
    """

    def __init__(
        self,
        case: Case,
        candidates: Sequence[Candidate],
        speed_fit: SpeedFit,
        shared_causes: Mapping[Candidate, Candidate],
    ) -> None:
        """`shared_causes` maps each sign to the candidate on the shared part that it is a sign of."""
        self.case, self.candidates, self.speed_fit = case, tuple(candidates), speed_fit
        self._by_tag: dict[str, dict[str | None, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
        for candidate in candidates:
            self._by_tag[candidate.signature.tag][candidate.part.node].append(candidate)
        present = set(candidates)
        self._shared_causes = {sign: whole for sign, whole in shared_causes.items() if {sign, whole} <= present}
        self._signs: dict[Candidate, list[Candidate]] = defaultdict(list)
        for sign, whole in self._shared_causes.items():
            self._signs[whole].append(sign)
        self._caused: dict[Candidate, tuple[Candidate, ...]] = {}
        self._explained: dict[Candidate, tuple[Candidate, ...]] = {}
        self.proven = self._propagate_proof()
        self._roles = {candidate: self._role(candidate, candidate in self.proven) for candidate in candidates}
        self._follow_any_fault = [
            candidate
            for candidate in candidates
            if self.is_symptom(candidate)
            or candidate.signature.kills.unspecific
            or candidate.signature.slows.only
            or reports_the_slowdown(candidate.signature)
        ]

    def role(self, candidate: Candidate) -> str:
        return self._roles[candidate]

    def is_fault(self, candidate: Candidate) -> bool:
        return self._roles[candidate] == "fault"

    def is_symptom(self, candidate: Candidate) -> bool:
        """Returns whether it is a secondary error, such as the time-out of a rank that waited for a dead one."""
        return self._roles[candidate] == "echo" and candidate.signature.effect == "kills"

    def slowed(self, candidate: Candidate) -> bool:
        return candidate in self.speed_fit.slowed

    def shared_cause(self, candidate: Candidate) -> Candidate | None:
        """Returns the candidate on a shared part, such as a switch, that this one is a sign of."""
        return self._shared_causes.get(candidate)

    def caused_by(self, a: Candidate) -> tuple[Candidate, ...]:
        """Returns the candidates that `a` can have led to, by its signature's `causes`."""
        if a not in self._caused:
            self._caused[a] = tuple(dict.fromkeys(self._effects(a)))
        return self._caused[a]

    def explained_by(self, a: Candidate) -> tuple[Candidate, ...]:
        """Returns the candidates that need no other explanation, given `a`."""
        if a not in self._explained:
            caused = self.caused_by(a)
            led_to = set(caused)
            near = dict.fromkeys((*caused, *self._signs.get(a, ()), *self._follow_any_fault))
            self._explained[a] = tuple(b for b in near if b is not a and self._explains(a, b, b in led_to))
        return self._explained[a]

    def explains(self, a: Candidate, b: Candidate) -> bool:
        """Returns whether `b` needs no other explanation, given `a`."""
        return self._explains(a, b, causes(a, b))

    def _explains(self, a: Candidate, b: Candidate, led_to_it: bool) -> bool:
        if self._shared_causes.get(b) is a:
            return True
        if self._shared_causes.get(a) is b:
            return False
        is_fault = self.is_fault(a)
        if reports_the_slowdown(b.signature):
            return is_fault and self.slowed(a)
        follows_any_fault = self.is_symptom(b) or (b.signature.kills.unspecific and not a.signature.fallback)
        if is_fault and follows_any_fault and b.latest >= a.earliest - HANG_ERROR:
            return True
        if b.signature.slows.only and not a.signature.slows.only and self.slowed(a) and a.part.node == b.part.node:
            return is_fault  # any fault that slows a node makes it straggle
        return led_to_it and (is_fault or not self.is_fault(b))  # a suspicion explains away no fault

    def _effects(self, a: Candidate, tags: Sequence[str] | None = None) -> Iterator[Candidate]:
        """Yields what `a` can have led to, or only what has one of these tags."""
        for rule in a.signature.causes:
            if (by_node := self._by_tag.get(rule.tag)) and (tags is None or rule.tag in tags):
                everywhere = rule.scope == "job" or a.part.node == UNNAMED
                for node in by_node if everywhere else dict.fromkeys((a.part.node, UNNAMED, None)):
                    yield from (b for b in by_node.get(node, ()) if holds(rule, a, b))

    def _role(self, candidate: Candidate, proven: bool) -> str:
        return role_of(candidate, proven, self._is_survivable(candidate))

    def _is_survivable(self, candidate: Candidate) -> bool:
        return self.case.failed and candidate.signature.kills.needs_proof

    def _propagate_proof(self) -> frozenset[Candidate]:
        """Returns the proven candidates.

        A candidate is proven by its own evidence, or by an effect that its signature names as proof. An effect that is
        itself a mere suspicion counts once it is proven. So the job's error proves the adapter's fault, which proves
        the switch port's, to any depth.
        """
        has_own_fault = any(
            not candidate.is_providers
            and candidate.relation
            and not candidate.signature.fallback
            and role_of(candidate) == "fault"
            for candidate in self.candidates
        )
        proven = {candidate for candidate in self.candidates if self._is_proven_directly(candidate, has_own_fault)}
        awaiting: dict[Candidate, list[Candidate]] = defaultdict(list)  # by the suspicion that would prove them
        for candidate in self.candidates:
            if candidate.signature.proven_by and candidate not in proven and not self._may_be_anothers(candidate):
                for effect in self._effects(candidate, candidate.signature.proven_by):
                    if self._counts_as_proof(effect, effect in proven):
                        proven.add(candidate)
                        break
                    awaiting[effect].append(candidate)
        unspread = list(proven)
        while unspread:
            if (effect := unspread.pop()) in awaiting and self._counts_as_proof(effect, proven=True):
                causes_of_it = set(awaiting.pop(effect)) - proven
                proven |= causes_of_it
                unspread += causes_of_it
        return frozenset(proven)

    def _is_proven_directly(self, candidate: Candidate, has_own_fault: bool) -> bool:
        """Returns whether many nodes, the job's loss of speed or the job's death prove it."""
        signature, used = candidate.signature, candidate.relation != "may_use"
        on_many_nodes = signature.gathers is not None and signature.role == "fault"
        if on_many_nodes and not self._is_survivable(candidate) and (used or signature.effect == "kills"):
            return True
        if used and self.slowed(candidate) and is_proven_by_a_slowdown(signature):
            return True
        return not has_own_fault and self._job_died_with(candidate, on_many_nodes)

    def _job_died_with(self, candidate: Candidate, on_many_nodes: bool) -> bool:
        """Returns whether the job failed within the signature's `fatal_within` of it, and is tied to it."""
        within, job = candidate.signature.kills.fatal_within, self.case.job
        if not (within and job and self.case.failed):
            return False
        held_to_the_end = job.end is not None and candidate.onset + READ_EVERY < job.end <= candidate.last + READ_EVERY
        began_in_use = candidate.relation == "uses" and candidate.has_onset
        tied = on_many_nodes or (began_in_use and (self.case.outcome is Outcome.FAILED or held_to_the_end))
        return tied and (job.end is None or job.end - candidate.last <= seconds(within))

    def _may_be_anothers(self, candidate: Candidate) -> bool:
        """Returns whether it is on a device that another job may have had, so that this job's errors prove nothing."""
        return candidate.relation == "may_use" and kind(candidate.part.kind).assigned and not self.case.trust_job_logs

    def _counts_as_proof(self, effect: Candidate, proven: bool) -> bool:
        """Returns whether an effect can prove its cause. A machine's reading that is only a suspicion cannot."""
        measured = effect.match.basis == "machine" and (effect.is_providers or effect.signature.effect == "slows")
        return not (measured and self._role(effect, proven) == "suspicion")
