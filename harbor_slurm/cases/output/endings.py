"""Turns the scheduler's account of how a run ended into events."""

import pwd
import signal

from harbor_slurm.cases.output.steps import failed_step, has_failed
from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.records import Event, Scalar

NEAR = 5  # seconds
CANNOT_OPEN = 53  # slurmstepd ends a task with ESLURMD_IO_ERROR, 4021, whose low bits read as this signal
# The outcomes of a job that did not end by itself.
STOPPED = (Outcome.TIMED_OUT, Outcome.CANCELLED, Outcome.PREEMPTED, Outcome.MISSED_DEADLINE)


def add_ending(case: Case, attempt: Attempt, step: Step | None) -> None:
    """Adds how the attempt or the step ended to its case.

    The outcome decides, and not the exit code: a timeout exits 0, and so can a script whose step failed.
    """
    run = step or attempt
    failed = None if step else failed_step(attempt)
    end = run.end or attempt.end or attempt.submit
    outcome, state = _true_outcome(attempt, step, end)
    if outcome.is_failure:
        fields: dict[str, Scalar] = {
            "state": state,
            "how": how_it_ended(run),
            "limit": f" of {attempt.time_limit}" if attempt.time_limit else "",
        }
        fields["by"] = _canceller(attempt.cancelled_by) if attempt.outcome is Outcome.CANCELLED else "a signal"
        case.events.append(Event(JOB, "slurm.ended", end, fields))
        if outcome is Outcome.NODE_FAILURE and not nodes_down(attempt):
            case.events.append(Event(JOB, "slurm.node_down", end))
    elif outcome is Outcome.COMPLETED and failed:
        fields = {"step": attempt.id_of(failed), "how": f"{how_it_ended(failed)}, and the job went on"}
        case.events.append(Event(JOB, "slurm.step_failed", failed.end or end, fields))
    if case.events and (failed or run).signal == CANNOT_OPEN:
        case.events.append(Event(JOB, "slurm.cannot_open", (failed or run).end or end))
    if case.job and failed and case.events:
        case.job.failed_step = failed.id
    case.failed = bool(case.events)
    case.ended_as = state


def _true_outcome(attempt: Attempt, step: Step | None, end: int) -> tuple[Outcome, str]:
    """Returns how the run really ended, and the word for that.

    Slurm calls a step cancelled whatever ended its job, and also when it crashed. It calls a job failed when one of its
    steps ran out of memory.
    """
    run = step or attempt
    outcome = run.outcome
    if step and outcome is Outcome.CANCELLED:
        if attempt.end and attempt.end - NEAR <= end and attempt.outcome.is_failure:
            run, outcome = attempt, attempt.outcome
        elif has_failed(step, attempt):
            outcome = Outcome.FAILED
    elif not step and outcome is Outcome.FAILED:
        if any(other.outcome is Outcome.OUT_OF_MEMORY for other in attempt.steps):
            outcome = Outcome.OUT_OF_MEMORY
    return outcome, run.state if outcome is Outcome.OTHER else outcome.value


def how_it_ended(run: Attempt | Step) -> str:
    """Returns the end of a sentence whose subject is the job or the step."""
    if run.outcome is Outcome.OUT_OF_MEMORY:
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
    """Returns the nodes whose failure ended the attempt. If the job had only one node, it is that one."""
    if attempt.outcome is not Outcome.NODE_FAILURE:
        return []
    return attempt.down or [NodeDown(node, "") for node in attempt.nodes if len(attempt.nodes) == 1]
