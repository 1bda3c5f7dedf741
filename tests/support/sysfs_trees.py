"""Builds trees of /sys and /proc for a collector to read."""

import tarfile

from harbor_slurm.agent import registry
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.config import Settings


def read(name, root, **tools):
    """Returns one full sample of the collector with this name. `tools` gives the command for each tool."""
    settings = Settings(host_root=str(root), tools=tools)
    entry = next(entry for entry in registry.entries_for(settings) if entry.name == name)
    return entry.make(registry.host_of(settings)).read(ReadRequest(), Watchdog())


def put(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else str(text).encode())


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def unpack(archive, root):
    with tarfile.open(archive) as tar:
        tar.extractall(root, **({"filter": "tar"} if hasattr(tarfile, "tar_filter") else {}))


def port(root, name, address, files=(), **own):
    """Adds a synthetic RDMA port, and returns its device's folder."""
    device = root / "sys/class/infiniband" / name
    put(
        device / "ports/1",
        {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand", **dict(files)},
    )
    put(root / "sys/devices/pci0000:00" / address, {"vendor": "0x15b3", **own})
    link(device / "device", root / "sys/devices/pci0000:00" / address)
    return device


def findings(diagnosis):
    every = filter(None, (diagnosis["cause"], *diagnosis["suspects"], *diagnosis["also"]))
    return sorted(f"{finding['signature']} {finding['device']}" for finding in every)
