"""The health of NVMe drives, through nvme-cli or else smartctl."""

import time

from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.entry import Entry
from harbor_slurm.collectors.files import listing, read_text
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.model import locations
from harbor_slurm.parsers.tools import smart

SOURCE = "nvme"
_LABELS = {"model": "model", "serial": "serial", "uuid": "serial", "firmware": "firmware_rev"}


def why_absent(host: Host) -> str | None:
    return None if listing(f"{host.root}/sys/class/nvme") else "this node has no NVMe drive"


class NvmeCollector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        sample = Sample(SOURCE, time.time())
        sample.whole = True
        for name in listing(folder := f"{self._host.root}/sys/class/nvme"):
            local = read_text(f"{folder}/{name}/transport") in (None, "pcie")
            if name.removeprefix("nvme").isdecimal() and local and not self._host.ignores(name):
                labels = {key: text for key, file in _LABELS.items() if (text := read_text(f"{folder}/{name}/{file}"))}
                sample.parts[location := locations.drive(name)] = ("drive", {"name": name, **labels})
                sample.values[location] = {
                    "drive.missing": 0,
                    "drive.dead": int(read_text(f"{folder}/{name}/state") == "dead"),
                }
                try:
                    sample.values[location] |= self._health(name, watchdog)
                except ToolFailed as error:
                    sample.gap(location, "health", str(error))
        return sample

    def _health(self, name: str, watchdog: Watchdog) -> dict[str, float]:
        device, trouble = f"{self._host.root}/dev/{name}", "neither nvme-cli nor smartctl is installed"
        for words in (("nvme", "smart-log", device, "-o", "json"), ("smartctl", "-j", "-A", device)):
            try:
                if self._host.command(words[0]):
                    trouble = "its health log cannot be read"
                    if values := smart.read(self._host.run(watchdog, *words)):
                        return values
            except ToolFailed as error:
                trouble = str(error)
        raise ToolFailed(trouble)


ENTRY = Entry(SOURCE, why_absent, NvmeCollector, every=300, tools=("nvme", "smartctl"))
