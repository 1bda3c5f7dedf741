"""Which findings can explain a job's loss of speed: one that could cause it, and that came and went with it."""

from harbor_slurm.engine.matching import Candidate
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.records import Event, Scalar
from harbor_slurm.model.speed import Speed

SLOWDOWN = "slowdown"  # the tag of the finding that the job was slow
STRAGGLER = "straggler"  # and of those that a GPU is slower than the job's others
LEAD = 150.0  # seconds by which a cause may come first, as heat that builds up
LAG = 45.0  # and by which it may be read late
SLACK = 90.0
MOSTLY = 0.5  # of the lost time


def slowed(case: Case) -> bool:
    return case.speed is not None and case.speed.slow


def as_event(speed: Speed, case: Case) -> Event:
    assert case.job
    start, end = case.job.start or 0, case.job.end or case.as_of or 1e10
    told: dict[str, Scalar] = {
        "change": f"{speed.loss:.0%}",
        "watched": int(not any(gap.blinds for gap in case.gaps)),
        "gpus": "work" if speed.more_work else "idle" if _all_idled(speed) else "",
    }
    at = speed.since() or start
    return Event(JOB, "job.slowdown", at, told, between=None if speed.began else (start, end))


def _all_idled(speed: Speed) -> bool:
    return speed.idled is not None and speed.idled[0] > MOSTLY


def mark_what_slowed(found: list[Candidate], case: Case) -> None:
    """A finding slowed the job if it coincides with the loss, and the loss looks like what it would cause."""
    timely = [candidate for candidate in found if coincides(candidate, case)]
    # A link can also starve the GPUs, by way of the storage behind it. A lone GPU idles while it waits for its own.
    may_idle = any(candidate.signature.layer == "storage" for candidate in timely) or bool(
        case.job and case.job.gpus == 1
    )
    for candidate in timely:
        assert case.speed
        wrong_shape = candidate.signature.gpus_meanwhile == "spin" and _all_idled(case.speed) and not may_idle
        stood = any(
            other.signature.tag == candidate.signature.rests_on
            and other.part.id == candidate.part.id
            and _stood(other, case)
            for other in found
        )
        candidate.slowed = not (case.speed.more_work or wrong_shape or stood or candidate.match.bit is False)
    behind = {
        candidate.node
        for candidate in timely
        if candidate.slowed and candidate.signature.tag == STRAGGLER and candidate.signature.proven_by
    }
    for candidate in timely:
        candidate.waited_for = candidate.node in behind and candidate.signature.owner == "provider"


def _stood(candidate: Candidate, case: Case) -> bool:
    """It held while the job was still fast."""
    if case.speed and case.speed.began:
        return candidate.latest < case.speed.began[0] - LEAD and candidate.last > case.speed.began[0]
    return _in_the_baseline(candidate, case)


def weight(candidate: Candidate, case: Case) -> int:
    """How far the GPUs bear it out, where several coincide: they show most of the loss to be of its kind, or not."""
    idled, meanwhile = case.speed.idled if case.speed else None, candidate.signature.gpus_meanwhile
    if idled and meanwhile and (idled[1] > MOSTLY) != (meanwhile == "idle"):
        return 0
    return 1 + bool(candidate.waited_for or (idled and meanwhile == "idle"))


def could_slow(candidate: Candidate) -> bool:
    return (
        candidate.signature.effect == "slows" or candidate.signature.also_slows
    ) and candidate.signature.tag != SLOWDOWN


def in_its_usual_speed(candidate: Candidate, case: Case) -> bool:
    """It could slow the job, and held in the part of the run that later runs are compared with."""
    fell = case.speed.began if case.speed and case.speed.slow else None
    return (
        bool(candidate.relation)
        and could_slow(candidate)
        and not (fell and (candidate.slowed or candidate.earliest >= fell[0]))
    )


