"""Gives attempts their diagnoses, and keeps each until new evidence or new signatures outdate it."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence

import msgspec

from harbor_slurm import __version__
from harbor_slurm.cases.job_case import ONLY_EXPORTERS, bare_case, job_case
from harbor_slurm.cases.job_output import JobsOutput
from harbor_slurm.cases.job_speed import add_speed, is_measurable
from harbor_slurm.cases.node_case import node_case
from harbor_slurm.cases.peer_nodes import add_peer_nodes
from harbor_slurm.cases.step_speed import add_speed_of, add_step_speed
from harbor_slurm.cases.telemetry.session import Sources, TelemetrySession
from harbor_slurm.config import ExpectedRule, Settings
from harbor_slurm.diagnosis.snapshots import has_a_recorder
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.engine.matches import Matches, examine
from harbor_slurm.engine.slowdown import in_its_usual_speed, place_of
from harbor_slurm.features.incidents.manager import IncidentManager
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.case import JOB, NO_EVIDENCE, Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.digest import Output
from harbor_slurm.model.records import Gap
from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers import site
from harbor_slurm.signatures import library
from harbor_slurm.store.attempts import FOR_NOW, SETTLED_AFTER, Stored
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, HarborError

EARLIER_RUNS = 10
TRY_AGAIN_FOR, NEVER = 7 * 86_400, 1e10
AGAIN_AT_ONCE = 20
UNHURRIED = 12  # times a source's timeout, when nobody waits; a job on hundreds of nodes needs it
EXPORTED_STANDS = 300  # seconds; a running job is looked at every minute, and its series are costly to fetch


class Diagnoser:
    def __init__(
        self,
        store: Store,
        rules: Sequence[ExpectedRule],
        clock: Callable[[], float] = time.time,
        sources: Sources | None = None,
    ) -> None:
        self.incident_manager, self.sources = IncidentManager(store, clock), sources or Sources(Settings())
        self._store, self._rules, self.clock = store, rules, clock
        self._running: dict[tuple[int, int, str], tuple[float, Diagnosis]] = {}  # of jobs read from exporters
        self._files, self._edition, self._refused = site.edition(), "", ""
        # Parsing the shipped ones takes longer than a stored report, so with no files to check it can wait.
        self._signatures = library.signatures() if self._files else None
        self._name_the_edition()

    @property
    def signatures(self) -> list[Signature]:
        return self._signatures or library.as_shipped()

    def _name_the_edition(self) -> None:
        """Stored diagnoses of another are made again."""
        shipped = [path.read_bytes() for path in library.shipped_files()]
        told = msgspec.json.encode([__version__, self._signatures, self._rules, self.sources.edition])
        self._edition = hashlib.sha256(b"".join([told, *shipped])).hexdigest()[:16]

    def follow_the_sites_files(self) -> None:
        """A mistake made while the server runs leaves the last good library in force."""
        try:
            if (files := site.edition()) != self._files:
                self._files = files  # first, so that a broken one is not read again for every job
                self._signatures = library.signatures() if files else None
                self._name_the_edition()
            if self.sources.follow_the_sites_files():
                self._name_the_edition()
        except BadInput as error:
            if str(error) != self._refused:
                logging.getLogger(__name__).warning("%s", error)
            self._refused = str(error)

    def attempts(
        self, attempts: Sequence[Stored], as_baselines: bool = False, outside: TelemetrySession | None = None
    ) -> list[Diagnosis]:
        self.follow_the_sites_files()
        outside = outside or TelemetrySession(self.sources)
        diagnoses, to_save = [], []
        now = self.clock()
        lately = self._running = {
            key: it for key, it in list(self._running.items()) if 0 <= now - it[0] < EXPORTED_STANDS
        }
        for stored in attempts:
            if told := lately.get(key := (stored.key, stored.revision, self._edition)):
                diagnoses.append(told[1])
                continue
            attempt, misses, early = stored.attempt, outside.misses, outside.early
            diagnosis = stored.told()
            evidence_is_gone = stored.judged_by != self._edition and self._store.retention.has_dropped(attempt)
            if not diagnosis or not (
                stored.judged_by == self._edition or (evidence_is_gone and _had_evidence(diagnosis))
            ):
                diagnosis = self._afresh(attempt, diagnosis, as_baselines, outside)
            exported = not attempt.finished and outside.early > early and outside.misses == misses
            if exported and not has_a_recorder(self._store, attempt.nodes[0], now):
                self._running[key] = now, diagnosis
            if attempt.finished and stored.judged_by != self._edition:
                age = self.clock() - (attempt.end or 0)
                # Another node's word may still come, or a scrape, and nothing would reopen this job for it.
                settled = not (_blames_the_machine(diagnosis) or outside.early > early) or age > SETTLED_AFTER
                mark = self._edition if settled else FOR_NOW
                if outside.misses > misses:
                    mark = _again_at(self.clock() + max(age, SETTLED_AFTER) if age < TRY_AGAIN_FOR else NEVER)
                to_save.append((stored, mark, msgspec.json.encode(diagnosis)))
            diagnoses.append(diagnosis)
        if to_save:
            self._store.attempts.save_diagnoses(to_save)
        return diagnoses

    def _afresh(
        self, attempt: Attempt, earlier: Diagnosis | None, as_baseline: bool, outside: TelemetrySession
    ) -> Diagnosis:
        """A job that trips Harbor up must not stand in the way of any other."""
        misses = outside.misses
        try:
            case = self.case_of(attempt, None, (), as_baseline, outside)
            if earlier and attempt.finished and _outlasts_its_telemetry(earlier, case):
                return earlier
            return self._conclude(attempt, case, complete=outside.misses == misses)
        except HarborError:
            raise
        except Exception:
            logging.getLogger(__name__).exception("job %s could not be judged", attempt.id)
            case = bare_case(attempt, None, self.clock())
            case.gaps.append(
                Gap(JOB, "diagnosis", 0, 0, "Harbor failed on its evidence; the server's log tells why", blinds=True)
            )
            return conclude(examine(case, self.signatures))

    def try_again(self) -> None:
        """Some of the diagnoses that missed a source, each once its job is twice as old as at the last try."""
        if again := self._store.attempts.judged_between(_again_at(0), _again_at(self.clock()), AGAIN_AT_ONCE):
            self.attempts(again, outside=TelemetrySession(self.sources, UNHURRIED))

    def run(
        self, attempt: Attempt, step: Step | None, baseline: Sequence[Stored] = (), logs: Output | None = None
    ) -> Diagnosis:
        """Of a step, or with runs or logs that a person named. It is not stored."""
        case = self.case_of(attempt, step, baseline, logs=logs)
        return self._conclude(attempt, case, aside=bool(step or baseline or logs))

    def _conclude(self, attempt: Attempt, case: Case, complete: bool = True, aside: bool = False) -> Diagnosis:
        matches = self.examine(case)
        run = matches.case.run
        if run and (run.output or run.gpus or run.latency) and attempt.finished and not aside:
            run.findings = sorted(
                {
                    (candidate.signature.id, place_of(candidate))
                    for candidate in matches.found
                    if in_its_usual_speed(candidate, case)
                }
            )
            self._store.runs.save(attempt, run)
        diagnosis = conclude(matches)
        # A source that is out of reach clears nothing.
        if attempt.start and not aside and (complete or diagnosis.cause or not self._store.incidents.knows(attempt)):
            self.incident_manager.job_judged(attempt, case, matches, diagnosis)
        return diagnosis

    def case_of(
        self,
        attempt: Attempt,
        step: Step | None,
        baseline: Sequence[Stored] = (),
        as_baseline: bool = False,
        outside: TelemetrySession | None = None,
        logs: Output | None = None,
    ) -> Case:
        """`baseline`: the runs that a person named. `as_baseline`: a later run waits, so none before is judged."""
        store, outside = self._store, outside or TelemetrySession(self.sources)
        output = JobsOutput(store, attempt, step, now := self.clock(), logs)
        case = job_case(store, self._rules, attempt, step, now, outside, output)
        if step:
            add_step_speed(store, case, attempt, step, output.steps)
        elif attempt.start:
            measurable = is_measurable(store, case, attempt, outside.prometheus)
            earlier = baseline or (store.attempts.like_before(attempt, EARLIER_RUNS) if measurable else [])
            unjudged = [stored for stored in earlier if not (stored.judged_by or as_baseline)]
            self.attempts(unjudged, as_baselines=True, outside=outside)
            runs = [run for stored in earlier if (run := store.runs.of(stored.attempt))]
            add_speed(store, case, attempt, runs, bool(baseline), outside.prometheus if measurable else None)
        if logs and logs.progress and not case.speed:
            add_speed_of(case, logs.progress, attempt.suspended)
        return case

    def nodes(self, nodes: Sequence[str]) -> Case:
        return node_case(self._store, self._rules, nodes, self.clock(), TelemetrySession(self.sources))

    def examine(self, case: Case) -> Matches:
        """Where a node shows trouble that a shared part could explain, the others that share it are heard too."""
        matches = examine(case, self.signatures)
        if (signs := matches.shared_signs()) and add_peer_nodes(self._store, self._rules, case, signs):
            return examine(case, self.signatures)
        return matches


def _blames_the_machine(diagnosis: Diagnosis) -> bool:
    return any(
        finding and finding.owner == "provider" for finding in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also)
    )


def _again_at(time: float) -> str:
    """For `judged_by`, where these sort by their time."""
    return f"missed a source; again at {time:011.0f}"


def _had_evidence(diagnosis: Diagnosis) -> bool:
    """Of Harbor's own. If not, judging it again loses nothing."""
    without = {gap.node for gap in diagnosis.gaps if gap.name == NO_EVIDENCE}
    return not (diagnosis.job and without.issuperset(diagnosis.job.nodes))


def _outlasts_its_telemetry(diagnosis: Diagnosis, case: Case) -> bool:
    """Prometheus has since dropped, or cannot now give, all that was known of a node."""
    bare = {gap.part for gap in case.gaps if gap.name == NO_EVIDENCE and gap.reason != ONLY_EXPORTERS}
    return any(gap.reason == ONLY_EXPORTERS and gap.node in bare for gap in diagnosis.gaps)
