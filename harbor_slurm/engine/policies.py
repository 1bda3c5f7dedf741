"""The three questions that the engine answers, and the rule that picks one for a case.

A policy is a filter and a sort key. The filter returns why a candidate cannot be the answer, or None if it can be.
The key puts the likeliest answer first.
"""

from collections.abc import Callable
from typing import NamedTuple

from harbor_slurm.analysis.vocabulary import is_about_the_scheduler, reports_the_slowdown
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.engine.graph import CauseGraph
from harbor_slurm.engine.slowdown import cost_nothing, could_slow, misfit
from harbor_slurm.model.diagnosis import RejectionReason
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.signature_values import seconds

AFTER_THE_END = 12.0  # seconds by which a node's clock can be off before the server can tell
ANOTHER_TIME = 600.0  # seconds between two things on a machine that have nothing to do with each other
_SUREST_FIRST = ("fault", "suspicion", "echo")

Filter = Callable[[Candidate, CauseGraph], RejectionReason | None]
SortKey = tuple[object, ...]


class Policy(NamedTuple):
    """How one question is answered."""

    why_not: Filter
    sort_key: Callable[[Candidate, CauseGraph], SortKey]

    def ranked(self, graph: CauseGraph) -> list[Candidate]:
        return sorted(graph.candidates, key=lambda candidate: self.sort_key(candidate, graph))


# Why did the job fail?


def why_not_the_failure(candidate: Candidate, graph: CauseGraph) -> RejectionReason | None:
    """Admits what can have ended the job. What explains only its speed is admitted if it led to one of its errors."""
    if reason := _why_not_fatal(candidate, graph):
        return reason
    if _is_about_speed(candidate, graph):
        errors = (effect for effect in graph.caused_by(candidate) if graph.is_symptom(effect))
        return None if any(not _why_not_fatal(error, graph) for error in errors) else "other_question"
    return None


def earliest_first(candidate: Candidate, graph: CauseGraph) -> SortKey:
    """Ranks the surest first, and among those the earliest, since one failure sets off others."""
    return _certainty(candidate, graph), _onset(candidate)


# Why was the job slow?


def why_not_the_slowdown(candidate: Candidate, graph: CauseGraph) -> RejectionReason | None:
    """Admits what came and went with the loss of speed, and the fallbacks for when nothing did."""
    if reason := _why_irrelevant(candidate):
        return reason
    if graph.slowed(candidate) or reports_the_slowdown(candidate.signature):
        return None
    if candidate.signature.fallback:
        return "other_question" if graph.case.failed else None
    return "speed_mismatch" if could_slow(candidate) else "cannot_slow"


def best_fit_first(candidate: Candidate, graph: CauseGraph) -> SortKey:
    """Ranks the surest first, and among those the one that is most surely the job's and fits the loss best."""
    fit: tuple[float, ...] = (0, 0, 0, 0)
    if graph.slowed(candidate):
        remote, vague = candidate.relation == "may_use", candidate.signature.slows.only
        fit = (remote, vague, *misfit(candidate, graph.speed_fit, graph.case))
    return _certainty(candidate, graph), fit, _onset(candidate)


# Is the node healthy? Or, for a job that neither failed nor was slow: were the parts that it used?


def why_not_a_health_problem(candidate: Candidate, graph: CauseGraph) -> RejectionReason | None:
    """Admits the machine's own troubles. Under a job, it admits only the faults that can have cost it something."""
    case = graph.case
    if reason := _why_irrelevant(candidate):
        return reason
    if case.job is None:
        return None if candidate.is_providers else _why_not_a_programs_error(candidate, graph)
    if candidate.signature.fallback:
        return None
    if reason := _why_not_in_time(candidate, graph):
        return reason
    if cost_nothing(candidate, case):
        return "no_cost"
    if not (candidate.is_providers and graph.is_fault(candidate)):
        return "no_effect"
    return "survived" if candidate.signature.kills.transient and case.outcome is Outcome.COMPLETED else None


def machine_first(candidate: Candidate, graph: CauseGraph) -> SortKey:
    """Ranks the surest first. With no job to tie them to, a machine's troubles then come before a program's."""
    return _certainty(candidate, graph), graph.case.job is None and not candidate.is_providers, _onset(candidate)


