"""Turns log lines into events, by the patterns under signatures/patterns/."""

import re2
from msgspec import Struct

from harbor_slurm import resources, yamlfile
from harbor_slurm.evidence import places
from harbor_slurm.evidence.records import Event, Scalar

MAX_QUOTE = 400


class Pattern(Struct, forbid_unknown_fields=True):
    event: str
    pattern: str
    numbers: list[str] = []


class Patterns:
    def __init__(self, name: str) -> None:
        patterns = yamlfile.load(resources.folder("signatures") / "patterns" / f"{name}.yaml", list[Pattern])
        self._compiled = [(re2.compile(pattern.pattern), pattern) for pattern in patterns]

    def event(self, text: str, time: float) -> Event | None:
        for regex, pattern in self._compiled:
            if found := regex.match(text):
                groups = {key: value for key, value in found.groupdict().items() if value is not None}
                place = places.pci_from_text(groups.pop("pci")) if "pci" in groups else places.NODE
                fields: dict[str, Scalar] = {
                    key: int(value) if key in pattern.numbers else value for key, value in groups.items()
                }
                return Event(place, pattern.event, time, fields, quote=" ".join(text.split())[:MAX_QUOTE])
        return None
