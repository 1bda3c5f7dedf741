"""What a tool's output says of one device at one moment, and how a parser of such output declares itself."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from harbor_slurm.model.records import Scalar


@dataclass
class Device:
    """One part's labels and readings, from a tool's output."""

    location: str
    kind: str
    source: str
    attrs: dict[str, Scalar] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    peer_group: str = ""  # devices with the same one are peers
    host: str | None = None  # where one output tells of many


Parse = Callable[[str], list[Device]]


class ToolParser(NamedTuple):
    """A function that parses one tool's output, and the RE2 pattern by which such output is recognised."""

    parse: Parse
    sign: str


DECLARED: dict[str, list[ToolParser]] = defaultdict(list)  # by module


def known_by(sign: str) -> Callable[[Parse], Parse]:
    """Declares a parser. `harbor explain` hands it every file in whose start this RE2 pattern is found."""

    def declare(parse: Parse) -> Parse:
        DECLARED[parse.__module__].append(ToolParser(parse, sign))
        return parse

    return declare
