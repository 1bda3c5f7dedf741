"""Which candidates fit a job's loss of speed: those that could cause it, and that came and went with it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harbor_slurm.analysis.vocabulary import (
    is_about_storage,
    lacks_history,
    measures_a_straggler,
    reports_the_slowdown,
)
from harbor_slurm.engine.candidate import Candidate
from harbor_slurm.model.case import Case

LEAD = 150.0  # seconds by which a cause may come before the loss, as heat that builds up does
LAG = 45.0  # seconds by which a cause may be read late
SLACK = 90.0
FAST_POINTS, SLOW_POINTS = 5, 8  # of the job's speed, before a candidate and during it, to show that it cost nothing


class SpeedFit(NamedTuple):
    """The candidates that fit the job's loss of speed."""

    slowed: frozenset[Candidate] = frozenset()
    on_stragglers: frozenset[Candidate] = frozenset()  # a GPU of their node is measurably slower than the job's others


def fit_to_speed(candidates: Sequence[Candidate], case: Case) -> SpeedFit:
    """Finds the candidates that coincide with the loss, and that would cause a loss which looks like this one."""
    speed = case.slowdown
    if not (speed and case.job) or speed.more_work:
        return SpeedFit()
    timely = [candidate for candidate in candidates if _coincides(candidate, case)]
    # A link can also starve the GPUs, by way of the storage behind it. A lone GPU idles while it waits for its own.
    anything_may_idle = case.job.gpus == 1 or any(is_about_storage(candidate.signature) for candidate in timely)
    rules_out_spinning = speed.idled_everywhere() and not anything_may_idle
    by_part = defaultdict(list)
    for candidate in candidates:
        by_part[candidate.part.id].append(candidate)

    def fits(candidate: Candidate) -> bool:
        slows = candidate.signature.slows
        if candidate.match.had_impact is False or (slows.gpus == "spin" and rules_out_spinning):
            return False
        beside = by_part[candidate.part.id]
        return not any(other.signature.tag == slows.rests_on and _held_at_full_speed(other, case) for other in beside)

    slowed = frozenset(filter(fits, timely))
    straggling = {candidate.node for candidate in slowed if measures_a_straggler(candidate.signature)}
    on_stragglers = (candidate for candidate in slowed if candidate.node in straggling and candidate.is_providers)
    return SpeedFit(slowed, frozenset(on_stragglers))


def could_slow(candidate: Candidate) -> bool:
    return candidate.signature.can_slow and not reports_the_slowdown(candidate.signature)


def misfit(candidate: Candidate, fit: SpeedFit, case: Case) -> tuple[float, int]:
    """Returns how badly a candidate that slowed the job fits the loss: first in time, then by what the GPUs did.

    The time is in steps so coarse that how often a collector reads cannot decide.
    """
    assert case.speed
    began, idled, expected = case.speed.began, case.speed.idled, candidate.signature.slows.gpus
    distance = max(began[0] - candidate.latest, candidate.earliest - began[1], 0) // LAG if began else 0
    if idled and expected and case.speed.idled_somewhere() != (expected == "idle"):
        return distance, 2
    return distance, 0 if candidate in fit.on_stragglers or (idled and expected == "idle") else 1


def cost_nothing(candidate: Candidate, case: Case) -> bool:
    """Returns whether the job kept the speed of a baseline that was free of this candidate."""
    speed, job = case.speed, case.job
    if not (speed and job and candidate.signature.effect == "slows"):
        return False
    if speed.slow or speed.excuse or speed.basis == "gpus":
        return False
    if speed.against == "runs":
        start = job.start or 0
        held = candidate.last - max(candidate.earliest, start)
        return not _in_the_baseline(candidate, case) and held >= (_watched_until(case) - start) / 2
    if not speed.dated:
        return False
    before = sum(time < candidate.earliest for time, _ in speed.curve)
    during = sum(candidate.latest <= time <= candidate.last for time, _ in speed.curve)
    if before < FAST_POINTS or during < SLOW_POINTS:
        return False
    return min(candidate.last, speed.curve[-1][0]) - candidate.latest >= 2 * SLACK


def is_ruled_out(candidate: Candidate, fit: SpeedFit, case: Case) -> bool:
    """Returns whether the job's speed was measured and does not follow it. That another came first is not enough."""
    if not (speed := case.slowdown):
        return cost_nothing(candidate, case)
    comparable = bool(speed.began) or speed.against == "runs"
    may_have_killed = case.failed and candidate.signature.effect != "slows"
    return comparable and candidate not in fit.slowed and could_slow(candidate) and not may_have_killed


def baseline_findings(candidates: Sequence[Candidate], fit: SpeedFit, case: Case) -> list[tuple[str, str]]:
    """Returns what could slow the job, and held in the part of its run that later runs are compared with."""
    fell = case.slowdown.began if case.slowdown else None
    return sorted(
        {
            _baseline_key(candidate)
            for candidate in candidates
            if candidate.relation and could_slow(candidate)
            if not (fell and (candidate in fit.slowed or candidate.earliest >= fell[0]))
        }
    )


def _coincides(candidate: Candidate, case: Case) -> bool:
    """Returns whether it could slow the job, began with the loss, and held for most of it."""
    speed, job = case.speed, case.job
    assert speed and job
    if not (candidate.relation and could_slow(candidate)):
        return False
    if case.slowed_nodes and candidate.part.node not in (None, *case.slowed_nodes):
        return False
    if case.trust_job_logs and not candidate.has_onset:  # a tool's output holds no history
        return True
    start, end = job.start or 0, speed.ended or _watched_until(case)
    if speed.began:
        first, last = speed.began
        lead = min(LEAD, max(first - start, 0) / 2) if candidate.has_onset else 0
        began_with_it = candidate.earliest <= last + LAG and candidate.latest >= first - lead
        seen_in_time = candidate.has_onset or candidate.onset <= last + LAG or lacks_history(case, candidate.part.node)
        return began_with_it and seen_in_time and candidate.last >= end - max((end - last) / 2, SLACK)
    if speed.against == "itself":  # the loss is undated, so all that is known is that the run began well
        began_later = candidate.has_onset and candidate.onset > start + 1
        return began_later and candidate.last >= end - max((end - start) / 4, SLACK)
    held = candidate.last - max(candidate.earliest, start)
    return not _in_the_baseline(candidate, case) and (held >= (end - start) / 2 or held >= end - start - SLACK)


def _held_at_full_speed(candidate: Candidate, case: Case) -> bool:
    if case.speed and case.speed.began:
        return candidate.latest < case.speed.began[0] - LEAD and candidate.last > case.speed.began[0]
    return _in_the_baseline(candidate, case)


def _watched_until(case: Case) -> float:
    """Returns the last time at which the job's speed is known."""
    assert case.job and case.speed
    last_line = case.speed.curve[-1][0] if case.speed.dated and case.speed.curve else None
    return min(filter(None, (case.job.end, last_line, case.as_of)), default=0)


def _in_the_baseline(candidate: Candidate, case: Case) -> bool:
    """Returns whether most of the runs that the job is compared with had it too."""
    runs = case.baseline_runs()
    return 2 * sum(_baseline_key(candidate) in run.findings for run in runs) > len(runs)


def _baseline_key(candidate: Candidate) -> tuple[str, str]:
    """Returns the signature and the part by which runs are compared.

    The part is left out for a job's own set-up, which goes with it from node to node, and for a setting of a node.
    """
    is_a_setting = candidate.member_parts and candidate.signature.role == "suspicion" and candidate.part.node
    return candidate.signature.id, "" if is_a_setting or not candidate.is_providers else candidate.part.id
