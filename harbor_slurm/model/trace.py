"""One reading over time: on the parts that a finding names, and on their peers."""

from msgspec import Struct

from harbor_slurm.model.records import Point


class Trace(Struct):
    """What a chart of a finding draws."""

    name: str  # a reading
    culprits: list[list[Point]]
    who: str  # the culprits, in words
    peers: list[list[Point]]
    kind: str  # of the parts
    expected: float | None = None
