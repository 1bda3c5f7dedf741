"""The GPU seam: all that Harbor needs to know about one vendor's GPUs.

A back end is a folder beside this file, with a `GpuBackend` that `backend.py` lists. It gives its readings the names
in `model/readings.py`, so that one signature serves every vendor, and passes `tests/support/contracts/gpu.py`.

The one-shot hook imports this before it answers, so it imports nothing at run time but `abc`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from harbor_slurm.collectors.child import Watchdog
    from harbor_slurm.collectors.sample import ReadRequest, Sample
    from harbor_slurm.config.load_tests import LoadSettings
    from harbor_slurm.gpus.load_test import LoadPlan
    from harbor_slurm.model.records import Event

# Why a driver's library would not start: the values of `Sample.error`.
DRIVER_NOT_LOADED, NO_LIBRARY, VERSIONS_DIFFER, OTHER_ERROR = "not-loaded", "no-library", "versions-differ", "other"


class GpuCollector(ABC):
    """Reads a node's GPUs through their driver. Any call may hang, so it runs in a child that can be abandoned."""

    @abstractmethod
    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        """Lists the GPUs and reads those in `request.gpus`, without opening any other.

        `Sample.enumeration` lists every GPU by its PCI location. A request for details also fills `parts`, and
        `processes` with the ids of the processes on each GPU. A value that cannot be read is a gap, never a zero.
        Only the GPUs in `request.keep` stay open afterwards.
        """

    @abstractmethod
    def release(self) -> None:
        """Closes every GPU, because an open one cannot be reset. The next `read` opens them again."""


class GpuBackend(ABC):
    """One vendor. Making one must import nothing: each method imports what it needs."""

    vendor: str  # for messages
    label: str  # what messages call the way in which the GPUs are read
    source: str  # the collector's name in settings and bundles; `model.readings.GPU_SOURCES` lists it too
    pci_vendor: str  # as sysfs writes it
    driver: str  # the kernel module
    stock_drivers: tuple[str, ...]  # those that take the GPUs when `driver` is missing
    daemons: tuple[str, ...]  # the vendor's services that hold a GPU for no job, as /proc/PID/comm has them
    most_partitions: int  # into which one GPU can be split
    error_event: str  # the kernel event whose `code` field tells what went wrong with a GPU
    error_history: str  # the event that sums up a week of those
    error_label: str  # what people call such a code

    def available(self, host_root: str) -> bool:
        """Returns whether the PCI bus has a GPU of this vendor, even one whose driver does not work."""
        from harbor_slurm.collectors.pcie import find_gpus

        return bool(find_gpus(f"{host_root.rstrip('/')}/sys/bus/pci/devices", self.pci_vendor))

    @abstractmethod
    def collector(self) -> type[GpuCollector]:
        """Imports and returns the collector's class. Call it before forking, so that children share the code."""

    @abstractmethod
    def fault_of(self, code: int) -> str | None:
        """Returns the flag, such as `gpu.lost`, that an error code in `Sample.enumeration` proves of its GPU."""

    @abstractmethod
    def callers_mistake(self) -> str | None:
        """After the library failed to start, returns what is wrong with the caller's environment, if that is why."""

    @abstractmethod
    def load_tests(self, settings: LoadSettings, gpus: int, seconds: int) -> LoadPlan:
        """Returns the vendor's tools for a burn-in of this length, in a job that was given this many GPUs."""

    @abstractmethod
    def tool_parsers(self) -> list[ModuleType]:
        """Returns the modules whose `known_by` functions parse the saved output of the vendor's tools."""

    @abstractmethod
    def classify_events(self, events: list[Event]) -> list[Event]:
        """Returns the events in order, the vendor's own with a `kind`, an `action` and a `meaning`.

        Events that follow from them may be added at the end. It is a pure function, applied at each diagnosis, so that
        a better catalogue also improves stored evidence.
        """
