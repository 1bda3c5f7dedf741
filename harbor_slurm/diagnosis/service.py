"""Diagnoses jobs and nodes from what the store holds. Nothing here writes to the store."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

import msgspec

from harbor_slurm.cases.job_case import ONLY_EXPORTERS, bare_case, job_case
from harbor_slurm.cases.job_output import OutputEvidence
from harbor_slurm.cases.job_speed import add_speed, is_measurable
from harbor_slurm.cases.node_case import node_case
from harbor_slurm.cases.peer_nodes import add_peer_nodes
from harbor_slurm.cases.step_speed import add_speed_of, add_step_speed
from harbor_slurm.cases.telemetry.session import Sources, TelemetrySession
from harbor_slurm.config import ExpectedRule, Settings
from harbor_slurm.diagnosis.pipeline import examine
from harbor_slurm.diagnosis.results import JobResult
from harbor_slurm.diagnosis.ruleset import Ruleset
from harbor_slurm.diagnosis.snapshots import has_a_recorder
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.engine.matches import Matches
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.case import JOB, NO_EVIDENCE, Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.digest import Output
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.model.records import Gap
from harbor_slurm.model.run import Run
from harbor_slurm.model.signature import Signature
from harbor_slurm.store.attempts import SETTLED_AFTER, CacheUpdate, StoredAttempt
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import HarborError

log = logging.getLogger(__name__)
EARLIER_RUNS = 10  # that a job's speed is compared with
RETRY_FOR, NEVER = 7 * 86_400, 1e10  # seconds after a job's end; a time that does not come
EXPORTED_LASTS = 300  # seconds; a running job is diagnosed every minute, and its series are costly to fetch
RESULTS_AT_ONCE = 200
RUNS_IN_MEMORY = 1000

_CacheKey = tuple[JobKey, int, str]  # the attempt, the revision of its evidence, and the ruleset's version


class _Counts(NamedTuple):
    """How often a telemetry session had missed a source, and had read a job before its last scrape, at some moment."""

    misses: int
    early: int

    @classmethod
    def of(cls, session: TelemetrySession) -> "_Counts":
        return cls(session.misses, session.early)


class Diagnoser:
    """Returns an attempt's cached diagnosis if that is still valid, and otherwise makes a new one.

    New results go to `submit`. In the server, that offers them to the monitor task.
    """

    def __init__(
        self,
        store: Store,
        rules: Sequence[ExpectedRule],
        clock: Callable[[], float] = time.time,
        sources: Sources | None = None,
        submit: Callable[[list[JobResult]], None] = lambda results: None,
    ) -> None:
        self.clock, self.sources = clock, sources or Sources(Settings())
        self._store, self._rules, self._submit = store, rules, submit
        self._ruleset = Ruleset(rules, self.sources)
        self._exported: dict[_CacheKey, tuple[float, Diagnosis]] = {}  # of running jobs that only exporters see
        self._runs: dict[_CacheKey, Run | None] = {}  # the latest that were measured, which may not be saved yet
        self._runs_lock = threading.Lock()

    @property
    def signatures(self) -> list[Signature]:
        return self._ruleset.signatures

    def reload_site_files(self) -> None:
        """Takes up any change to the site's own signatures and mappings."""
        self._ruleset.reload_if_changed()

    def diagnose(self, attempts: Sequence[StoredAttempt], patience: float = 1) -> list[Diagnosis]:
        """Returns the diagnosis of each attempt. `patience` multiplies the timeouts of Prometheus and the BMCs."""
        self._ruleset.reload_if_changed()
        session, now = TelemetrySession(self.sources, patience), self.clock()
        recent = list(self._exported.items())
        self._exported = {key: entry for key, entry in recent if 0 <= now - entry[0] < EXPORTED_LASTS}
        diagnoses: list[Diagnosis] = []
        results: list[JobResult] = []
        for stored in attempts:
            if cached := self._cached(stored):
                diagnoses.append(cached)
                continue
            earlier = self._earlier_attempts(stored.attempt, session)
            for result in self._diagnose_in_order(stored, earlier, session):
                results.append(result)
                if result.evidence or len(results) >= RESULTS_AT_ONCE:
                    self._submit(results)
                    results = []
            diagnoses.append(result.diagnosis)
        if results:
            self._submit(results)
        return diagnoses

    def diagnose_once(
        self, attempt: Attempt, step: Step | None, baseline: Sequence[StoredAttempt] = (), logs: Output | None = None
    ) -> Diagnosis:
        """Diagnoses a step, or an attempt with the baseline or the logs that a person named. It is not submitted."""
        return conclude(self.examine(self.case_of(attempt, step, baseline, logs)))

    def case_of(
        self, attempt: Attempt, step: Step | None, baseline: Sequence[StoredAttempt] = (), logs: Output | None = None
    ) -> Case:
        """Builds the case of an attempt or of one of its steps. `baseline` replaces the job's own earlier runs."""
        session = TelemetrySession(self.sources)
        earlier = [] if step else baseline or self._earlier_attempts(attempt, session)
        for _ in self._diagnose_unmeasured(earlier, session):
            pass  # which leaves their runs in memory
        return self._job_case(attempt, step, earlier, session, bool(baseline), logs)

    def case_of_nodes(self, nodes: Sequence[str]) -> Case:
        """Builds the case of these nodes as they are now."""
        return node_case(self._store, self._rules, nodes, self.clock(), TelemetrySession(self.sources))

    def examine(self, case: Case) -> Matches:
        """Matches the signatures. If a shared part could explain a match, the case first gains the part's peers."""
        matches = examine(case, self.signatures)
        if (signs := matches.shared_signs()) and add_peer_nodes(self._store, self._rules, case, signs):
            return examine(case, self.signatures)
        return matches

    def _key(self, stored: StoredAttempt) -> _CacheKey:
        return stored.attempt.key, stored.revision, self._ruleset.version

    def _cached(self, stored: StoredAttempt) -> Diagnosis | None:
        if entry := self._exported.get(self._key(stored)):
            return copy(entry[1])
        return stored.decode_diagnosis() if stored.ruleset_version == self._ruleset.version else None

    def _is_measurable(self, attempt: Attempt, session: TelemetrySession) -> bool:
        return is_measurable(self._store, bare_case(attempt, None, self.clock()), attempt, session.prometheus)

    def _earlier_attempts(self, attempt: Attempt, session: TelemetrySession) -> Sequence[StoredAttempt]:
        """Returns the runs of the same job that its speed is compared with, oldest first."""
        with _logging_our_errors(attempt):
            if attempt.start and self._is_measurable(attempt, session):
                return self._store.attempts.similar_before(attempt, EARLIER_RUNS)
        return []

    def _diagnose_in_order(
        self, stored: StoredAttempt, earlier: Sequence[StoredAttempt], session: TelemetrySession
    ) -> Iterator[JobResult]:
        """Yields the results of the unmeasured earlier runs, and last that of the attempt itself."""
        before = _Counts.of(session)  # a source that was missed for a baseline was missed for this attempt too
        yield from self._diagnose_unmeasured(earlier, session)
        yield self._diagnose(stored, earlier, session, before)

    def _diagnose_unmeasured(self, earlier: Sequence[StoredAttempt], session: TelemetrySession) -> Iterator[JobResult]:
        """Diagnoses the earlier runs that nothing has reached yet, since only a diagnosis measures a run's speed.

        Their own earlier runs count only if they are measured already, which bounds the work.
        """
        for stored in earlier:
            if stored.state == "pending" and self._key(stored) not in self._runs:
                its_earlier = self._earlier_attempts(stored.attempt, session)
                yield self._diagnose(stored, its_earlier, session, _Counts.of(session))

    def _diagnose(
        self, stored: StoredAttempt, earlier: Sequence[StoredAttempt], session: TelemetrySession, before: _Counts
    ) -> JobResult:
        """Diagnoses one attempt, and says for how long the result may be cached."""
        attempt, result = stored.attempt, self._result(stored, earlier, session, before.misses)
        now, missed, read_early = self.clock(), session.misses > before.misses, session.early > before.early
        if not attempt.finished:
            if read_early and not missed and not has_a_recorder(self._store, attempt.nodes[0], now):
                self._exported[self._key(stored)] = now, copy(result.diagnosis)
            return result
        with self._runs_lock:
            self._runs[self._key(stored)] = result.run
            if len(self._runs) > RUNS_IN_MEMORY:
                del self._runs[next(iter(self._runs))]
        age, encoded = now - (attempt.end or 0), msgspec.json.encode(result.diagnosis)
        if missed:  # each try comes when the job is twice as old as at the last
            retry_at = now + max(age, SETTLED_AFTER) if age < RETRY_FOR else NEVER
            result.cache_entry = CacheUpdate(stored, "retry", None, retry_at, encoded)
        elif age <= SETTLED_AFTER and (read_early or _blames_the_machine(result.diagnosis)):
            # A scrape or another node's evidence may still come, and neither would reopen this job.
            result.cache_entry = CacheUpdate(stored, "provisional", None, None, encoded)
        else:
            result.cache_entry = CacheUpdate(stored, "final", self._ruleset.version, None, encoded)
        return result

    def _result(
        self, stored: StoredAttempt, earlier: Sequence[StoredAttempt], session: TelemetrySession, misses: int
    ) -> JobResult:
        """Keeps the last diagnosis if the evidence for it is gone, and otherwise makes a new one."""
        store, attempt, previous = self._store, stored.attempt, stored.decode_diagnosis()
        if previous and store.retention.has_dropped(attempt) and _had_node_evidence(previous):
            return JobResult(stored, previous)
        with _logging_our_errors(attempt):
            case = self._job_case(attempt, None, earlier, session)
            if previous and attempt.finished and _has_lost_its_telemetry(previous, case):
                return JobResult(stored, previous)
            matches = self.examine(case)
            run = _baseline_of(case, matches) if attempt.finished else None
            diagnosis, known = conclude(matches), store.incidents.knows(attempt)
            # If Prometheus or a BMC did not answer and no cause was found, the job's incidents stay as they are.
            inconclusive = known and session.misses > misses and not diagnosis.cause
            on_a_machine = any(candidate.signature.owner == "provider" for candidate in matches.candidates)
            to_file = attempt.start and not inconclusive and (known or on_a_machine or _blames_the_machine(diagnosis))
            return JobResult(stored, diagnosis, run, (case, matches) if to_file else None)
        case = bare_case(attempt, None, self.clock())
        reason = "Harbor failed on its evidence; the server's log tells why"
        case.gaps.append(Gap(JOB, "diagnosis", 0, 0, reason, blinds=True))
        return JobResult(stored, conclude(examine(case, self.signatures)))

    def _job_case(
        self,
        attempt: Attempt,
        step: Step | None,
        earlier: Sequence[StoredAttempt],
        session: TelemetrySession,
        named: bool = False,
        logs: Output | None = None,
    ) -> Case:
        store, now = self._store, self.clock()
        output = OutputEvidence(store, attempt, step, now, logs)
        case = job_case(store, self._rules, attempt, step, now, session, output)
        if step:
            add_step_speed(store, case, attempt, step, output.steps)
        elif attempt.start:
            runs = [self._runs.get(self._key(stored)) or store.runs.of(stored.attempt) for stored in earlier]
            prometheus = session.prometheus if session.prometheus and self._is_measurable(attempt, session) else None
            add_speed(store, case, attempt, [run for run in runs if run], named, prometheus)
        if logs and logs.progress and not case.speed:
            add_speed_of(case, logs.progress, attempt.suspended)
        return case


