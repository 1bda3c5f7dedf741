"""How a collector that no hook waits for declares itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harbor_slurm.collectors.access import Host

if TYPE_CHECKING:
    from harbor_slurm.collectors.sample import Collector


@dataclass(frozen=True)
class Entry:
    name: str
    why_absent: Callable[[Host], str | None]  # must be quick, and touch nothing that can hang
    make: Callable[[Host], "Collector"]
    every: float  # seconds between full readings
    levels_every: float | None = None  # and between readings of what is cheap
    resident: bool = False  # its child lives on between readings, which saves a fork and costs about 4 MiB
    tools: tuple[str, ...] = ()  # its child ends these itself, and must outlive one that cannot be ended
    deadline: float = 20
