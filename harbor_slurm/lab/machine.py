"""A simulated GPU node: a `host_root` tree, and the answers that its stand-in NVML gives."""

import fcntl
import hashlib
import os
import shutil
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

BUSES = (0x18, 0x2A, 0x3A, 0x4A, 0x9A, 0xAB, 0xBA, 0xDB)
GTS = {1: 2.5, 2: 5.0, 3: 8.0, 4: 16.0, 5: 32.0, 6: 64.0}


@dataclass
class Gpu:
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
    c2c: bool = False
    mig: list[str] = field(default_factory=list)  # the instances' UUIDs
    aer_correctable: int = 0
    port_aer_correctable: int = 0
    driver: str = "nvidia"
    # "error": calls return 15 and a new handle 999; "uncounted": it leaves NVML's list; "unplugged": sysfs too
    lost: str | None = None
    errors: dict[str, int] = field(default_factory=dict)  # by function or `field N`: what it returns instead

    @property
    def address(self) -> str:
        return f"{self.domain:04x}:{self.bus:02x}:{self.device:02x}"


class Machine:
    """Change the attributes, then call `save`."""

    def __init__(self, folder: Path, name: str, gpus: int = 8) -> None:
        self.folder, self.name = folder, name
        self.host_root = folder / "root"
        self.gpus = [self._new_gpu(index) for index in range(gpus)]
        self.errors: dict[str, int] = {}  # for calls that name no GPU
        self.hang: str | None = None  # the function that never returns, or * for all
        self.call_seconds = 0.0
        self._sequence = 0
        for path in ("dev", "proc/sys/kernel/random", "sys/bus/pci/devices"):
            (self.host_root / path).mkdir(parents=True, exist_ok=True)
        (folder / "nvml.clients").touch()
        self.reboot()

    def _new_gpu(self, index: int) -> Gpu:
        digest = hashlib.sha256(f"{self.name}/{index}".encode()).digest()
        serial = f"165{int.from_bytes(digest[16:24], 'big') % 10**10:010}"
        return Gpu(BUSES[index], index, f"GPU-{uuid.UUID(bytes=digest[:16])}", serial)

    def repair(self) -> None:
        self.gpus = [self._new_gpu(index) for index in range(len(self.gpus))]
        self.errors, self.hang, self.call_seconds = {}, None, 0
        self.save()

    def reboot(self) -> None:
        _write(self.host_root / "proc/sys/kernel/random/boot_id", uuid.uuid4())
        (self.host_root / "dev/kmsg").write_bytes(b"")
        self._sequence = 0
        self.save()

    def save(self) -> None:
        from harbor_slurm.lab.answers import table_text

        for gpu in self.gpus:
            self._save_sysfs(gpu)
        _write(self.folder / "nvml.answers", table_text(self))

    def _save_sysfs(self, gpu: Gpu) -> None:
        port = (
            self.host_root / f"sys/devices/pci{gpu.domain:04x}:00/{gpu.domain:04x}:{gpu.bus - 1:02x}:{gpu.device:02x}.1"
        )
        device, link = port / f"{gpu.address}.0", self.host_root / f"sys/bus/pci/devices/{gpu.address}.0"
        if gpu.lost == "unplugged":
            link.unlink(missing_ok=True)
            shutil.rmtree(device, ignore_errors=True)
            return
        device.mkdir(parents=True, exist_ok=True)
        for folder, errors in ((port, gpu.port_aer_correctable), (device, gpu.aer_correctable)):
            _write(folder / "max_link_width", gpu.max_width)
            _write(folder / "max_link_speed", f"{GTS[gpu.max_generation]} GT/s PCIe")
            _write(folder / "aer_dev_correctable", f"RxErr {errors}\nBadTLP 0\nTOTAL_ERR_COR {errors}")
            _write(folder / "aer_dev_nonfatal", "DLP 0\nTOTAL_ERR_NONFATAL 0")
            _write(folder / "aer_dev_fatal", "DLP 0\nTOTAL_ERR_FATAL 0")
        for name, value in {"vendor": "0x10de", "class": "0x030200", "device": "0x2330"}.items():
            _write(device / name, value)
        _write(device / "current_link_width", 63 if gpu.lost else gpu.width)
        _write(device / "current_link_speed", "Unknown" if gpu.lost else f"{GTS[gpu.generation]} GT/s PCIe")
        for path, target in (
            (device / "driver", f"../../../../bus/pci/drivers/{gpu.driver}"),
            (link, os.path.relpath(device, link.parent)),
        ):
            if not path.is_symlink() or os.readlink(path) != target:
                path.unlink(missing_ok=True)
                path.symlink_to(target)

    def log(self, text: str, since_boot: float | None = None) -> None:
        """Adds a record to the simulated kernel log."""
        self._sequence += 1
        stamp, escaped = int((since_boot or time.monotonic()) * 1e6), text.replace("\n", "\\x0a")
        with open(self.host_root / "dev/kmsg", "a") as kmsg:
            kmsg.write(f"4,{self._sequence},{stamp},-;{escaped}\n")

    def xid(self, index: int, code: int, text: str) -> None:
        self.log(f"NVRM: Xid (PCI:{self.gpus[index].address}): {code}, {text}")

    def open_gpus(self) -> list[int]:
        """The GPUs that some process has a handle to, each of which would refuse a reset."""
        busy = []
        with open(self.folder / "nvml.clients", "r+b") as clients:
            for index in range(len(self.gpus)):
                try:
                    fcntl.lockf(clients, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, index)
                    fcntl.lockf(clients, fcntl.LOCK_UN, 1, index)
                except OSError:
                    busy.append(index)
        return busy


def _write(path: Path, value: object) -> None:
    text = f"{value}\n"
    if not path.exists() or path.read_text() != text:
        temporary = path.with_name(f".{path.name}")
        temporary.write_text(text)
        temporary.replace(path)
