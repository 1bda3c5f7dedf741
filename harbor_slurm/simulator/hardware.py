"""The state of a simulated node's parts. `machine.py` writes it out for the collectors to read."""

import hashlib
import pickle
import uuid
from collections import Counter
from dataclasses import dataclass, field

from harbor_slurm.simulator.parts import Adapter, Bmc, Drive, JobCpus, NfsMount, PcieLink

BUSES = (0x18, 0x2A, 0x3A, 0x4A, 0x9A, 0xAB, 0xBA, 0xDB)
MOUNTS = {"/data": "tank01:/data", "/scratch": "tank02:/scratch", "/home": "filer:/home", "/opt/apps": "filer:/apps"}


@dataclass
class Gpu:
    """One simulated GPU. The defaults are a healthy, idle H100."""

    bus: int
    minor: int
    uuid: str
    serial: str
    domain: int = 0
    device: int = 0
    model: str = "NVIDIA H100 80GB HBM3"
    width: int = 16
    max_width: int = 16
    generation: int = 5
    max_generation: int = 5
    utilization: int = 0
    temperature: int = 34
    clock_reasons: int = 0
    uncorrectable: int = 0
    uncorrectable_lifetime: int = 0
    correctable: int = 0
    replays: int = 120
    remapped: tuple[int, int, int, int] = (0, 0, 0, 0)  # correctable, uncorrectable, pending, failed
    recovery_action: int = 0
    unrepairable: bool = False
    repair_pending: bool = False
    c2c: bool = False
    mig: list[str] = field(default_factory=list)  # the instances' UUIDs
    aer_correctable: int = 0
    port_aer_correctable: int = 0
    uplink: PcieLink = field(default_factory=PcieLink)  # of the PCIe switch above it
    driver: str = "nvidia"  # empty: none is bound
    pci_class: str = "0x030200"
    firmware: str = "96.00.74.00.01"
    architecture: int = 9  # Hopper
    memory_temperature: int | None = None  # None: it follows the core
    sm_clock: int | None = None  # None: it follows the load
    power: int | None = None
    power_limit: int = 700
    tensor_activity: int | None = None
    throttled_ns: Counter[int] = field(default_factory=Counter)  # by the reason's bit
    nvlinks: list[bool] = field(default_factory=lambda: [True] * 18)
    nvlink_errors: Counter[tuple[str, int]] = field(default_factory=Counter)  # by kind (replay, recovery, crc) and link
    fabric: tuple[int, int] = (3, 0)  # state, status
    processes: list[int] = field(default_factory=list)
    # "error": calls return 15 and a new handle 999; "uncounted": it leaves NVML's list; "unplugged": sysfs too
    lost: str | None = None
    errors: dict[str, int] = field(default_factory=dict)  # by function or `field N`: what it returns instead

    @property
    def address(self) -> str:
        return f"{self.domain:04x}:{self.bus:02x}:{self.device:02x}"


class Hardware:
    """One node's parts, all healthy at first."""

    def __init__(self, name: str, gpus: int, fitted_out: bool) -> None:
        self.name, self._gpu_count, self.fitted_out = name, gpus, fitted_out
        self._build()

    def _build(self) -> None:
        self.gpus = [self._new_gpu(index) for index in range(self._gpu_count)]
        self.errors: dict[str, int] = {}  # for calls that name no GPU
        self.hang: str | None = None  # the function that never returns, or * for all
        self.call_seconds = 0.0
        self.uptime = 86_400.0
        self.fstab: str | None = None
        self.other_mounts: list[str] = []  # lines of mountinfo
        self.driver_version, self.acs, self.bmc, self.host = "580.82.07", False, Bmc(), Counter[str]()
        self.jobs: dict[int, JobCpus] = {}  # their cgroups
        number = int("".join(filter(str.isdigit, self.name)) or 0)
        fitted = range(self._gpu_count if self.fitted_out else 0)
        self.adapters = [
            Adapter(f"mlx5_{i}", 0xA088C203 << 32 | number << 8 | i, i, number + 1) for i in fitted
        ]  # a leaf a rail
        self.drives = [Drive(f"nvme{i}", f"S{number:05}{i}") for i in fitted[:2]]
        self.mounts = [NfsMount(export, path) for path, export in MOUNTS.items() if self.fitted_out]

    def _new_gpu(self, index: int) -> Gpu:
        digest = hashlib.sha256(f"{self.name}/{index}".encode()).digest()
        serial = f"165{int.from_bytes(digest[16:24], 'big') % 10**10:010}"
        return Gpu(BUSES[index], index, f"GPU-{uuid.UUID(bytes=digest[:16])}", serial)

    def driver_state(self) -> bytes:
        """Returns a value that changes with anything that the stand-in NVML would answer."""
        return pickle.dumps(([vars(gpu) for gpu in self.gpus], self.errors, self.driver_version))

    def work(self, seconds: float, reads: float = 200) -> None:
        """Moves the counters as training does: traffic on every adapter, and `reads` a second from the first mount."""
        for adapter in self.adapters:
            adapter.carry(seconds * adapter.rate * 2e7)
        for mount in self.mounts[:1]:
            mount.read(seconds * reads)
        for gpu in self.gpus:
            for bit in (0x4, 0x20, 0x40, 0x80):
                gpu.throttled_ns[bit] += int(seconds * 1e9) if gpu.clock_reasons & bit else 0
