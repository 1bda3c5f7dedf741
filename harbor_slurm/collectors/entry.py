"""How a collector declares itself: its module ends with `ENTRY = Entry(...)`, which `agent/registry.py` finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harbor_slurm.collectors.access import Host

if TYPE_CHECKING:
    from harbor_slurm.collectors.child import Collector


@dataclass(frozen=True)
class Entry:
    """A collector's name, and when and how the agent runs it."""

    name: str  # in the `collectors` setting, and as the source of its readings
    why_absent: Callable[[Host], str | None]  # why this node has nothing to read. It must touch nothing that can hang
    make: Callable[[Host], "Collector"] | None  # None: it is a stream that the agent follows in its own process
    every: float = 60  # seconds between full readings
    levels_every: float | None = None  # seconds between readings of what is cheap
    at_hook: bool = False  # an Epilog waits for it, and it is read at every tick instead of on a timer of its own
    resident: bool = False  # its child lives on between readings, which saves a fork and costs about 4 MiB
    tools: tuple[str, ...] = ()  # the programs that it runs. Its child is never abandoned, as it must end them itself
    deadline: float = 20  # seconds without progress after which it counts as hung


def never_absent(host: Host) -> None:
    """The `why_absent` of a source that every node should have, so that missing it is a gap."""
