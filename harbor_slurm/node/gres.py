"""Which GPUs a job was given. Slurm's ids are positions in its own list: neither NVML indices nor minors."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from harbor_slurm import hostlist
from harbor_slurm.errors import BadInput
from harbor_slurm.node.forked import Forked
from harbor_slurm.node.inventory import Inventory

Relation = Literal["uses", "shares", "may_use"]
Conf = tuple[list[str], bool]  # a node's device files, and whether Slurm detects its GPUs
GIVE_UP_AFTER = 60.0


def read_conf(slurm_conf: str, node: str) -> Conf | None:
    """None: its file system failed."""
    files: list[str] = []
    everywhere, here = "", ""
    try:
        with open(f"{os.path.dirname(slurm_conf)}/gres.conf", errors="replace") as file:
            lines = file.read(1 << 22).replace("\\\n", " ").splitlines()
        for line in lines:
            pairs = re.findall(r'(\w+)=("[^"]*"|\S+)', line.partition("#")[0])
            keys = {key.lower(): value.strip('"') for key, value in pairs}
            if "nodename" not in keys:
                everywhere = keys.get("autodetect", everywhere)
            elif node in hostlist.expand(keys["nodename"]):
                here = keys.get("autodetect", here)
            else:
                continue
            if keys.get("name", "").lower() == "gpu":
                files += hostlist.expand(keys.get("file", keys.get("files", "")))
    except (FileNotFoundError, NotADirectoryError, PermissionError, BadInput):
        return [], False
    except OSError:
        return None
    return files, (here or everywhere).lower() in ("nvml", "nvidia")


class CachedConf:
    """Slurm's folder is often on NFS, so a fork reads gres.conf. Until it answers, the last answer stands."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._known: dict[tuple[str, str], Conf] = {}
        self._fresh: set[tuple[str, str]] = set()
        self._reading: tuple[tuple[str, str], Forked[Conf]] | None = None

    def expire(self) -> None:
        self._fresh.clear()

    def read(self, slurm_conf: str, node: str) -> Conf | None:
        if not slurm_conf:
            return [], False
        key = slurm_conf, node
        self._hear(0)
        if key not in self._fresh and not self._reading:
            with suppress(OSError):
                self._reading = key, Forked(partial(read_conf, *key), Conf, GIVE_UP_AFTER, nice=0)  # type: ignore[arg-type]
                self._hear(self._patience)
        return self._known.get(key)

    def _hear(self, seconds: float) -> None:
        if not self._reading:
            return
        key, fork = self._reading
        if conf := fork.wait(seconds):
            self._known[key] = conf
        if fork.pipe is None and not fork.timed_out:
            self._fresh.add(key)
            self._reading = None
        elif fork.gone():
            self._reading = None


def resolve(
    ids: str,
    visible: str,
    slurm_conf: str,
    node: str,
    inventory: Inventory,
    read: Callable[[str, str], Conf | None] = read_conf,
) -> tuple[list[str], Relation]:
    """`ids` is SLURM_JOB_GPUS and `visible` is CUDA_VISIBLE_DEVICES. In doubt: every GPU, as `may_use`."""
    if not ids:
        return [], "uses"
    gpus = inventory.gpus()
    attrs = {place: inventory.devices[place].attrs for place in gpus}
    partitioned = any(labels.get("mig") for labels in attrs.values())
    owners = {uuid: place for place in gpus for uuid in str(attrs[place].get("mig", "")).split(",") if uuid}
    named = visible.split(",")
    if all(uuid in owners for uuid in named):
        return sorted({owners[uuid] for uuid in named}), "shares"
    if partitioned:  # the list then holds instances, in an order of Slurm's own
        return gpus, "shares" if len(gpus) == 1 else "may_use"

    positions = {int(text) for text in ids.split(",") if text.isdecimal()}
    if (conf := read(slurm_conf, node)) is None:
        return gpus, "may_use"
    files, detected = conf
    if positions == set(range(len(gpus))) and len(files) <= len(gpus):
        return gpus, "uses"
    order = _slurms_order(files, detected, {place: labels.get("minor") for place, labels in attrs.items()})
    if not positions or max(positions) >= len(order):
        return gpus, "may_use"
    return sorted(order[position] for position in positions), "uses"


def _slurms_order(files: list[str], detected: bool, minors: dict[str, object]) -> list[str]:
    """PCI order where Slurm detects the GPUs through NVML, else the order of their device files."""
    in_pci_order = list(minors)
    numbers = [int(match[0]) for file in files if (match := re.search("[0-9]+$", file))]
    if not numbers:
        return in_pci_order
    by_minor = {minor: place for place, minor in minors.items() if isinstance(minor, int)}
    unnamed = [place for place in in_pci_order if place not in by_minor.values()]
    unmatched = [number for number in numbers if number not in by_minor]
    if len(unnamed) == len(unmatched) == 1:  # a GPU that was lost before it could be asked
        by_minor[unmatched.pop()] = unnamed[0]
    if not unmatched:
        listed = [by_minor[number] for number in sorted(numbers)]
        return sorted(listed) if detected else listed
    both_orders_agree = bool(by_minor) and list(by_minor) == sorted(by_minor)
    return in_pci_order if len(numbers) == len(minors) and (detected or both_orders_agree) else []
