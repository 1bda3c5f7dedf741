"""Summarises a bundle in a few hundred bytes.

That is enough to tell whether anything happened, and whether a node reads like its peers. The summary knows readings
only by their kind, and knows no signature. Its keys are checksums, which are only compared.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from harbor_slurm.model.bundle import Bundle, Row, Table
from harbor_slurm.model.readings import READINGS, Rate, Reading

BURST, BURST_FRACTION = 25, 0.1  # errors of one kind on a node; or this fraction of all that kind has had
_encode = msgspec.msgpack.encode


class BundleSummary(Struct, array_like=True):
    """The summary of one bundle. It is stored by position, so a new field goes last and needs a default."""

    inventory: int  # a checksum of its boot and its parts
    gaps: int  # a checksum of the names of its gaps
    busy_gpus: int  # how many GPUs had load
    peaks: int  # a checksum of the highest values of the states that fall at rest
    signs: list[str]  # what happened within kind
    states: dict[int, int]  # by group of like tables: a checksum of the states as last read
    errors: dict[int, dict[int, float]]  # by group and counter: the totals that are not zero
    levels: dict[int, float]  # of gauges and rates: the least and the greatest among its parts
    alarms: dict[int, int] = {}  # by group: the sum of the counters of which one rise is too many
    idle: list[int] = []  # the GPUs that had no load

    def changed_since(self, before: "BundleSummary | None") -> bool:
        """Whether the node has changed, in a way that may matter, since its previous bundle."""
        if self.signs or before is None or (self.inventory, self.gaps) != (before.inventory, before.gaps):
            return True
        if _differ(self.states, before.states) or self.alarmed_since(before):
            return True
        return any(_is_a_burst(total - rise, total) for _, rise, total in self.rises_since(before))

    def alarmed_since(self, before: "BundleSummary") -> bool:
        """Whether a counter has moved of which one rise is too many."""
        return _differ(self.alarms, before.alarms)

    def rises_since(self, before: "BundleSummary") -> list[tuple[int, float, float]]:
        """Returns the key, the change and the total of each error counter that has moved."""
        return [
            (name, total - earlier.get(name, 0), total)
            for group in self.states.keys() & before.states.keys()
            for now, earlier in [(self.errors.get(group, {}), before.errors.get(group, {}))]
            for name in now.keys() | earlier.keys()
            if (total := now.get(name, 0)) != earlier.get(name, 0)
        ]


def _differ(now: dict[int, int], before: dict[int, int]) -> bool:
    return any(value != before.get(group, value) for group, value in now.items())


def _is_a_burst(before: float, after: float) -> bool:
    """Whether errors rose by more than the few that many links and memories count all the time. A reset counts too."""
    return after < before or after - before >= min(BURST, BURST_FRACTION * after)


class _Layout:
    """Where each sort of reading stands in the rows of like tables."""

    def __init__(self, source: str, names: tuple[str, ...]) -> None:
        self.names, self.key = names, crc32(_encode((source, names)))
        self.keys = [crc32(name.encode()) for name in names]

        def where(wanted: Callable[[Reading], object]) -> list[int]:
            return [i for i, name in enumerate(names) if name in READINGS and wanted(READINGS[name])]

        self.states = where(
            lambda kind: kind.kind == "state" and (kind.rated or kind.alarm or kind.unit == "flag") and not kind.rests
        )
        self.states_of: Callable[[Sequence[Any]], object] = itemgetter(*self.states) if self.states else lambda _: 0
        self.resting, self.gauges = where(lambda kind: kind.rests), where(lambda kind: kind.kind == "gauge")
        self.errors = where(lambda kind: kind.kind == "counter" and not kind.busy)
        self.alarms = where(lambda kind: kind.kind == "counter" and kind.alarm)
        self.flags = where(lambda kind: kind.unit == "flag" and not kind.rated and (kind.alarm or kind.kind == "gauge"))
        self.load = names.index("gpu.utilization") if "gpu.utilization" in names else None
        self.rates = [
            (crc32(name.encode()), rate, names.index(rate.of), names.index(rate.per) if rate.per else None)
            for name, kind in READINGS.items()
            if (rate := kind.rate) and rate.of in names and rate.per in (None, *names)
        ]


_layout = lru_cache(512)(_Layout)


def key_of_gpu(location: str) -> int:
    """Returns the key under which `idle` lists the GPU at this location."""
    return crc32(location.encode())


def summarise_bundle(bundle: Bundle) -> BundleSummary:
    groups: dict[_Layout, list[Table]] = defaultdict(list)
    for table in bundle.tables:
        if table.rows:
            groups[_layout(table.source, tuple(table.names))].append(table)
    builder = _Builder()
    for layout, tables in groups.items():
        builder.add(layout, tables)
    builder.signs.update(f"{event.name} {event.fields.get('code', '')}"[:80] for event in bundle.events)
    levels = {}
    for key, values in builder.levels.items():
        levels[key] = max(values)
        if key in builder.gauges:
            levels[key ^ 1] = min(values)
    return BundleSummary(
        crc32(_encode((bundle.boot, [part for part in bundle.parts if part.kind != "allocation"]))),
        crc32(_encode(sorted({gap.name for gap in bundle.gaps if not gap.unsupported}))),
        builder.busy_gpus,
        crc32(_encode(builder.peaks)),
        sorted(builder.signs),
        builder.states,
        builder.errors,
        levels,
        builder.alarms,
        sorted(builder.idle - builder.loaded),
    )


class _Builder:
    """Adds up a bundle's tables, one group of like tables at a time."""

    def __init__(self) -> None:
        self.signs: set[str] = set()
        self.states: dict[int, int] = {}
        self.alarms: dict[int, int] = {}
        self.errors: dict[int, dict[int, float]] = {}
        self.levels: dict[int, list[float]] = defaultdict(list)
        self.gauges: set[int] = set()
        self.peaks: list[float] = []
        self.busy_gpus = 0
        self.idle, self.loaded = set[int](), set[int]()

    def add(self, layout: _Layout, tables: list[Table]) -> None:
        group, states, totals, rises = layout.key ^ len(tables), 0, Counter[int](), Counter[int]()
        for table in tables:
            rows = table.rows
            first: list[Any] = rows[0][1]
            last: list[Any] = rows[-1][1]
            if None in first or None in last:
                first, last = _earliest(rows), _earliest(rows[::-1])
            states += crc32(_encode(now := layout.states_of(last)))  # a sum, since nodes list their parts in any order
            for _, values in rows[:-1] if layout.states else ():
                if layout.states_of(values) != now:
                    changed = (i for i in layout.states if values[i] not in (None, last[i]))
                    self.signs.update(f"{layout.names[i]} changed" for i in changed)
            if first != last:
                self.signs.update(f"{layout.names[i]} changed" for i in layout.alarms if first[i] != last[i])
                self._add_rates(layout, table.rows, first, last)
            for i in layout.errors:
                if last[i]:
                    totals[i] += last[i]
                    rises[i] += last[i] - first[i]
            for i in layout.flags:
                for _, values in rows:
                    if values[i]:
                        self.signs.add(f"{layout.names[i]} raised")
            if layout.gauges or layout.resting:
                busy_gpus = self.busy_gpus
                self._add_levels(layout, rows)
                if layout.load is not None:
                    (self.idle if self.busy_gpus == busy_gpus else self.loaded).add(key_of_gpu(table.part))
        self.signs.update(
            f"{layout.names[i]} rose" for i, by in rises.items() if by and _is_a_burst(totals[i] - by, totals[i])
        )
        self.states[group] = states % 2**32
        if layout.alarms:
            self.alarms[group] = sum(int(totals[i]) for i in layout.alarms) % 2**32
        if totals:
            self.errors[group] = {layout.keys[i]: float(total) for i, total in totals.items()}

    def _add_levels(self, layout: _Layout, rows: list[Row]) -> None:
        for i in layout.gauges:
            if column := [value for _, values in rows if (value := values[i]) is not None]:
                self.gauges.add(layout.keys[i])
                self.levels[layout.keys[i]].append(sum(column) / len(column))
                self.busy_gpus += i == layout.load and any(column)
        for i in layout.resting:
            self.peaks.append(peak := max([values[i] or 0 for _, values in rows]))
            self.gauges.add(key := layout.keys[i] ^ layout.key)
            self.levels[key].append(peak)

    def _add_rates(self, layout: _Layout, rows: list[Row], first: list[Any], last: list[Any]) -> None:
        for key, rate, of, per in layout.rates:
            if first[of] is not None and last[of] > first[of]:
                over = rows[-1][0] - rows[0][0] if per is None else (last[per] or 0) - (first[per] or 0)
                self.levels[key].append(_rate(rate, last[of] - first[of], over))


def _rate(rate: Rate, rise: float, over: float) -> float:
    return rise / max(over, rate.least) * rate.scale


def _earliest(rows: list[Row]) -> list[Any]:
    """Returns each reading's first value. A row holds only what was read at its moment."""
    earliest = rows[0][1]
    for _, values in rows[1:] if None in earliest else ():
        earliest = [value if known is None else known for known, value in zip(earliest, values, strict=True)]
        if None not in earliest:
            break
    return earliest
