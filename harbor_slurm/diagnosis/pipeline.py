"""Runs the engine on a case. The engine knows no GPU vendor, so this hands it the vendors' event classifier."""

from collections.abc import Sequence

from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.engine.matches import Matches, find_matches
from harbor_slurm.gpus.backend import classify_events
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.signature import Signature


def examine(case: Case, signatures: Sequence[Signature]) -> Matches:
    """Returns every candidate of the case, without choosing a cause."""
    return find_matches(case, signatures, classify_events)


def diagnose(case: Case, signatures: Sequence[Signature]) -> Diagnosis:
    return conclude(examine(case, signatures))
