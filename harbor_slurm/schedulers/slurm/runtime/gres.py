"""Works out which GPUs a job was given. Slurm's ids are positions in its own list, and neither indices nor minors."""

import os
import re
from collections.abc import Mapping

from harbor_slurm.model.records import Scalar
from harbor_slurm.schedulers.runtime import ConfiguredGpus, NodeGpus, Relation
from harbor_slurm.schedulers.slurm.runtime import slurm_conf
from harbor_slurm.schedulers.slurm.runtime.slurm_conf import GpuConf

Labels = Mapping[str, Mapping[str, Scalar]]  # by location, in PCI order


class GresAssignments:
    """Maps Slurm's GPU ids to devices by slurm.conf and gres.conf."""

    def __init__(self, seconds: float | None) -> None:
        self._cache = None if seconds is None else slurm_conf.CachedConf(seconds)

    def refresh(self) -> None:
        if self._cache:
            self._cache.expire()

    def configured(self, node: str, config: str) -> ConfiguredGpus | None:
        conf = self._read(node, config)
        return None if conf is None else ConfiguredGpus(conf.count, conf.managed, _driver(conf))

    def devices(self, gpu_ids: str, visible: str, gpus: NodeGpus) -> tuple[list[str], Relation]:
        return _resolve(gpu_ids, visible, self._read(gpus.node, gpus.config), gpus)

    def _read(self, node: str, config: str) -> GpuConf | None:
        read = self._cache.read if self._cache else slurm_conf.find_and_read
        return read(config or os.environ.get("SLURM_CONF", ""), node)


def _driver(conf: GpuConf) -> str | None:
    """Returns whose the GPUs are by gres.conf's files or its AutoDetect. slurm.conf does not say."""
    if conf.devices:
        return "nvidia" if all(os.path.basename(file).startswith("nvidia") for _, file in conf.devices) else ""
    if conf.detect in ("", "off", "full"):
        return None
    return "nvidia" if conf.detect in ("nvml", "nvidia") else ""


def _resolve(ids: str, visible: str, conf: GpuConf | None, node: NodeGpus) -> tuple[list[str], Relation]:
    """Maps `ids` (SLURM_JOB_GPUS) and `visible` (CUDA_VISIBLE_DEVICES) to GPUs. In doubt, all are `may_use`."""
    gpus, labels = list(node.labels), node.labels
    if not ids:
        return _given_none(gpus, conf or GpuConf(), node)
    named = visible.split(",")
    instances = {
        uuid: location for location in gpus for uuid in str(labels[location].get("mig", "")).split(",") if uuid
    }
    if all(uuid in instances for uuid in named):
        return sorted({instances[uuid] for uuid in named}), "shares"
    # A shard's Prolog is told just what a whole GPU's is (gres_shard.c). The server asks accounting which it was.
    sure: Relation = "shares" if conf and conf.shared else "uses"
    wholes = {labels[location].get("uuid"): location for location in gpus}
    if all(uuid in wholes for uuid in named):
        return sorted({wholes[uuid] for uuid in named}), sure
    if any(label.get("mig") for label in labels.values()):  # the list then holds instances, in an order of Slurm's own
        return gpus, "shares" if len(gpus) == 1 else "may_use"

    positions = {int(text) for text in ids.split(",") if text.isdecimal()}
    if not positions or conf is None or (conf.count or len(conf.devices)) > len(gpus):
        return gpus, "may_use"
    if positions == set(range(len(gpus))):
        return gpus, sure
    answers = {
        frozenset(order[position] for position in positions) if max(positions) < len(order) else None
        for order in _possible_orders(conf, labels)
    }
    given = answers.pop() if len(answers) == 1 else None
    return (sorted(given), sure) if given else (gpus, "may_use")


def _given_none(gpus: list[str], conf: GpuConf, node: NodeGpus) -> tuple[list[str], Relation]:
    """Answers for a job with no GPU ids. No GPU with `may_use` means that nothing kept it from the free ones."""
    handed_out = conf.count != 0 and (conf.managed or node.most_given)
    if not (gpus or node.needs_a_driver) or (handed_out and (conf.fenced or not gpus)):
        return [], "uses"
    return [] if handed_out else gpus, "may_use"


def _possible_orders(conf: GpuConf, labels: Labels) -> list[list[str]]:
    """Returns Slurm's list of GPUs for each way in which it may have been made. An empty list stands for unknown.

    With AutoDetect, gres_gpu.c sorts the GPUs by device file, and then by their links, which stand for PCI order.
    gpu_nvml.c reads links and gpu_nvidia.c does not; `full` takes the first that works. Without it, nothing is sorted.
    """
    minors = _minors(conf, labels)
    by_file = sorted(minors, key=minors.__getitem__) if len(minors) == len(labels) else []
    if not conf.devices:
        chosen = _detected(conf, labels, by_file)
        if conf.listed and conf.detect == "nvml":
            return [chosen]
        by_file = [location for location in by_file if location in chosen]
        return [by_file] if conf.listed and conf.detect == "nvidia" else [chosen, by_file]

    by_minor = {minor: location for location, minor in minors.items()}
    numbers = [_number(file) for _, file in conf.devices]
    if not by_minor.keys() >= set(numbers):  # files of a site's own naming
        pci = list(labels) if len(numbers) == len(labels) else []
        return [pci] if conf.detect == "nvml" else [pci, by_file]
    listed = [(kind, by_minor[number]) for (kind, _), number in zip(conf.devices, numbers, strict=True)]
    # gres.c takes the lines type by type, in slurm.conf's order, and no more than slurm.conf counts.
    if len(conf.types) > 1 and {kind for kind, _ in listed} <= set(conf.types):
        listed.sort(key=lambda pair: conf.types.index(pair[0]))
    order = [location for _, location in listed]
    if conf.count and conf.count < len(order):
        order = order[: conf.count] if len({kind for kind, _ in listed}) == 1 else []
    elif conf.count and conf.count > len(order):  # detection fills in the rest
        order = list(labels) if conf.count == len(labels) and conf.detect else []
    pci, by_file = sorted(order), sorted(order, key=lambda location: minors.get(location, -1))
    return {"nvml": [pci], "nvidia": [by_file], "full": [pci, by_file]}.get(conf.detect, [order])


def _detected(conf: GpuConf, labels: Labels, by_file: list[str]) -> list[str]:
    """Returns the GPUs that AutoDetect gives Slurm, in PCI order.

    If slurm.conf counts fewer, they are its type's first.
    """
    if not conf.count or conf.count == len(labels):
        return list(labels)
    if len(conf.types) > 1:
        return []
    models = {location: str(labels[location].get("model", "")).lower().replace(" ", "_") for location in by_file}
    return sorted([location for location in by_file if "".join(conf.types) in models[location]][: conf.count])


def _minors(conf: GpuConf, labels: Labels) -> dict[str, int]:
    """Returns each GPU's minor number, where it is known or is the only one left."""
    minors = {location: minor for location, attrs in labels.items() if isinstance(minor := attrs.get("minor"), int)}
    unnamed = labels.keys() - minors.keys()
    spare = {_number(file) for _, file in conf.devices} or set(range(len(labels)))
    spare -= set(minors.values())
    if len(unnamed) == len(spare) == 1:  # a GPU that was lost before it could be asked
        minors[unnamed.pop()] = spare.pop()
    return minors


def _number(file: str) -> int:
    return int(digits[0]) if (digits := re.search("[0-9]{1,9}$", file)) else -1
