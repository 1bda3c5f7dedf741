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
    timely = [one for one in found if coincides(one, case)]
    # A link can also starve the GPUs, by way of the storage behind it. A lone GPU idles while it waits for its own.
    may_idle = any(one.signature.layer == "storage" for one in timely) or bool(case.job and case.job.gpus == 1)
    for one in timely:
        assert case.speed
        wrong_shape = one.signature.gpus_meanwhile == "spin" and _all_idled(case.speed) and not may_idle
        stood = any(
            other.signature.tag == one.signature.rests_on and other.part.id == one.part.id and _stood(other, case)
            for other in found
        )
        one.slowed = not (case.speed.more_work or wrong_shape or stood or one.match.bit is False)
    behind = {one.node for one in timely if one.slowed and one.signature.tag == STRAGGLER and one.signature.proven_by}
    for one in timely:
        one.waited_for = one.node in behind and one.signature.owner == "provider"


def _stood(one: Candidate, case: Case) -> bool:
    """It held while the job was still fast."""
    if case.speed and case.speed.began:
        return one.latest < case.speed.began[0] - LEAD and one.last > case.speed.began[0]
    return _in_the_baseline(one, case)


def weight(one: Candidate, case: Case) -> int:
    """How far the GPUs bear it out, where several coincide: they show most of the loss to be of its kind, or not."""
    idled, meanwhile = case.speed.idled if case.speed else None, one.signature.gpus_meanwhile
    if idled and meanwhile and (idled[1] > MOSTLY) != (meanwhile == "idle"):
        return 0
    return 1 + bool(one.waited_for or (idled and meanwhile == "idle"))


def could_slow(one: Candidate) -> bool:
    return (one.signature.effect == "slows" or one.signature.also_slows) and one.signature.tag != SLOWDOWN


def in_its_usual_speed(one: Candidate, case: Case) -> bool:
    """It could slow the job, and held in the part of the run that later runs are compared with."""
    fell = case.speed.began if case.speed and case.speed.slow else None
    return bool(one.relation) and could_slow(one) and not (fell and (one.slowed or one.earliest >= fell[0]))


def coincides(one: Candidate, case: Case) -> bool:
    speed, job = case.speed, case.job
    if not (speed and speed.slow and job and one.relation and could_slow(one)):
        return False
    if case.slowed_nodes and one.part.node not in (None, *case.slowed_nodes):
        return False
    if case.at_its_word and one.match.earliest is None:  # a tool's output holds no history
        return True
    start, end = job.start or 0, speed.ended or _watched_until(case)
    if speed.began:
        first, last = speed.began
        lead = min(LEAD, max(first - start, 0) / 2)
        known_start = one.match.earliest is not None
        began_with_it = one.earliest <= last + LAG and one.latest >= first - lead * known_start
        began_with_it &= known_start or one.onset <= last + LAG or _first_read_late(one, case)
        return began_with_it and one.last >= end - max((end - last) / 2, SLACK)
    if speed.against == "itself":  # undated, so all that is known is that the run began well
        return (
            one.match.earliest is not None and one.onset > start + 1 and one.last >= end - max((end - start) / 4, SLACK)
        )
    if _in_the_baseline(one, case):
        return False
    held = one.last - max(one.earliest, start)
    return held >= (end - start) / 2 or held >= end - start - SLACK


def _first_read_late(one: Candidate, case: Case) -> bool:
    """With hooks alone there is one reading at each end, so nothing dates it."""
    return any(gap.name == "history" and gap.part == one.part.node for gap in case.gaps)


def _watched_until(case: Case) -> float:
    assert case.job and case.speed
    last_line = case.speed.curve[-1][0] if case.speed.dated and case.speed.curve else None
    return min(filter(None, (case.job.end, last_line, case.as_of)), default=0)


def _in_the_baseline(one: Candidate, case: Case) -> bool:
    """The faster runs had it too."""
    runs = [run for run in case.earlier_runs if case.speed and run.id in case.speed.runs]
    had = sum((one.signature.id, place_of(one)) in run.findings for run in runs)
    return 2 * had > len(runs) > 0


def place_of(one: Candidate) -> str:
    """A job's own set-up goes with it from node to node, and so does a setting that every node has."""
    return (
        ""
        if one.signature.owner == "tenant" or (one.lifted_from and one.signature.role == "suspicion" and one.part.node)
        else one.part.id
    )


def cost_nothing(one: Candidate, case: Case) -> bool:
    """A baseline that was free of this finding shows that the job lost no speed to it."""
    speed, job = case.speed, case.job
    if not (speed and job and one.signature.effect == "slows") or speed.slow or speed.excuse or speed.basis == "gpus":
        return False
    if speed.against == "runs":
        return not _in_the_baseline(one, case) and one.last - max(one.earliest, job.start or 0) >= _length(case) / 2
    before = sum(time < one.earliest for time, _ in speed.curve) if speed.dated else 0
    during = sum(one.latest <= time <= one.last for time, _ in speed.curve) if speed.dated else 0
    return before >= 5 and during >= 8 and min(one.last, speed.curve[-1][0]) - one.latest >= 2 * SLACK


def is_ruled_out(one: Candidate, case: Case) -> bool:
    """Only a measurement rules a finding out. That another one came first does not."""
    speed = case.speed
    if not (speed and speed.slow):
        return cost_nothing(one, case)
    comparable = bool(speed.began) or speed.against == "runs"
    return comparable and not one.slowed and could_slow(one) and (one.signature.effect == "slows" or not case.failed)


def _length(case: Case) -> float:
    return _watched_until(case) - (case.job.start or 0) if case.job else 0


def distance(one: Candidate, case: Case) -> float:
    """From the change of speed, in steps too coarse for the pace of a collector to decide."""
    if not (case.speed and case.speed.began):
        return 0
    first, last = case.speed.began
    return max(first - one.latest, one.earliest - last, 0) // LAG