@contextmanager
def _logging_our_errors(attempt: Attempt) -> Iterator[None]:
    """Logs a bug and goes on, so that a job whose evidence trips Harbor up does not hold up any other."""
    try:
        yield
    except HarborError:
        raise
    except Exception:
        log.exception("job %s could not be diagnosed", attempt.id)


def _baseline_of(case: Case, matches: Matches) -> Run | None:
    """Returns the run with the findings that its speed includes, if it has a speed to compare."""
    run = matches.case.run
    if not (run and (run.output or run.gpus or run.latency)):
        return None
    run.findings = matches.baseline_findings(case)
    return run


def _blames_the_machine(diagnosis: Diagnosis) -> bool:
    findings = (diagnosis.cause, *diagnosis.suspects, *diagnosis.also)
    return any(finding and finding.owner == "provider" for finding in findings)


def _had_node_evidence(diagnosis: Diagnosis) -> bool:
    """Returns whether any node had sent evidence for this diagnosis. If none had, making it again loses nothing."""
    silent = {gap.node for gap in diagnosis.gaps if gap.name == NO_EVIDENCE}
    return not (diagnosis.job and silent.issuperset(diagnosis.job.nodes))


def _has_lost_its_telemetry(previous: Diagnosis, case: Case) -> bool:
    """Returns whether a node that only Prometheus knew of has no samples in the new case."""
    silent = {gap.part for gap in case.gaps if gap.name == NO_EVIDENCE and gap.reason != ONLY_EXPORTERS}
    return any(gap.reason == ONLY_EXPORTERS and gap.node in silent for gap in previous.gaps)
