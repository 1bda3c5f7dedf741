"""Finds the attempts that a question is about, the way sacct would."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis import user_views
from harbor_slurm.diagnosis.correlator import Correlator
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import STATES, Attempt, Step
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import id_order
from harbor_slurm.store.attempts import Stored
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, Refused, Unreachable

MAX_IDS = 1000
MAX_ROWS = 200_000
REFRESH_TIMEOUT, LOOKUP_TIMEOUT = 4, 20
REQUEUE_WINDOW = 600  # slurmctld forgets a job minutes after its end, and then it cannot be requeued
JOB_ID = re.compile(r"([0-9]{1,10})([_+][0-9]{1,10})?(?:\.([0-9]{1,10}|batch|extern|interactive))?")


@dataclass
class Chosen:
    """What one id stands for, or all the rows of a list."""

    asked: str
    attempts: list[Stored]
    shown: Callable[[Attempt, Diagnosis], Diagnosis]  # what the caller may see of one
    step: str | None = None

    def step_of(self, attempt: Attempt) -> Step | None:
        return next((step for step in attempt.steps if step.id == self.step), None)

    @property
    def is_an_array(self) -> bool:
        return len({stored.attempt.id for stored in self.attempts if "_" in stored.attempt.id}) > 1

    def judged(
        self, diagnoser: Diagnoser, baseline: Sequence[Stored] = (), logs: Output | None = None
    ) -> list[tuple[Attempt, Diagnosis]]:
        attempts = [stored.attempt for stored in self.attempts]
        if self.step or baseline or logs:
            found = [diagnoser.run(attempt, self.step_of(attempt), baseline, logs) for attempt in attempts]
        else:
            found = diagnoser.attempts(self.attempts)
        return [(attempt, self.shown(attempt, diagnosis)) for attempt, diagnosis in zip(attempts, found, strict=True)]


@dataclass
class Selection:
    store: Store
    correlator: Correlator
    caller: Caller
    query: JobQuery
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._shown = partial(user_views.of_job, self.store, self.caller)
        self._nodes = set(hostlist.expand(self.query.nodes or ""))
        self._states = {STATES.get(state.upper(), state.upper()) for state in self.query.states}
        if unknown := self._states - set(STATES.values()):
            raise BadInput(f"{min(unknown)!r} is not a job state; choose from {', '.join(STATES.values())}")

    def choose(self) -> list[Chosen]:
        if not self.query.ids:
            return [Chosen("", self._listed(), self._shown)]
        if len(self.query.ids) > MAX_IDS:
            raise BadInput(f"ask for at most {MAX_IDS:,} job ids at a time")
        parsed = {}
        for text in self.query.ids:
            if not (match := JOB_ID.fullmatch(text)) or not 0 < int(match[1]) < 2**32:
                raise BadInput(f"{text!r} is not a job id, such as 4471, 4471.2, 4471_7 or 4471+1")
            parsed[text] = (str(int(match[1])), match[2] or "", match[3])
        self._refresh(sorted({number for number, _, _ in parsed.values()}, key=id_order))
        return [self._by_id(text, *parts) for text, parts in parsed.items()]

    def _refresh(self, numbers: list[str]) -> None:
        """Asks Slurm about jobs that the store lacks, or that may have moved on since the last poll."""
        polled_since = self.store.db.fact("polled_since") or float("inf")
        polled_until = self.store.attempts.polled_until()
        known = {number: [stored.attempt for stored in self.store.attempts.of_family(number)] for number in numbers}

        def settled(attempt: Attempt) -> bool:
            more_may_follow = attempt.state not in ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")
            polled_past = (attempt.end or 0) < polled_until - (30 if more_may_follow else 0)
            return attempt.finished and attempt.submit >= polled_since and polled_past and not attempt.provisional

        if stale := [number for number, attempts in known.items() if not attempts or not all(map(settled, attempts))]:
            try:
                self.correlator.look_up(stale, REFRESH_TIMEOUT if all(known.values()) else LOOKUP_TIMEOUT)
            except Unreachable as error:
                if not all(known.values()):
                    raise
                self.notes.append(f"{error}; this is Slurm's record as last seen")

    def _by_id(self, text: str, number: str, member: str, step: str | None) -> Chosen:
        jobs = _separate_jobs(self.store.attempts.of_family(number))
        if member:
            jobs = [[stored for stored in job if _is_member(stored.attempt.id, number, member)] for job in jobs]
        visible = [job for job in jobs if job and self.caller.may_see(job[0].attempt.owner)]
        if not visible and any(job[0].attempt.provisional for job in jobs if job) and self.caller.sees(privacy.JOBS):
            raise BadInput(f"Slurm's accounting does not yet say whose job {text} is; try again in a few seconds")
        if not visible and not self.caller.sees(privacy.JOBS):  # as Slurm, which does not say that the job exists
            raise BadInput(f"Slurm's accounting knows no job {text} of yours")
        if not any(jobs):
            raise BadInput(f"Slurm's accounting knows no job {text}")
        if not visible:
            raise Refused(f"job {text} is another user's; its report is for its owner and the admins")
        passing = [kept for job in visible if (kept := [stored for stored in job if self._passes(stored.attempt)])]
        if len(passing) > 1:
            self.notes.append(
                f"the id {number} has been reused; this is the latest job (choose another with -S and -E)"
            )
        chosen = Chosen(text, passing[-1] if passing else [], self._shown, step)
        if step and passing:
            chosen.attempts = [stored for stored in chosen.attempts if chosen.step_of(stored.attempt)]
            if not chosen.attempts:
                raise BadInput(f"job {number}{member} has no step {step}")
        return chosen

    def _listed(self) -> list[Stored]:
        query, caller = self.query, self.caller
        since = query.today if query.since is None else query.since
        until = int(time.time()) + 1 if query.until is None else query.until
        if query.since is None and until < since:
            raise BadInput("-E is before today, where the list starts: give -S too")
        everyone = (query.all_users or query.users or caller.principal.is_superuser) and caller.is_admin
        if (query.all_users or query.users) and not everyone:
            self.notes.append("only admins see other users' jobs")
        try:
            self.correlator.look_back(since, until, 60)
        except Unreachable as error:
            self.notes.append(f"{error}; jobs from before Harbor's first poll may be missing")
        if time.time() - self.store.attempts.polled_until() > 60:
            self.notes.append("Slurm's accounting has not answered lately; recent jobs may be missing")
        found = self.store.attempts.between(since, until, None if everyone else caller.id, MAX_ROWS + 1)
        if len(found) > MAX_ROWS:
            raise BadInput(f"that time holds more than {MAX_ROWS:,} jobs: narrow it with -S and -E")
        return sorted(
            (stored for stored in found if self._passes(stored.attempt)), key=lambda stored: order(stored.attempt)
        )

    def _passes(self, attempt: Attempt) -> bool:
        query = self.query
        return (
            (not query.users or attempt.user in query.users or attempt.owner in query.users)
            and (not query.accounts or attempt.account in query.accounts)
            and (not query.partitions or not set(attempt.partition.split(",")).isdisjoint(query.partitions))
            and (not self._nodes or not self._nodes.isdisjoint(attempt.nodes))
            and (not self._states or attempt.state in self._states)
            and (query.since is None or not attempt.finished or (attempt.end or 0) >= query.since)
            and (query.until is None or attempt.submit <= query.until)
        )


def order(attempt: Attempt) -> tuple[tuple[int, str], float, int]:
    member = re.search(r"[_+]([0-9]+)$", attempt.id)
    return id_order(attempt.family), int(member[1]) if member else float("inf"), attempt.submit


def _is_member(job_id: str, number: str, member: str) -> bool:
    if waiting := re.fullmatch(rf"{number}_\[([0-9,:-]+)(?:%[0-9]+)?\]", job_id):
        spans = [re.split("[-:]", span) for span in waiting[1].split(",")]
        tasks = [range(int(s[0]), int(s[min(1, len(s) - 1)]) + 1, int(s[2]) if len(s) > 2 else 1) for s in spans]
        return member[0] == "_" and any(int(member[1:]) in span for span in tasks)
    return job_id == f"{number}{member}"


def _separate_jobs(attempts: list[Stored]) -> list[list[Stored]]:
    """Slurm reuses ids, and lists a stranger with the same id just as it lists a requeue."""
    jobs: list[list[Stored]] = []
    latest: dict[str, Attempt] = {}
    for stored in attempts:
        attempt, first = stored.attempt, jobs[-1][0].attempt if jobs else None
        before = latest.get(attempt.job_id)
        if first is None or first.owner != attempt.owner:
            same_job = False
        elif before:
            sent_back = (
                before.state in ("REQUEUED", "NODE_FAIL", "PREEMPTED", "RESIZING") or before.name == attempt.name
            )
            same_job = sent_back and attempt.submit - (before.end or attempt.submit) <= REQUEUE_WINDOW
        else:
            same_job = first.family == attempt.family and attempt.submit - first.submit <= REQUEUE_WINDOW
        if not same_job:
            jobs.append([])
            latest = {}
        jobs[-1].append(stored)
        latest[attempt.job_id] = attempt
    return jobs
