"""Finds the attempts that a query is about and that its caller may see, as sacct would."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis import user_views
from harbor_slurm.diagnosis.correlator import Correlator
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.jobs.api import JobQuery, Note
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import id_order
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.base import JobRef
from harbor_slurm.store.attempts import StoredAttempt
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, Refused, Unreachable

MAX_IDS = 1000
MAX_ROWS = 200_000
REFRESH_TIMEOUT, LOOKUP_TIMEOUT = 4, 20
NEXT_ATTEMPT_WITHIN = 30  # seconds after the end of an attempt whose job may run again
_FINAL = (Outcome.COMPLETED, Outcome.FAILED, Outcome.CANCELLED, Outcome.TIMED_OUT)


@dataclass
class Chosen:
    """The attempts that one id stands for, or all the rows of a list."""

    asked: str
    attempts: list[StoredAttempt]
    shown: Callable[[Attempt, Diagnosis], Diagnosis]  # returns what the caller may see of a diagnosis
    step: str | None = None

    def step_of(self, attempt: Attempt) -> Step | None:
        """Returns the step that was asked for, if one was and this attempt has it."""
        return next((step for step in attempt.steps if step.id == self.step), None)

    @property
    def is_an_array(self) -> bool:
        return len({stored.attempt.id for stored in self.attempts if stored.attempt.task}) > 1

    def diagnose(
        self, diagnoser: Diagnoser, baseline: Sequence[StoredAttempt] = (), logs: Output | None = None
    ) -> list[tuple[Attempt, Diagnosis]]:
        """Returns each attempt with its diagnosis. Only that of a whole attempt, with nothing added, is cached."""
        attempts = [stored.attempt for stored in self.attempts]
        if self.step or baseline or logs:
            diagnoses = [
                diagnoser.diagnose_once(attempt, self.step_of(attempt), baseline, logs) for attempt in attempts
            ]
        else:
            diagnoses = diagnoser.diagnose(self.attempts)
        return [
            (attempt, self.shown(attempt, diagnosis)) for attempt, diagnosis in zip(attempts, diagnoses, strict=True)
        ]


@dataclass
class Selection:
    """Answers one caller's query, and collects `notes` on why the answer may be incomplete."""

    store: Store
    correlator: Correlator
    caller: Caller
    query: JobQuery
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._shown = partial(user_views.of_job, self.store, self.caller)
        self._nodes = set(hostlist.expand(self.query.nodes or ""))
        self._notation = self.correlator.scheduler.notation
        self._states = self._notation.parse_states(self.query.states)

    def choose(self) -> list[Chosen]:
        """Returns one `Chosen` for each id of the query, or a single one with every row of a list."""
        if not self.query.ids:
            return [Chosen("", self._listed(), self._shown)]
        if len(self.query.ids) > MAX_IDS:
            raise BadInput(f"ask for at most {MAX_IDS:,} job ids at a time")
        refs = {text: self._notation.parse_id(text) for text in self.query.ids}
        self._refresh(sorted({ref.job_id for ref in refs.values()}, key=id_order))
        return [self._by_id(text, ref) for text, ref in refs.items()]

    def _refresh(self, ids: list[str]) -> None:
        """Asks the scheduler about jobs that the store lacks, or that may have moved on since the last poll."""
        polled_since = self.store.facts.polled_since.get() or float("inf")
        polled_until = self.store.attempts.polled_until()
        known = {job_id: [stored.attempt for stored in self.store.attempts.of_family(job_id)] for job_id in ids}

        def settled(attempt: Attempt) -> bool:
            polled_past = (attempt.end or 0) < polled_until - (0 if attempt.outcome in _FINAL else NEXT_ATTEMPT_WITHIN)
            return attempt.finished and attempt.submit >= polled_since and polled_past and not attempt.provisional

        if stale := [job_id for job_id, attempts in known.items() if not attempts or not all(map(settled, attempts))]:
            try:
                self.correlator.look_up(stale, REFRESH_TIMEOUT if all(known.values()) else LOOKUP_TIMEOUT)
            except Unreachable as error:
                if not all(known.values()):
                    raise
                self.notes.append(Note("stale-record", str(error)))

    def _jobs_named(self, ref: JobRef) -> list[list[StoredAttempt]]:
        """Returns the attempts of each job that has had this id, the latest job last."""
        family = self.store.attempts.of_family(ref.job_id)
        stored_by_identity = {id(stored.attempt): stored for stored in family}
        jobs = (
            [stored_by_identity[id(attempt)] for attempt in job if self._notation.is_member(attempt, ref)]
            for job in self._notation.split_jobs([stored.attempt for stored in family])
        )
        return [job for job in jobs if job]

    def _by_id(self, text: str, ref: JobRef) -> Chosen:
        jobs, accounting = self._jobs_named(ref), f"{self.correlator.scheduler.name}'s accounting"
        visible = [job for job in jobs if self.caller.may_see(job[0].attempt.owner)]
        if not visible:
            if not self.caller.sees(privacy.JOBS):  # the scheduler would not say that the job exists either
                raise BadInput(f"{accounting} knows no job {text} of yours")
            if any(job[0].attempt.provisional for job in jobs):
                raise BadInput(f"{accounting} does not yet say whose job {text} is; try again in a few seconds")
            if not jobs:
                raise BadInput(f"{accounting} knows no job {text}")
            raise Refused(f"job {text} is another user's; its report is for its owner and the admins")
        passing = [kept for job in visible if (kept := [stored for stored in job if self._passes(stored.attempt)])]
        if len(passing) > 1:
            self.notes.append(Note("reused-id", ref.job_id))
        chosen = Chosen(text, passing[-1] if passing else [], self._shown, ref.step)
        if ref.step and passing:
            chosen.attempts = [stored for stored in chosen.attempts if chosen.step_of(stored.attempt)]
            if not chosen.attempts:
                raise BadInput(f"job {ref.job_id}{ref.member} has no step {ref.step}")
        return chosen

    def _listed(self) -> list[StoredAttempt]:
        query, caller = self.query, self.caller
        since = query.today if query.since is None else query.since
        until = int(time.time()) + 1 if query.until is None else query.until
        if query.since is None and until < since:
            raise BadInput("-E is before today, where the list starts: give -S too")
        everyone = (query.all_users or query.users or caller.principal.is_superuser) and caller.is_admin
        if (query.all_users or query.users) and not everyone:
            self.notes.append(Note("own-jobs-only"))
        try:
            self.correlator.look_back(since, until, 60)
        except Unreachable as error:
            self.notes.append(Note("no-history", str(error)))
        if time.time() - self.store.attempts.polled_until() > 60:
            self.notes.append(Note("accounting-late"))
        rows = self.store.attempts.between(since, until, None if everyone else caller.id, MAX_ROWS + 1)
        if len(rows) > MAX_ROWS:
            raise BadInput(f"that time holds more than {MAX_ROWS:,} jobs: narrow it with -S and -E")
        return sorted(
            (stored for stored in rows if self._passes(stored.attempt)), key=lambda stored: order(stored.attempt)
        )

    def _passes(self, attempt: Attempt) -> bool:
        """Whether an attempt passes the query's filters."""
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
    """Returns a sort key: by job, then by task or component with an array's waiting tasks last, then by submission."""
    member = attempt.task or attempt.component
    return id_order(attempt.family), int(member) if member.isdecimal() else float("inf"), attempt.submit
