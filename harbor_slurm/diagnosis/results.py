"""What diagnosing hands to the monitor task, which alone saves it and files its incidents."""

from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.engine.matches import Matches
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.run import Run
from harbor_slurm.store.attempts import CacheUpdate, StoredAttempt


@dataclass
class JobResult:
    """A new diagnosis of one attempt."""

    stored: StoredAttempt
    diagnosis: Diagnosis
    run: Run | None = None  # its speed, as a baseline for later runs
    evidence: tuple[Case, Matches] | None = None  # only where it may bear on an incident, since a case is large
    cache_entry: CacheUpdate | None = None  # None while the attempt is running


@dataclass
class NodeResult:
    """What the signatures match in the latest evidence of some nodes."""

    nodes: Sequence[str]
    matches: Matches
