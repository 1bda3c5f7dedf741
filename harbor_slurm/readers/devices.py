"""What a tool's output says of one device at one moment, and the readers of such output."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from harbor_slurm import readers
from harbor_slurm.evidence.records import Scalar


@dataclass
class Device:
    place: str
    kind: str
    source: str
    attrs: dict[str, Scalar] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    likeness: str = ""  # devices with the same one are peers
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
    for module in pkgutil.iter_modules(readers.__path__):
        import_module(f"{readers.__name__}.{module.name}")
    return sorted(_signs.items(), key=lambda pair: pair[0].__module__)
