"""What a diagnosis could not see."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from harbor_slurm.model.case import UNNAMED, Case
from harbor_slurm.model.diagnosis import Unseen, iso
from harbor_slurm.model.readings import READINGS, reading
from harbor_slurm.model.records import Gap, Part
from harbor_slurm.model.signature import Signature


def unseen(case: Case, used: set[str], signatures: Sequence[Signature]) -> list[Unseen]:
    """Returns the gaps on the parts in `used`, less the readings that no signature would have looked at."""
    wanted = {name for signature in signatures for name in signature.inputs}
    merged: dict[tuple[str, str, str], tuple[float, float]] = {}
    for gap in (*case.gaps, *_counter_gaps(case, used, wanted)):
        if gap.blinds or (gap.part in used and (gap.name in wanted or gap.name not in READINGS)):
            since, until = merged.get((gap.part, gap.name, gap.reason), (gap.since, gap.until))
            merged[gap.part, gap.name, gap.reason] = min(since, gap.since), max(until, gap.until)
    parts = {part.id: part for part in case.parts}
    gaps = []
    for (part_id, name, reason), (since, until) in merged.items():
        part = parts.get(part_id) or Part(part_id, "")
        node = None if part.node == UNNAMED else part.node
        start, end = (iso(since), iso(until)) if until else (None, None)
        gaps.append(Unseen(part_id, node, part.device, name, start, end, reason))
    return gaps


def _counter_gaps(case: Case, used: set[str], wanted: set[str]) -> Iterator[Gap]:
    """Yields a gap wherever a counter was reset or is saturated, since it can hide errors there."""
    counters = {name for name in wanted if reading(name).kind == "counter"}
    falls: dict[int, list[tuple[float, float]]] = {}  # by list of points, which several series can have in common
    for series in case.series:
        if series.name in counters and series.part in used:
            if (key := id(series.points)) not in falls:
                falls[key] = [
                    (before[0], after[0]) for before, after in pairwise(series.points) if after[1] < before[1]
                ]
            for since, until in falls[key]:
                yield Gap(series.part, series.name, since, until, "the counter was reset")
            if series.points and (last := series.points[-1])[1] == reading(series.name).ceiling:
                yield Gap(series.part, series.name, last[0], last[0], "the counter is stuck at its maximum")
