"""What a tool's output says of one device at one moment, and the readers of such output."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from harbor_slurm.model.records import Scalar
from harbor_slurm.parsers import tools


@dataclass
class Device:
    location: str
    kind: str
    source: str
    attrs: dict[str, Scalar] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    peer_group: str = ""  # devices with the same one are peers
    host: str | None = None  # where one output tells of many


Reader = Callable[[str], list[Device]]
_signs: dict[Reader, str] = {}


def known_by(sign: str) -> Callable[[Reader], Reader]:
    """Has `harbor explain` hand a reader every file in whose start this RE2 pattern is found."""

    def register(reader: Reader) -> Reader:
        _signs[reader] = sign
        return reader

    return register


@cache
def every_reader() -> list[tuple[Reader, str]]:
    """With its sign."""
    for module in pkgutil.iter_modules(tools.__path__):
        import_module(f"{tools.__name__}.{module.name}")
    for name in ("dcgm", "nvidia_smi"):
        import_module(f"harbor_slurm.gpus.nvidia.{name}")
    return sorted(_signs.items(), key=lambda pair: pair[0].__module__.rpartition(".")[2])
