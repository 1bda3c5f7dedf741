"""Acts on Slurm's nodes and jobs with the caller's own rights."""

from collections.abc import Sequence

from harbor_slurm.schedulers.base import Annotated, JobNote
from harbor_slurm.schedulers.slurm import admin_comment, control
from harbor_slurm.schedulers.slurm.programs import ProgramFailed
from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm


class SlurmNodeControl:
    """Slurm's `NodeControl`. What Slurm calls a drain is a cordon: it ends no job."""

    automatic_reasons = ("Not responding", "Node unexpectedly rebooted")

    def __init__(self, pyslurm: Pyslurm) -> None:
        self._pyslurm = pyslurm

    def cordon(self, node: str, reason: str) -> None:
        if not self._pyslurm.is_used():
            control.scontrol("update", f"nodename={node}", "state=drain", f"reason={reason}", doing="drain a node")
            return
        try:
            self._pyslurm.drain(node, reason)
        except ProgramFailed as error:
            raise control.explained(error, "drain a node") from None

    def uncordon(self, node: str) -> None:
        control.resume(node)

    def annotate(self, notes: Sequence[JobNote]) -> Annotated:
        return admin_comment.write(notes, admin_comment.keeps_case())
