"""Adds up the GPU-hours that a period's jobs lost, and the GPUs that they held and never used."""

import heapq
import time
from collections.abc import Iterator

from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.summary.api import CostlyJob, IdleJob, Jobs, Loss
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Cost, Diagnosis
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.store.attempts import OPEN, StoredAttempt
from harbor_slurm.store.store import Store

HOUR = 3600
MOST_JOBS = 20
WARMING_UP = 1800  # a running job may load its data for this long before it touches a GPU
FAILURES = (Outcome.FAILED, Outcome.NODE_FAILURE, Outcome.OUT_OF_MEMORY, Outcome.BOOT_FAILURE, Outcome.TIMED_OUT)


def tally(store: Store, diagnoser: Diagnoser, since: int, until: int, seconds: float) -> tuple[Jobs, int]:
    """Returns the totals, and how many GPU jobs had no diagnosis and could not be given one within `seconds`."""
    jobs, undiagnosed, deadline = Jobs(), 0, time.monotonic() + seconds
    losses: dict[str | None, Loss] = {}
    for stored in _attempts(store, since, until):
        attempt = stored.attempt
        jobs.ended += attempt.finished
        jobs.failed += attempt.outcome in FAILURES
        if not attempt.gpus:
            continue
        if (not stored.diagnosis or stored.state == "pending") and time.monotonic() < deadline:
            (diagnosis,) = diagnoser.diagnose([stored])
        elif cached := stored.decode_diagnosis():
            diagnosis = cached
        else:
            undiagnosed += 1
            continue
        if attempt.finished and diagnosis.cost and diagnosis.cost.gpu_hours:
            _add_loss(jobs, losses, attempt, diagnosis, diagnosis.cost)
        if idle := len(diagnosis.idle_gpus):
            hours = idle * (min(attempt.end or until, until) - max(attempt.start or since, since)) / HOUR
            jobs.idle_jobs, jobs.idle_gpu_hours = jobs.idle_jobs + 1, jobs.idle_gpu_hours + hours
            jobs.idle.append(IdleJob(*_job_fields(attempt), round(hours, 2), idle))
    jobs.losses = sorted(losses.values(), key=lambda loss: -loss.gpu_hours)
    jobs.costly = heapq.nlargest(MOST_JOBS, jobs.costly, key=lambda costly_job: costly_job.gpu_hours)
    jobs.idle = heapq.nlargest(MOST_JOBS, jobs.idle, key=lambda idle_job: idle_job.gpu_hours)
    jobs.idle_gpu_hours = round(jobs.idle_gpu_hours, 2)
    return jobs, undiagnosed


def _attempts(store: Store, since: int, until: int) -> Iterator[StoredAttempt]:
    """Yields the attempts that ended in the period, and then those that have been running for a while, widest first."""
    after: tuple[int, int] | None = (since + 1, 0)  # the second `since` belonged to the last summary
    while after:
        page, after = store.attempts.page(after, until)
        yield from page
    unfinished = store.attempts.between(OPEN, OPEN, None)
    running = [stored for stored in unfinished if (stored.attempt.start or until) < until - WARMING_UP]
    yield from sorted(running, key=lambda stored: -stored.attempt.gpus)


def _add_loss(jobs: Jobs, losses: dict[str | None, Loss], attempt: Attempt, diagnosis: Diagnosis, cost: Cost) -> None:
    """Charges a job's loss to its proven cause. A suspect's owner is charged nothing."""
    cause, hours = diagnosis.cause, cost.gpu_hours
    kind = Loss(cause.signature, cause.title, cause.owner) if cause else Loss(None, "No cause is proven", None)
    loss = losses.setdefault(kind.signature, kind)
    loss.jobs, loss.gpu_hours = loss.jobs + 1, round(loss.gpu_hours + hours, 2)
    jobs.lost_gpu_hours = round(jobs.lost_gpu_hours + hours, 2)
    loss.at_most |= cost.at_most
    jobs.lost_at_most |= cost.at_most
    title, node = (cause.title, cause.node) if cause else (None, None)
    jobs.costly.append(CostlyJob(*_job_fields(attempt), hours, title, kind.owner, node, cost.at_most))


def _job_fields(attempt: Attempt) -> tuple[str, str, str, str, int]:
    return attempt.id, attempt.name, attempt.user, attempt.state, attempt.gpus
