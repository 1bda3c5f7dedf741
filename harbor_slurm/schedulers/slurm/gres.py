"""TRANSITIONAL."""

from typing import Any

from harbor_slurm.schedulers.runtime import NodeGpus, Relation
from harbor_slurm.schedulers.slurm.runtime.gres import _resolve


def resolve(ids: str, visible: str, conf: Any, inventory: Any) -> tuple[list[str], Relation]:
    return _resolve(ids, visible, conf, NodeGpus("", {key: inventory.devices[key].attrs for key in inventory.gpus()}))
