"""Turns a job's loss of speed and its hang into events for the signatures."""

from harbor_slurm.analysis.slowdown_event import slowdown_event
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.records import Event, Scalar


def add_speed_events(case: Case, sockets: bool) -> None:
    """Adds those events. `sockets` says that the job used TCP although its nodes have RDMA adapters."""
    assert case.job
    start, end = case.job.start or 0, case.job.end or case.as_of or 1e10
    if case.speed and case.speed.slow:
        case.events.append(slowdown_event(case.speed, case))
    if sockets:
        case.events.append(Event(JOB, "job.sockets", start, last=end, basis="job"))
    if stall := case.stall:
        seconds = stall.seconds
        lasted = f"{seconds / 3600:.1f} h" if seconds >= 3600 else f"{seconds / 60:.0f} min"
        fields: dict[str, Scalar] = {"lasted": lasted, "located": int(bool(stall.node)), "how": stall.how}
        offset = case.clock_offsets.get(stall.node or "", 0)
        since, until = (time + offset for time in stall.began)
        case.events.append(Event(stall.node or JOB, "job.stalled", since, fields, between=(since, until)))
        case.failed = True
