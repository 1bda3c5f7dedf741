"""Chooses the GPU back end. A node runs one; a server reads the evidence of all.

The one-shot hook imports this before it answers, so it imports only what is light.
"""

from __future__ import annotations

from harbor_slurm.gpus.nvidia.backend import Nvidia

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harbor_slurm.gpus.base import GpuBackend
    from harbor_slurm.model.records import Event
    from harbor_slurm.parsers.devices import ToolParser

BACKENDS: tuple[GpuBackend, ...] = (Nvidia(),)
BY_SOURCE = {backend.source: backend for backend in BACKENDS}


def for_node(host_root: str = "/") -> GpuBackend:
    """Returns the back end of this node's GPUs. The last one also serves a node that shows none, and says so."""
    return next((backend for backend in BACKENDS[:-1] if backend.available(host_root)), BACKENDS[-1])


def classify_events(events: list[Event]) -> list[Event]:
    """Returns the events with every vendor's codes classified, whatever GPUs this machine has."""
    for backend in BACKENDS:
        events = backend.classify_events(events)
    return events


def tool_parsers() -> tuple[ToolParser, ...]:
    """Returns the parsers of all hardware tools' output: the common ones and every vendor's."""
    from harbor_slurm.parsers.tools.registry import parsers_with

    return parsers_with(*(module for backend in BACKENDS for module in backend.tool_parsers()))
