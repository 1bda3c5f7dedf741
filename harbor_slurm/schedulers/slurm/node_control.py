"""Acts on Slurm's nodes and jobs with the caller's own rights."""

from collections.abc import Callable, Sequence

from harbor_slurm.schedulers.base import Annotated, JobNote, NodeTask, Requeued, TaskResult
from harbor_slurm.schedulers.slurm import admin_comment, burn_in, control
from harbor_slurm.schedulers.slurm.programs import ProgramFailed
from harbor_slurm.schedulers.slurm.requeue import Requeuer
from harbor_slurm.schedulers.slurm.through_pyslurm import Pyslurm


class SlurmNodeControl:
    """Slurm's `NodeControl`. What Slurm calls a drain is a cordon: it ends no job."""

    automatic_reasons = ("Not responding", "Node unexpectedly rebooted")

    def __init__(self, pyslurm: Pyslurm, srun_options: Sequence[str] = ()) -> None:
        self._pyslurm, self._srun_options = pyslurm, srun_options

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

    def requeue(self, jobs: Sequence[str], say: Callable[[str], None], warn: Callable[[str], None]) -> Requeued:
        return Requeuer(say, warn).requeue(jobs)

    def run_on_cordoned(
        self, node: str, task_for: Callable[[int], NodeTask], on_start: Callable[[], None]
    ) -> TaskResult:
        return burn_in.run(node, task_for, on_start, self._srun_options)

    def recover(self, node: str) -> bool:
        return burn_in.recover(node)

    def annotate(self, notes: Sequence[JobNote]) -> Annotated:
        return admin_comment.write(notes, admin_comment.keeps_case())
