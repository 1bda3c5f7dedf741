"""What a tool's output says of one device at one moment."""

import re
from dataclasses import dataclass, field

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


def number(text: str | None) -> float | None:
    """The number that a value starts with. `N/A`, `Unknown Error` and the like are no number, and never zero."""
    match = re.match(r"\s*(-?\d{1,15}(?:\.\d{1,15})?(?:[eE][+-]?\d\d?)?)(?![\d.]|x[0-9a-fA-F])", text or "")
    value = float(match[1]) if match else None
    return int(value) if value is not None and value.is_integer() else value
