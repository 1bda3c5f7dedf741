"""A simulated GPU node: a `host_root` tree, and the answers that its stand-in NVML gives."""

import fcntl
import os
import re
import time
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harbor_slurm.gpus.nvidia.nvml_calls import DRIVER_NOT_LOADED
from harbor_slurm.simulator.answers import table_text
from harbor_slurm.simulator.hardware import Hardware
from harbor_slurm.simulator.tree import Sections, Tree

_TOOLS = ("ipmitool", "smpquery", "perfquery", "ethtool", "lldpctl", "nvme")
_BUSY = re.compile("counters/|/pressure/|/mountstats|/edac/|/cgroup/")
_STAND_IN = """#!/bin/sh
# A simulated machine's tool: prints what its command line is to print, or hangs on request.
tool=${0##*/} folder=${0%/*}/..
while [ -e "$folder/hang-$tool" ]; do sleep 0.1; done
command=$tool
for word in "$@"; do command="$command ${word##*/}"; done
[ "$command" = "ipmitool sel time get" ] && exec date -u "+%m/%d/%Y %H:%M:%S"
[ -e "$folder/answers/$command" ] && exec cat "$folder/answers/$command"
echo "Could not open device" >&2
exit 1"""


class Machine(Hardware):
    """One simulated node's hardware. Change its attributes, and then call `save`."""

    def __init__(
        self, folder: Path, name: str, gpus: int = 8, fitted_out: bool = False, in_process: bool = False
    ) -> None:
        """A machine that is `fitted_out` also has an adapter for each GPU, two drives, four mounts and a BMC.

        With `in_process`, the files that only other processes read are not written until `save` is called.
        """
        super().__init__(name, gpus, fitted_out)
        self.folder, self._in_process = folder, in_process
        self.answers: dict[str, str] = {}
        self.changes = Counter[str]()  # how many files of each sort have been saved
        self._saved: dict[str, object] = {}
        self._for_others: list[str] = []  # the saved files that only other processes read
        self._sections: Sections = {}
        self.host_root = folder / "root"
        self._sequence = 0
        for path in ("dev", "proc/sys/kernel/random", "sys/bus/pci/devices"):
            (self.host_root / path).mkdir(parents=True, exist_ok=True)
        (folder / "nvml.clients").touch()
        for tool in _TOOLS:
            _write(folder / "bin" / tool, _STAND_IN)
            (folder / "bin" / tool).chmod(0o755)
        self.reboot()

    def repair(self) -> None:
        """Makes every part healthy again."""
        self._build()
        self.save()

    def lose_the_driver(self, taken_by: str = "") -> None:
        """Unloads the GPUs' driver, as after an update of the kernel."""
        self.errors["nvmlInitWithFlags"] = DRIVER_NOT_LOADED
        for gpu in self.gpus:
            gpu.driver = taken_by
        self.save()

    def reboot(self) -> None:
        _write(self.host_root / "proc/sys/kernel/random/boot_id", uuid.uuid4())
        (self.host_root / "dev/kmsg").write_bytes(b"")
        self._sequence = 0
        self.save(self._in_process)

    def save(self, in_process: bool = False) -> None:
        """Writes the files that have changed.

        With `in_process`, those for the stand-in programs are left as they are.
        """
        tree = Tree(self, self._sections)
        self.answers = tree.answers
        files, links, saved = tree.files, tree.links, self._saved
        if in_process:
            files |= {path: saved[path] for path in self._for_others}
        else:
            others = {f"answers/{command}": text for command, text in tree.answers.items()}
            others["nvml.answers"] = table_text(self)
            self._for_others = list(others)
            files |= others
        for path in [path for path, value in files.items() if saved.get(path) != value]:
            # Nobody reads a machine before its first save, or beside one that is for this process.
            _write(f"{self.folder}/{path}", files[path], atomic=bool(saved) and not (in_process and path in saved))
            self.changes[_sort_of(path)] += 1
        for path in [path for path, target in links.items() if saved.get(path) != target]:
            os.makedirs(os.path.dirname(link := f"{self.folder}/{path}"), exist_ok=True)
            with suppress(FileNotFoundError):
                os.unlink(link)
            os.symlink(links[path], link)
            self.changes["layout"] += 1
        self._saved = {**files, **links}
        for path in sorted(saved.keys() - self._saved.keys(), reverse=True):
            (self.folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((self.folder / path).parent)
            (self.host_root / "sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
            self.changes[_sort_of(path)] += 1

    def tools(self, folder: str | None = None) -> dict[str, str]:
        """Returns the setting that makes Harbor run the stand-ins.

        `folder` is this machine's, as its programs see it.
        """
        from harbor_slurm.agent.registry import TOOLS

        return dict.fromkeys(TOOLS, "/not-installed") | {tool: f"{folder or self.folder}/bin/{tool}" for tool in _TOOLS}

    def log(self, text: str, since_boot: float | None = None) -> None:
        """Adds a record to the simulated kernel log."""
        self._sequence += 1
        stamp, escaped = int((since_boot or time.monotonic()) * 1e6), text.replace("\n", "\\x0a")
        with open(self.host_root / "dev/kmsg", "a") as kmsg:
            kmsg.write(f"4,{self._sequence},{stamp},-;{escaped}\n")

    def xid(self, index: int, code: int, text: str) -> None:
        self.log(f"NVRM: Xid (PCI:{self.gpus[index].address}): {code}, {text}")

    def open_gpus(self) -> list[int]:
        """Returns the GPUs that another process has open, each of which would refuse a reset."""
        busy = []
        with open(self.folder / "nvml.clients", "r+b") as clients:
            for index in range(len(self.gpus)):
                try:
                    fcntl.lockf(clients, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, index)
                    fcntl.lockf(clients, fcntl.LOCK_UN, 1, index)
                except OSError:
                    busy.append(index)
        return busy


def _sort_of(path: str) -> str:
    return "busy" if _BUSY.search(path) else "pcie errors" if "/aer_dev_" in path else "layout"


def _write(path: Path | str, value: object, atomic: bool = True) -> None:
    data = value if isinstance(value, bytes) else f"{value}\n".encode()
    folder, name = os.path.split(path)
    target, flags = f"{folder}/.{name}" if atomic else path, os.O_WRONLY | os.O_CREAT
    try:
        file = os.open(target, flags, 0o666)
    except FileNotFoundError:
        os.makedirs(folder, exist_ok=True)
        file = os.open(target, flags, 0o666)
    try:
        os.ftruncate(file, os.write(file, data))
    finally:
        os.close(file)
    if atomic:
        os.replace(target, path)
