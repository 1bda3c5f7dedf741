"""Turns a job's loss of speed into an event, which signatures can match."""

from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.records import Event, Scalar
from harbor_slurm.model.speed import Speed


def slowdown_event(speed: Speed, case: Case) -> Event:
    """Returns the event for a job's slowdown. If nothing dates the loss, the event spans the whole job."""
    assert case.job
    start, end = case.job.start or 0, case.job.end or case.as_of or 1e10
    fields: dict[str, Scalar] = {
        "change": f"{speed.loss:.0%}",
        "watched": int(not any(gap.blinds for gap in case.gaps)),
        "gpus": "work" if speed.more_work else "idle" if speed.idled_everywhere() else "",
    }
    return Event(JOB, "job.slowdown", speed.since() or start, fields, between=None if speed.began else (start, end))
