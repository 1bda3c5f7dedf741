"""How Slurm's users name jobs and states, as sacct takes them."""

import re
from collections.abc import Sequence

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.parsers.sacct_text import STATES
from harbor_slurm.schedulers.base import JobRef
from harbor_slurm.util.errors import BadInput

REQUEUE_WINDOW = 600  # slurmctld forgets a job minutes after its end, and then it cannot be requeued
_JOB_ID = re.compile(r"([0-9]{1,10})([_+][0-9]{1,10})?(?:\.([0-9]{1,10}|batch|extern|interactive))?")
_MAY_RUN_AGAIN = (Outcome.REQUEUED, Outcome.NODE_FAILURE, Outcome.PREEMPTED, Outcome.RESIZED)


class SlurmNotation:
    """Slurm's `JobNotation`."""

    def parse_id(self, text: str) -> JobRef:
        if not (match := _JOB_ID.fullmatch(text)) or not 0 < int(match[1]) < 2**32:
            raise BadInput(f"{text!r} is not a job id, such as 4471, 4471.2, 4471_7 or 4471+1")
        return JobRef(str(int(match[1])), match[2] or "", match[3])

    def parse_states(self, words: Sequence[str]) -> set[str]:
        states = {STATES.get(word.upper(), word.upper()) for word in words}
        if unknown := states - set(STATES.values()):
            raise BadInput(f"{min(unknown)!r} is not a job state; choose from {', '.join(STATES.values())}")
        return states

    def is_member(self, attempt: Attempt, ref: JobRef) -> bool:
        if not ref.member:
            return True
        # An array's waiting tasks share one record, such as 4471_[4-99:5,120%8].
        if waiting := re.fullmatch(rf"{ref.job_id}_\[([0-9,:-]+)(?:%[0-9]+)?\]", attempt.id):
            return ref.member[0] == "_" and any(int(ref.member[1:]) in _tasks(span) for span in waiting[1].split(","))
        return attempt.id == ref.job_id + ref.member

    def split_jobs(self, attempts: Sequence[Attempt]) -> list[list[Attempt]]:
        """Slurm reuses ids, and lists an unrelated job with the same id just as it lists a requeue."""
        jobs: list[list[Attempt]] = []
        latest: dict[str, Attempt] = {}  # of the last job, by raw id
        for attempt in attempts:
            if not (jobs and _is_same_job(attempt, jobs[-1][0], latest.get(attempt.job_id))):
                jobs.append([])
                latest = {}
            jobs[-1].append(attempt)
            latest[attempt.job_id] = attempt
        return jobs


def _tasks(span: str) -> range:
    """Returns the tasks of FIRST[-LAST[:STRIDE]]."""
    first, *rest = map(int, re.split("[-:]", span))
    return range(first, (rest[0] if rest else first) + 1, rest[1] if len(rest) > 1 else 1)


def _is_same_job(attempt: Attempt, first: Attempt, previous: Attempt | None) -> bool:
    """Whether an attempt belongs to the job that began with `first`, where `previous` had the same raw id."""
    if first.owner != attempt.owner:
        return False
    if previous:
        requeued = previous.outcome in _MAY_RUN_AGAIN or previous.name == attempt.name
        return requeued and attempt.submit - (previous.end or attempt.submit) <= REQUEUE_WINDOW
    return first.family == attempt.family and attempt.submit - first.submit <= REQUEUE_WINDOW
