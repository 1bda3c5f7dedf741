"""Spares a simulated node the readings whose answer cannot have changed, which are most of them.

Every sample still comes from a real collector. Tests of the collectors themselves do not go through this.
"""

from collections.abc import Callable
from copy import copy
from typing import Any

from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.nvidia.codes import SOURCE as NVML
from harbor_slurm.gpus.nvidia.nvml import NvmlCollector
from harbor_slurm.gpus.nvidia.nvml_calls import Failed, Library
from harbor_slurm.simulator.answers import Answer, Key
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import IN_PROCESS

# The sources that read no busy file, each with the tools that it runs.
_QUIET = {
    "sysfs": (),
    "pcie-path": (),
    "block": (),
    "mounts": (),
    "nvme": ("nvme",),
    "lldp": ("lldpctl",),
    "ethernet": ("ethtool",),
    "switch": ("smpquery", "perfquery"),
}


class SampleCache:
    """Runs a real collector, unless nothing that it reads has changed since it last ran."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._last: dict[str, tuple[object, Sample]] = {}

    def read(self, source: str, afresh: Callable[[], Sample]) -> Sample:
        if (inputs := self._inputs(source)) is None:
            return afresh()
        if source not in self._last or self._last[source][0] != inputs:
            self._last[source] = inputs, afresh()
        sample = copy(self._last[source][1])  # the inventory adds to what it is given
        sample.values = {location: dict(values) for location, values in sample.values.items()}
        sample.gaps = list(sample.gaps)
        return sample

    def _inputs(self, source: str) -> object:
        """Returns a value that changes with anything that the source reads, or None if that is not known."""
        machine = self._machine
        if source == NVML:
            return machine.driver_state()
        if source not in _QUIET:
            return None
        return (
            machine.changes["layout"],
            machine.changes["pcie errors"] * (source in ("sysfs", "pcie-path")),
            [pair for pair in machine.answers.items() if pair[0].startswith(_QUIET[source])],
        )


class CachedLibrary(Library):
    """Goes through pynvml only for the calls that the stand-in would answer differently from the last time."""

    def __init__(self, machine: Machine) -> None:
        super().__init__()
        self._machine = machine
        self._last: dict[tuple[object, ...], tuple[list[Key], list[Answer | None], Any, int]] = {}

    def collector(self) -> NvmlCollector:
        """Returns a new collector that reads this machine as it is now."""
        IN_PROCESS.show(self._machine)
        self.never_offered = {}
        return NvmlCollector(self)

    def call(self, name: str, *arguments: Any, starting: bool = False) -> Any:
        handles = int(name.startswith("nvmlDevice") and bool(arguments) and not isinstance(arguments[0], int))
        rest = [tuple(argument) if isinstance(argument, list) else argument for argument in arguments[handles:]]
        # Any other argument is a structure to be filled.
        if not name.startswith("nvmlDevice") or not all(isinstance(argument, int | tuple) for argument in rest):
            return super().call(name, *arguments, starting=starting)
        asked, standin = (name, bytes(arguments[0]) if handles else b"", *rest), IN_PROCESS
        last = self._last.get(asked)
        if last is None or list(map(standin.table.get, last[0])) != last[1]:
            standin.consulted = []
            try:
                result, code = super().call(name, *arguments, starting=starting), 0
            except Failed as error:
                result, code = None, error.code
            keys = list(standin.consulted)
            last = self._last[asked] = keys, list(map(standin.table.get, keys)), result, code
        if last[3]:
            raise Failed(last[3])
        return last[2]
