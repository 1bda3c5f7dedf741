"""What a collector is asked for, and what it returns.

The one-shot hook imports this before it answers, so it imports nothing at run time.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

COUNTERS = 1  # what a GPU reset would wipe
LEVELS = 2  # cheap readings that move
DETAILS = 4  # identity, limits and whatever is costly
FULL = COUNTERS | LEVELS | DETAILS


class ReadRequest:
    """What to read. Most collectors need none of it."""

    def __init__(
        self,
        depth: int = FULL,
        gpus: list[str] | None = None,
        keep: list[str] | None = None,
        enumeration: list[str | int] | None = None,
        memo: dict[str, Any] | None = None,
        jobs: list[str] | None = None,
    ) -> None:
        self.depth = depth
        self.gpus = gpus  # the locations to read; None is all that can be found
        self.keep = keep or []  # the GPUs that may stay open afterwards
        self.enumeration = enumeration  # the last one, which tells at which index to look for a GPU
        self.memo = memo or {}  # what the source noted last time
        self.jobs = jobs  # those running here, if that is known


class Sample:
    """One reading of one source. It holds only built-in types, as it passes between processes by `marshal`."""

    def __init__(self, source: str, time: float) -> None:
        self.source = source
        self.time = time
        self.values: dict[str, dict[str, float]] = {}  # by location, then by the reading's name
        self.parts: dict[str, tuple[str, dict[str, str | int | float]]] = {}  # location: kind, labels
        self.links: list[tuple[str, str, str]] = []  # location, relation, location
        self.gaps: list[tuple[str, str, str, bool]] = []  # location, name, reason, unsupported
        # Every GPU that the source knows, in its order: a location, or the driver's error code in its place.
        self.enumeration: list[str | int] | None = None
        self.asked: list[str] | None = None  # the request's `gpus`
        self.error = ""  # why a GPU driver's library would not start, in the words of gpus/base.py
        self.whole = False  # `parts` holds every part that the source has
        self.absent: str | None = None  # why there is nothing to read here
        self.memo: dict[str, Any] = {}  # comes back with the next request, even after a restart
        self.processes: dict[str, list[int]] = {}  # by GPU
        # location, name, time, the time of its end, fields, quote, the source's own number for it
        self.events: list[tuple[str, str, float, float | None, dict[str, str | int | float], str, int]] = []
        self.counter_seconds = 0.0  # what reading the counters cost

    def gap(self, location: str, name: str, reason: str, unsupported: bool = False) -> None:
        """Says that a value could not be read. `unsupported` means that this hardware never offers it."""
        self.gaps.append((location, name, reason, unsupported))

    def made_storable(self) -> Sample:
        """Drops counters of all ones, which are blanks, and repairs names that are not UTF-8."""
        for values in self.values.values():
            for name in [name for name, value in values.items() if not -(2**63) <= value < 2**63]:
                del values[name]
        if "\\ud" in repr([list(self.values), self.parts, self.gaps, self.memo]):  # how Python keeps such bytes
            vars(self).update(_as_text(vars(self)))
        return self


def _as_text(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_as_text(key): _as_text(inner) for key, inner in value.items()}
    return type(value)(map(_as_text, value)) if isinstance(value, list | tuple) else value