FAILURE = Policy(why_not_the_failure, earliest_first)
SLOWDOWN = Policy(why_not_the_slowdown, best_fit_first)
HEALTH = Policy(why_not_a_health_problem, machine_first)


def choose_policy(graph: CauseGraph) -> Policy:
    """Picks the gravest question that the case raises.

    Why a slow job died matters more than why it was slow, unless the scheduler merely stopped it and a fault explains
    its speed. The fit with its loss of speed still ranks the candidates.
    """
    case = graph.case
    if case.job is None or not (case.failed or case.slowdown):
        return HEALTH
    if not case.slowdown:
        return FAILURE
    if not case.failed or _was_merely_stopped(graph):
        return SLOWDOWN
    return FAILURE._replace(sort_key=best_fit_first)


def _was_merely_stopped(graph: CauseGraph) -> bool:
    """Returns whether only the scheduler accounts for the job's end, while a fault accounts for its speed."""
    possible = [candidate for candidate in graph.candidates if not _why_not_fatal(candidate, graph)]
    of_its_end = [candidate.signature for candidate in possible if not _is_about_speed(candidate, graph)]
    return all(signature.fallback and is_about_the_scheduler(signature) for signature in of_its_end) and any(
        _is_about_speed(candidate, graph) and graph.is_fault(candidate) for candidate in possible
    )


def _is_about_speed(candidate: Candidate, graph: CauseGraph) -> bool:
    signature = candidate.signature
    return reports_the_slowdown(signature) or (graph.slowed(candidate) and signature.effect == "slows")


def _why_irrelevant(candidate: Candidate) -> RejectionReason | None:
    if candidate.relation is None:
        return "off_path"
    return "warning" if candidate.signature.effect == "warns" else None


def _why_not_fatal(candidate: Candidate, graph: CauseGraph) -> RejectionReason | None:
    if reason := _why_irrelevant(candidate):
        return reason
    if candidate.signature.fallback or graph.slowed(candidate):
        return None
    if reason := _why_not_in_time(candidate, graph):
        return reason
    if candidate.signature.effect == "kills":
        return None
    # What only slows can still have set off a hang, if the two began together.
    return None if candidate.has_onset and any(map(graph.is_symptom, graph.caused_by(candidate))) else "only_slows"


def _why_not_in_time(candidate: Candidate, graph: CauseGraph) -> RejectionReason | None:
    """Returns why it does not fit when and how the job ended."""
    kills, case = candidate.signature.kills, graph.case
    end = case.job.end if case.job else None
    if kills.needs_onset and not candidate.has_onset:
        return "already_there"
    if end is not None and candidate.earliest > end + AFTER_THE_END:
        return "after_the_end"
    if kills.states and case.ended_as not in kills.states:
        return "wrong_outcome"
    if end is not None and kills.within and end - candidate.last > seconds(kills.within):
        return "outlived"
    return None


def _why_not_a_programs_error(error: Candidate, graph: CauseGraph) -> RejectionReason | None:
    """Admits a program's error only from logs that a person gave, and not if a part is in doubt at another time."""
    if not graph.case.trust_job_logs:
        return "not_the_machine"
    doubts = [
        other
        for other in graph.candidates
        if other.is_providers and graph.role(other) == "suspicion" and not _why_irrelevant(other)
    ]
    near = (error.onset - ANOTHER_TIME <= doubt.last and doubt.onset <= error.last + ANOTHER_TIME for doubt in doubts)
    return "another_time" if doubts and not any(near) else None


def _certainty(candidate: Candidate, graph: CauseGraph) -> tuple[int, bool]:
    """Orders faults, suspicions and symptoms. A fallback comes last in its role, or in the next if it is no fault."""
    fallback = candidate.signature.fallback
    return _SUREST_FIRST.index(graph.role(candidate)) + (fallback and not graph.is_fault(candidate)), fallback


def _onset(candidate: Candidate) -> SortKey:
    """Orders by time, then the machine's evidence before the job's, then by name so that the order is repeatable."""
    return candidate.onset, candidate.match.basis == "job", candidate.part.id, candidate.signature.id
