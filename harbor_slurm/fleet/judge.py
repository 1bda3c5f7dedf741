"""Gives attempts their diagnoses, and keeps each until new evidence or new signatures outdate it."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence

import msgspec

from harbor_slurm import __version__
from harbor_slurm.config import ExpectedRule
from harbor_slurm.diagnosis.engine import conclude
from harbor_slurm.diagnosis.examined import Examined, examine
from harbor_slurm.diagnosis.result import Diagnosis
from harbor_slurm.diagnosis.signature import Signature
from harbor_slurm.diagnosis.slowdown import could_slow, place_of
from harbor_slurm.errors import BadInput
from harbor_slurm.evidence.attempt import Attempt, Step
from harbor_slurm.evidence.case import Case
from harbor_slurm.fleet import library
from harbor_slurm.fleet.job_case import job_case
from harbor_slurm.fleet.job_speed import add_speed, is_measurable
from harbor_slurm.fleet.ledger import Ledger
from harbor_slurm.fleet.node_case import node_case
from harbor_slurm.fleet.witnesses import add_witnesses
from harbor_slurm.readers import site
from harbor_slurm.store.attempts import FOR_NOW, SETTLED_AFTER, Stored
from harbor_slurm.store.store import Store
from harbor_slurm.telemetry.prometheus import Prometheus

EARLIER_RUNS = 10
_decoder = msgspec.json.Decoder(Diagnosis)


class Judge:
    def __init__(
        self,
        store: Store,
        rules: Sequence[ExpectedRule],
        clock: Callable[[], float] = time.time,
        prometheus: Prometheus | None = None,
    ) -> None:
        self.ledger, self._prometheus = Ledger(store, clock), prometheus
        self._store, self._rules, self.clock = store, rules, clock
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
        told = msgspec.json.encode([__version__, self._signatures, self._rules])
        self._edition = hashlib.sha256(b"".join([told, *shipped])).hexdigest()[:16]

    def follow_the_sites_files(self) -> None:
        """A mistake made while the server runs leaves the last good library in force."""
        try:
            if (files := site.edition()) != self._files:
                self._files, self._signatures = files, library.signatures() if files else None
                self._name_the_edition()
        except BadInput as error:
            if str(error) != self._refused:
                logging.getLogger(__name__).warning("%s", error)
            self._refused = str(error)

    def attempts(self, attempts: Sequence[Stored], as_baselines: bool = False) -> list[Diagnosis]:
        self.follow_the_sites_files()
        evidence_since = self._store.db.fact("evidence_since") or 0
        diagnoses, to_save = [], []
        for stored in attempts:
            attempt = stored.attempt
            evidence_is_gone = attempt.finished and (attempt.end or 0) < evidence_since
            if stored.diagnosis and (stored.judged_by == self._edition or evidence_is_gone):
                diagnosis = _decoder.decode(stored.diagnosis)
            else:
                diagnosis = self.run(attempt, None, as_baseline=as_baselines)
            if attempt.finished and stored.judged_by != self._edition:
                # Another node's word may still come, and nothing would reopen this job for it.
                settled = not _blames_the_machine(diagnosis) or self.clock() - (attempt.end or 0) > SETTLED_AFTER
                to_save.append((stored, self._edition if settled else FOR_NOW, msgspec.json.encode(diagnosis)))
            diagnoses.append(diagnosis)
        if to_save:
            self._store.attempts.save_diagnoses(to_save)
        return diagnoses

    def run(
        self, attempt: Attempt, step: Step | None, baseline: Sequence[Stored] = (), as_baseline: bool = False
    ) -> Diagnosis:
        case = self.case_of(attempt, step, baseline, as_baseline)
        examined = self.examine(case)
        run = examined.case.run
        if run and (run.output or run.gpus or run.latency) and attempt.finished and not baseline:
            run.findings = sorted(
                {(one.signature.id, place_of(one)) for one in examined.found if one.relation and could_slow(one)}
            )
            self._store.runs.save(attempt, run)
        diagnosis = conclude(examined)
        if attempt.start and not (step or baseline):
            self.ledger.job_judged(attempt, case, examined, diagnosis)
        return diagnosis

    def case_of(
        self, attempt: Attempt, step: Step | None, baseline: Sequence[Stored] = (), as_baseline: bool = False
    ) -> Case:
        """`baseline`: the runs that a person named. `as_baseline`: a later run waits, so none before is judged."""
        store, case = self._store, job_case(self._store, self._rules, attempt, step, self.clock())
        if not step and attempt.start:
            measurable = is_measurable(store, case, attempt, self._prometheus)
            earlier = baseline or (store.attempts.like_before(attempt, EARLIER_RUNS) if measurable else [])
            self.attempts([one for one in earlier if not (one.judged_by or as_baseline)], as_baselines=True)
            runs = [run for one in earlier if (run := store.runs.of(one.attempt))]
            add_speed(store, case, attempt, runs, bool(baseline), self._prometheus if measurable else None)
        return case

    def node(self, node: str) -> Diagnosis:
        return self.case(self.nodes([node]))

    def nodes(self, nodes: Sequence[str]) -> Case:
        return node_case(self._store, self._rules, nodes, self.clock())

    def case(self, case: Case) -> Diagnosis:
        return conclude(self.examine(case))

    def examine(self, case: Case) -> Examined:
        """Where a node shows trouble that a shared part could explain, the others that share it are heard too."""
        examined = examine(case, self.signatures)
        if (signs := examined.shared_signs()) and add_witnesses(self._store, self._rules, case, signs):
            return examine(case, self.signatures)
        return examined


def _blames_the_machine(diagnosis: Diagnosis) -> bool:
    return any(one and one.owner == "provider" for one in (diagnosis.cause, *diagnosis.suspects, *diagnosis.also))
