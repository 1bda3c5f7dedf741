"""A simulated cluster's `PrivateData`."""

from collections.abc import Callable
from dataclasses import dataclass

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.schedulers.base import PRIVATE_KINDS, PrivacySetting


@dataclass
class SimulatedPrivateData:
    attempts: Callable[[], list[Attempt]]
    slurm_conf: frozenset[str] = frozenset()
    slurmdbd_conf: frozenset[str] = frozenset()

    def privacy_settings(self) -> list[PrivacySetting]:
        return [PrivacySetting(self.of_slurmctld, PRIVATE_KINDS), PrivacySetting(self.of_slurmdbd, PRIVATE_KINDS)]

    def of_slurmctld(self) -> frozenset[str]:
        return self.slurm_conf

    def of_slurmdbd(self) -> frozenset[str]:
        return self.slurmdbd_conf

    def nodes_held_by(self, owner: str) -> set[str]:
        return {
            node
            for attempt in self.attempts()
            if attempt.owner == owner and attempt.state == "RUNNING"
            for node in attempt.nodes
        }
