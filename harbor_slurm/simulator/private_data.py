"""A simulated cluster's `PrivateData`."""

from collections.abc import Callable
from dataclasses import dataclass

from harbor_slurm.model.attempt import Attempt


@dataclass
class SimulatedPrivateData:
    attempts: Callable[[], list[Attempt]]
    slurm_conf: frozenset[str] = frozenset()
    slurmdbd_conf: frozenset[str] = frozenset()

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
