"""Slurm's account of how a run ended, as events."""

import pwd
import signal

from harbor_slurm.cases.output.steps import failed_step, has_failed
from harbor_slurm.model.attempt import UNFINISHED, Attempt, NodeDown, Step
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.records import Event, Scalar

NEAR = 5
CANNOT_OPEN = 53  # slurmstepd ends a task with ESLURMD_IO_ERROR, 4021, whose low bits read as this signal
WENT_WELL = UNFINISHED | {"COMPLETED", "RESIZING", "REVOKED"}


def add_ending(case: Case, attempt: Attempt, step: Step | None) -> None:
    """The state tells how a run ended. Exit codes do not: a timeout exits 0, and so can a script whose srun failed."""
    run = step or attempt
    steps = [] if step else attempt.steps
    failed = None if step else failed_step(attempt)
    state, end = run.state, run.end or attempt.end or attempt.submit
    if step and state == "CANCELLED" and attempt.end and attempt.end - NEAR <= end and attempt.state not in WENT_WELL:
        state = attempt.state  # Slurm calls a step cancelled whatever ended its job
    elif step and state == "CANCELLED" and has_failed(step, attempt):
        state = "FAILED"  # and also when it crashed
    if state == "FAILED" and any(other.state == "OUT_OF_MEMORY" for other in steps):
        state = "OUT_OF_MEMORY"

    if state not in WENT_WELL:
        fields: dict[str, Scalar] = {
            "state": state,
            "how": how_it_ended(run),
            "limit": f" of {attempt.time_limit}" if attempt.time_limit else "",
        }
        fields["by"] = _canceller(attempt.cancelled_by) if attempt.state == "CANCELLED" else "a signal"
        case.events.append(Event(JOB, "slurm.ended", end, fields))
        if state == "NODE_FAIL" and not nodes_down(attempt):
            case.events.append(Event(JOB, "slurm.node_down", end))
    elif state == "COMPLETED" and failed:
        fields = {"step": f"{attempt.id}.{failed.id}", "how": f"{how_it_ended(failed)}, and the job went on"}
        case.events.append(Event(JOB, "slurm.step_failed", failed.end or end, fields))
    if case.events and (failed or run).signal == CANNOT_OPEN:
        case.events.append(Event(JOB, "slurm.cannot_open", (failed or run).end or end))
    if case.job and failed and case.events:
        case.job.failed_step = failed.id
    case.failed = bool(case.events)
    case.ended_as = state


def how_it_ended(run: Attempt | Step) -> str:
    if run.state == "OUT_OF_MEMORY":
        return "ran out of host memory"
    if run.signal == CANNOT_OPEN:
        return "did not start, because Slurm could not open its output or input file"
    if run.signal:
        names = {int(number): f" ({number.name})" for number in signal.Signals}
        return f"was killed by signal {run.signal}{names.get(run.signal, '')}"
    return f"exited with code {run.exit_code}" if run.exit_code else f"ended as {run.state}"


def _canceller(uid: int | None) -> str:
    if not uid:
        return "root, or by Slurm itself"
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid {uid}"


def nodes_down(attempt: Attempt) -> list[NodeDown]:
    if attempt.state != "NODE_FAIL":
        return []
    return attempt.down or [NodeDown(node, "") for node in attempt.nodes if len(attempt.nodes) == 1]
