"""Works out which of a job's steps failed, and which part of the job's output each wrote."""

import signal
from collections.abc import Sequence

from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.job_key import id_order
from harbor_slurm.model.job_outcome import Outcome

_STOPPING_SIGNALS = (0, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)
_FAILURES = (Outcome.FAILED, Outcome.OUT_OF_MEMORY)
SOON = 60  # seconds after a step's failure, within which the job's end may be part of it


def launched(attempt: Attempt) -> list[Step]:
    """Returns the steps that the job launched, in the order of their ends."""
    steps = [step for step in attempt.steps if step.is_launched]
    return sorted(steps, key=lambda step: (step.end or float("inf"), id_order(step.id)))


def has_failed(step: Step, attempt: Attempt) -> bool:
    """Whether the step failed by itself.

    Slurm calls a step cancelled whenever a signal ended it, and signals each step that still runs when its script ends.
    """
    passed_on = attempt.outcome is Outcome.FAILED and step.signal in {attempt.signal, attempt.exit_code % 128} - {0}
    crashed = (
        step.signal not in _STOPPING_SIGNALS or passed_on or (attempt.outcome is Outcome.FAILED and step.exit_code != 0)
    )
    return step.outcome in _FAILURES or (step.outcome is Outcome.CANCELLED and crashed)


def failed_step(attempt: Attempt) -> Step | None:
    """Returns the step that the job's outcome is about, if any.

    A script can fail by itself after it has gone on from a failed step.
    """
    steps = launched(attempt)
    failed = [step for step in steps if has_failed(step, attempt)]
    last = next((step for step in failed if not is_before(step, failed[-1])), None)  # of those side by side, the first
    if attempt.outcome is Outcome.COMPLETED:
        return last
    went_on = last and any(is_before(failed[-1], step) for step in steps)
    if attempt.outcome not in _FAILURES:
        return last if last and not went_on and attempt.end and attempt.end - (last.end or 0) <= SOON else None
    if last and (not went_on or last.exit_code == attempt.exit_code):
        return last
    return next((step for step in attempt.steps if step.is_script), last)


def is_before(step: Step, other: Step) -> bool:
    """Whether a step ended before another began. Times are whole seconds, so the steps' numbers must agree too."""
    in_order = id_order(step.id) < id_order(other.id)
    return in_order and step.end is not None and step.end <= (other.start or 0)


def writers(attempt: Attempt, digests: Sequence[Digest]) -> dict[int, Step]:
    """Returns, by the `id` of a digest, the step that is known to have written it or to have failed at its end."""
    steps = launched(attempt)
    by_id, by_digest = {step.id: step for step in steps}, {}
    for file in {digest.file for digest in digests if digest.exits}:
        reports = [digest for digest in digests if digest.file == file and digest.exits and not digest.step]
        for step in reversed(steps):
            if reports and _ended_so(step, reports[-1].exits):
                by_digest[id(reports.pop())] = step
    for digest in digests:
        if digest.step in by_id:
            by_digest[id(digest)] = by_id[digest.step]
        elif digest.redirected and digest.written and id(digest) not in by_digest:
            running = [step for step in steps if (step.start or 0) <= digest.written <= (step.end or 1e11) + 1]
            if len(running) == 1:
                by_digest[id(digest)] = running[0]
    return by_digest


def _ended_so(step: Step, exits: Sequence[str]) -> bool:
    """Whether the exits that the launcher reported fit this step.

    Before Slurm 25.11, sacct takes 128 off a code of 128 or more.
    """
    if step.outcome is Outcome.COMPLETED or not step.outcome.finished:
        return False
    codes = {int(code) % 128 for code in exits if code.isdecimal() and len(code) < 4}
    return step.exit_code % 128 in codes or len(codes) < len(exits)
