"""Accounting without jobs' steps, which spares slurmdbd most of the work of a long history."""

from harbor_slurm.evidence.attempt import Attempt
from harbor_slurm.slurm.commands import Commands, window_options
from harbor_slurm.slurm.interface import Accounting


class _Allocations(Commands):
    def attempts_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        return self._name_dead_nodes(self._sacct(["-X", *window_options(since, until)], timeout), timeout)


def without_steps(accounting: Accounting) -> Accounting:
    return _Allocations() if isinstance(accounting, Commands) else accounting
