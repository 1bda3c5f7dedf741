"""Which of a job's steps failed, and which part of the job's output each wrote."""

import signal
from collections.abc import Sequence

from harbor_slurm.model.attempt import UNFINISHED, Attempt, Step
from harbor_slurm.model.digest import Digest

SLURMS_OWN = ("batch", "extern", "interactive")
ENDED_FROM_OUTSIDE = (0, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)
SOON = 60  # seconds after a step's failure, within which the job's end may be part of it


def launched(attempt: Attempt) -> list[Step]:
    """By srun, in the order of their ends."""
    steps = [step for step in attempt.steps if step.id not in SLURMS_OWN]
    return sorted(steps, key=lambda step: (step.end or float("inf"), len(step.id), step.id))


def has_failed(step: Step, attempt: Attempt) -> bool:
    """Slurm calls a step cancelled when a signal ended it, as one does each that still runs when its script ends."""
    passed_on = attempt.state == "FAILED" and step.signal in {attempt.signal, attempt.exit_code % 128} - {0}
    crashed = step.signal not in ENDED_FROM_OUTSIDE or passed_on or (attempt.state == "FAILED" and step.exit_code != 0)
    return step.state in ("FAILED", "OUT_OF_MEMORY") or (step.state == "CANCELLED" and crashed)


def failed_step(attempt: Attempt) -> Step | None:
    """The one that the job's outcome is about. A script can fail by itself after it has gone on from a failed step."""
    steps = launched(attempt)
    failed = [step for step in steps if has_failed(step, attempt)]
    last = next((step for step in failed if not is_before(step, failed[-1])), None)  # of those side by side, the first
    if attempt.state == "COMPLETED":
        return last
    went_on = last and any(is_before(failed[-1], step) for step in steps)
    if attempt.state not in ("FAILED", "OUT_OF_MEMORY"):
        return last if last and not went_on and attempt.end and attempt.end - (last.end or 0) <= SOON else None
    if last and (not went_on or last.exit_code == attempt.exit_code):
        return last
    return next((step for step in attempt.steps if step.id == "batch"), last)


def is_before(step: Step, other: Step) -> bool:
    """Slurm counts whole seconds, and numbers steps in the order of their starts."""
    in_order = (len(step.id), step.id) < (len(other.id), other.id)
    return in_order and step.end is not None and step.end <= (other.start or 0)


def writers(attempt: Attempt, digests: Sequence[Digest]) -> dict[int, Step]:
    """By the `id` of each digest that is known to be one step's, or to end with one's failure."""
    steps = launched(attempt)
    by_id, found = {step.id: step for step in steps}, {}
    for file in {digest.file for digest in digests if digest.exits}:
        reports = [digest for digest in digests if digest.file == file and digest.exits and not digest.step]
        for step in reversed(steps):
            if reports and _ended_so(step, reports[-1].exits):
                found[id(reports.pop())] = step
    for digest in digests:
        if digest.step in by_id:
            found[id(digest)] = by_id[digest.step]
        elif digest.redirected and digest.written and id(digest) not in found:
            running = [step for step in steps if (step.start or 0) <= digest.written <= (step.end or 1e11) + 1]
            if len(running) == 1:
                found[id(digest)] = running[0]
    return found


def _ended_so(step: Step, exits: Sequence[str]) -> bool:
    """Before 25.11, sacct takes 128 off a code of 128 or more."""
    if step.state == "COMPLETED" or step.state in UNFINISHED:
        return False
    codes = {int(one) % 128 for one in exits if one.isdecimal() and len(one) < 4}
    return step.exit_code % 128 in codes or (len(codes) < len(exits) and step.state != "COMPLETED")
