"""Gives attempts their diagnoses, and keeps each until new evidence or new signatures outdate it."""

import hashlib
import time
from collections.abc import Callable, Sequence

import msgspec

from harbor_slurm import __version__
from harbor_slurm.config import ExpectedRule
from harbor_slurm.diagnosis.engine import diagnose
from harbor_slurm.diagnosis.result import Diagnosis
from harbor_slurm.evidence.attempt import Attempt, Step
from harbor_slurm.fleet.job_case import job_case
from harbor_slurm.fleet.library import signatures
from harbor_slurm.fleet.node_case import node_case
from harbor_slurm.store.attempts import Stored
from harbor_slurm.store.store import Store

_decoder = msgspec.json.Decoder(Diagnosis)


class Judge:
    def __init__(self, store: Store, rules: Sequence[ExpectedRule], clock: Callable[[], float] = time.time) -> None:
        self._store, self._rules, self._clock = store, rules, clock
        self._edition = hashlib.sha256(msgspec.json.encode([__version__, signatures(), rules])).hexdigest()[:16]

    def attempts(self, attempts: Sequence[Stored]) -> list[Diagnosis]:
        evidence_since = self._store.db.fact("evidence_since") or 0
        diagnoses, to_save = [], []
        for stored in attempts:
            attempt = stored.attempt
            evidence_is_gone = attempt.finished and (attempt.end or 0) < evidence_since
            if stored.diagnosis and (stored.judged_by == self._edition or evidence_is_gone):
                diagnosis = _decoder.decode(stored.diagnosis)
            else:
                diagnosis = self.run(attempt, None)
            if attempt.finished and stored.judged_by != self._edition:
                to_save.append((stored, msgspec.json.encode(diagnosis)))
            diagnoses.append(diagnosis)
        if to_save:
            self._store.attempts.save_diagnoses(self._edition, to_save)
        return diagnoses

    def run(self, attempt: Attempt, step: Step | None) -> Diagnosis:
        return diagnose(job_case(self._store, self._rules, attempt, step, self._clock()), signatures())

    def node(self, node: str) -> Diagnosis:
        return diagnose(node_case(self._store, self._rules, node, self._clock()), signatures())