def coincides(candidate: Candidate, case: Case) -> bool:
    speed, job = case.speed, case.job
    if not (speed and speed.slow and job and candidate.relation and could_slow(candidate)):
        return False
    if case.slowed_nodes and candidate.part.node not in (None, *case.slowed_nodes):
        return False
    if case.at_its_word and candidate.match.earliest is None:  # a tool's output holds no history
        return True
    start, end = job.start or 0, speed.ended or _watched_until(case)
    if speed.began:
        first, last = speed.began
        lead = min(LEAD, max(first - start, 0) / 2)
        known_start = candidate.match.earliest is not None
        began_with_it = candidate.earliest <= last + LAG and candidate.latest >= first - lead * known_start
        began_with_it &= known_start or candidate.onset <= last + LAG or _first_read_late(candidate, case)
        return began_with_it and candidate.last >= end - max((end - last) / 2, SLACK)
    if speed.against == "itself":  # undated, so all that is known is that the run began well
        return (
            candidate.match.earliest is not None
            and candidate.onset > start + 1
            and candidate.last >= end - max((end - start) / 4, SLACK)
        )
    if _in_the_baseline(candidate, case):
        return False
    held = candidate.last - max(candidate.earliest, start)
    return held >= (end - start) / 2 or held >= end - start - SLACK


def _first_read_late(candidate: Candidate, case: Case) -> bool:
    """With hooks alone there is one reading at each end, so nothing dates it."""
    return any(gap.name == "history" and gap.part == candidate.part.node for gap in case.gaps)


def _watched_until(case: Case) -> float:
    assert case.job and case.speed
    last_line = case.speed.curve[-1][0] if case.speed.dated and case.speed.curve else None
    return min(filter(None, (case.job.end, last_line, case.as_of)), default=0)


def _in_the_baseline(candidate: Candidate, case: Case) -> bool:
    """The faster runs had it too."""
    runs = [run for run in case.earlier_runs if case.speed and run.id in case.speed.runs]
    had = sum((candidate.signature.id, place_of(candidate)) in run.findings for run in runs)
    return 2 * had > len(runs) > 0


def place_of(candidate: Candidate) -> str:
    """A job's own set-up goes with it from node to node, and so does a setting that every node has."""
    return (
        ""
        if candidate.signature.owner == "tenant"
        or (candidate.lifted_from and candidate.signature.role == "suspicion" and candidate.part.node)
        else candidate.part.id
    )


def cost_nothing(candidate: Candidate, case: Case) -> bool:
    """A baseline that was free of this finding shows that the job lost no speed to it."""
    speed, job = case.speed, case.job
    if (
        not (speed and job and candidate.signature.effect == "slows")
        or speed.slow
        or speed.excuse
        or speed.basis == "gpus"
    ):
        return False
    if speed.against == "runs":
        return (
            not _in_the_baseline(candidate, case)
            and candidate.last - max(candidate.earliest, job.start or 0) >= _length(case) / 2
        )
    before = sum(time < candidate.earliest for time, _ in speed.curve) if speed.dated else 0
    during = sum(candidate.latest <= time <= candidate.last for time, _ in speed.curve) if speed.dated else 0
    return before >= 5 and during >= 8 and min(candidate.last, speed.curve[-1][0]) - candidate.latest >= 2 * SLACK


def is_ruled_out(candidate: Candidate, case: Case) -> bool:
    """Only a measurement rules a finding out. That another one came first does not."""
    speed = case.speed
    if not (speed and speed.slow):
        return cost_nothing(candidate, case)
    comparable = bool(speed.began) or speed.against == "runs"
    return (
        comparable
        and not candidate.slowed
        and could_slow(candidate)
        and (candidate.signature.effect == "slows" or not case.failed)
    )


def _length(case: Case) -> float:
    return _watched_until(case) - (case.job.start or 0) if case.job else 0


def distance(candidate: Candidate, case: Case) -> float:
    """From the change of speed, in steps too coarse for the pace of a collector to decide."""
    if not (case.speed and case.speed.began):
        return 0
    first, last = case.speed.began
    return max(first - candidate.latest, candidate.earliest - last, 0) // LAG
