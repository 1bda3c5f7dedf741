"""Readings that are worked out from others: rates, and how a device differs from its neighbours."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from harbor_slurm.analysis.corroboration import borne_out
from harbor_slurm.analysis.gpu_activity import columns as columns_of_the_job
from harbor_slurm.analysis.rate_baseline import Columns, last_at_full_speed, usual
from harbor_slurm.analysis.stragglers import clock_settings, shares
from harbor_slurm.model.case import Case, Expected
from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Point, Series

Tracks = dict[tuple[str, str, str], Columns]  # by part, source and boot
LIKE_LOAD, LOADED = 0.15, 50  # power within this fraction; utilization in percent
STALE = 65  # seconds for which a GPU's last reading holds
_FEEDS = ("storage.reads", "cpu.used_ms", "host.cpu_stalled_ms")
_OWN_LOAD = (("storage.read_size", 2, 64), ("storage.read_rate", 3, 1000))  # reading, times its usual, at least
BURST_TIMES, BURST_RATE = 3, 50  # writes at this many times their usual rate, and at least this in MB/s
_RATES = [(name, reading.rate) for name, reading in READINGS.items() if reading.rate]
_COUNTED = frozenset(rate.of for _, rate in _RATES)


def with_derived(case: Case) -> Case:
    """Returns the case with its derived readings, their expected values, and the job's lines that a GPU bears out."""
    tracks, past = _tracks(case.series), _tracks(case.trends)
    history: dict[str, list[Columns]] = defaultdict(list)
    for (part, _, _), columns in past.items():
        history[part].append(columns)
    fast_until = last_at_full_speed(case)
    derived, expected = list(_hotter_than_neighbours(case, tracks)), []
    worked_out: dict[object, list[Point]] = {}  # counters that stood still share their points, and so their rates
    for (part, source, boot), columns in tracks.items():
        for name, rate in _RATES if not _COUNTED.isdisjoint(columns) else ():
            if rate.of not in columns:
                continue
            key = name, *(id(columns.get(column or "")) for column in (rate.of, rate.per, rate.per_gauge))
            if key not in worked_out:
                worked_out[key] = [(end, value) for _, end, value in intervals(rate, columns)]
            if points := worked_out[key]:
                derived.append(Series(part, name, source, boot, points))
                if READINGS[name].usual == "past":
                    level = usual(rate, columns, history[part], fast_until, name == "storage.read_latency")
                    expected += [Expected(part, name, level, "past")] if level else []
    derived += (beside := _utilization_beside(case, tracks))
    if case.speed and case.speed.slow:
        derived += [*shares(case), *clock_settings(case)]
        if busy := case.speed.usual_busy:
            expected += [Expected(series.part, series.name, round(100 * busy, 1), "past") for series in beside]
    derived += _own_load(case, derived, expected)
    expected += _usual_among_peers(case, derived)
    return replace(
        case, series=case.series + derived, events=case.events + borne_out(case), expected=case.expected + expected
    )


def _tracks(every: list[Series]) -> Tracks:
    tracks: Tracks = defaultdict(dict)
    for series in every:
        tracks[series.part, series.source, series.boot][series.name] = series.points
    return tracks


def _own_load(case: Case, derived: list[Series], expected: list[Expected]) -> list[Series]:
    """Returns, beside each read latency, whether the job's own load accounts for it.

    Larger or far more numerous reads do. So does a checkpoint, whichever node writes it, since reads queue behind it
    at the server.
    """
    levels = {(level.part, level.name): level.value for level in expected}
    columns = {(series.part, series.source, series.boot, series.name): series.points for series in derived}
    mounts = {part.id: part.device for part in case.parts if part.kind == "mount" and part.node not in case.peer_nodes}

    def served(mount: str) -> str:
        return mounts.get(mount) or mount

    bursts: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for series in derived:
        if series.name == "storage.write_rate":
            least = max(BURST_TIMES * median(value for _, value in series.points), BURST_RATE)
            steps = pairwise([(series.points[0][0] - STALE, 0), *series.points])
            bursts[served(series.part)] += [(start, end) for (start, _), (end, rate) in steps if rate > least]

    def is_high(latency: Series, time: float, name: str, times: float, least: float) -> bool:
        points = columns.get((latency.part, latency.source, latency.boot, name), [])
        level = points[min(bisect(points, (time,)), len(points) - 1)][1] if points else 0
        return level > max(times * levels.get((latency.part, name), float("inf")), least)

    def is_own(latency: Series, time: float) -> bool:
        saving = any(start < time <= end for start, end in bursts[served(latency.part)])
        return saving or any(is_high(latency, time, *rule) for rule in _OWN_LOAD)

    return [
        replace(
            series, name="storage.own_load", points=[(time, int(is_own(series, time))) for time, _ in series.points]
        )
        for series in derived
        if series.name == "storage.read_latency"
    ]


def _usual_among_peers(case: Case, derived: list[Series]) -> Iterator[Expected]:
    """Yields the median of like parts' peaks, so that a phase which all of them go through sets none apart."""
    parts = {part.id: part for part in case.parts}
    peaks: dict[tuple[object, ...], dict[str, float]] = defaultdict(dict)
    for series in derived:
        if READINGS[series.name].usual == "peers" and (part := parts.get(series.part)):
            values = sorted(value for _, value in series.points)
            peaks[series.name, part.kind, part.attrs.get("model")][part.id] = values[len(values) * 9 // 10]
    for (name, _, _), by_part in peaks.items():
        if len(by_part) > 1:
            middle = sorted(by_part.values())[(len(by_part) - 1) // 2]
            yield from (Expected(peer, str(name), middle, "peers", len(by_part) - 1) for peer in by_part)


def _hotter_than_neighbours(case: Case, tracks: Tracks) -> Iterator[Series]:
    """Yields how much hotter each GPU runs than its equally loaded neighbours.

    It is compared with the warmer of them, since the slots at the back of a chassis all run warm.
    """
    nodes = {part.id: part.node for part in case.parts}
    moments: dict[tuple[object, ...], list[tuple[str, float, float]]] = defaultdict(list)
    for (part, source, boot), columns in tracks.items():
        power, load = dict(columns.get("gpu.power", ())), dict(columns.get("gpu.utilization", ()))
        for time, temperature in columns.get("gpu.temperature", ()):
            if load.get(time, 0) > LOADED and power.get(time):
                moments[nodes.get(part), source, boot, time].append((part, temperature, power[time]))
    excess: dict[tuple[str, str, str], list[Point]] = defaultdict(list)
    for (_, source, boot, time), gpus in moments.items():  # type: ignore[assignment]
        for part, temperature, watts in gpus:
            # One that draws more and stays cooler counts too: heat may already be holding this one back.
            others = sorted(heat for other, heat, w in gpus if other != part and w >= watts * (1 - LIKE_LOAD))
            if len(others) >= 2:
                excess[part, source, boot].append((time, temperature - others[len(others) * 3 // 4]))
    for (part, source, boot), points in excess.items():
        yield Series(part, "gpu.temperature_excess", source, boot, sorted(points))


def _utilization_beside(case: Case, tracks: Tracks) -> list[Series]:
    """Returns the GPUs' utilization at each reading of something that can starve them.

    Loading data before the GPUs have first worked starves nothing, so that time is left out.
    """
    nodes = {part.id: part.node for part in case.parts}
    loads: dict[str | None, list[Point]] = defaultdict(list)
    every = columns_of_the_job(case, "gpu.utilization")
    worked = {part for part, points in every.items() if any(value for _, value in points)}
    working_nodes = {nodes[part] for part in worked}
    for part, points in every.items() if worked or (case.speed and case.speed.slow) else ():
        if part in worked or nodes[part] not in working_nodes:  # one that is left unused beside others is not waiting
            loads[nodes[part]] += points
    for points in loads.values():
        points.sort()
    derived = []
    for (part, source, boot), columns in tracks.items():
        clock = next((columns[name] for name in _FEEDS if name in columns), None)
        if clock and (load := loads.get(nodes.get(part))):
            began, beside = next((time for time, value in load if value), 0), []
            offset = case.clock_offsets.get(nodes[part] or "", 0)
            for (start, _), (end, _) in pairwise(clock):
                last = bisect(load, (end - offset, 101))
                during = (
                    load[bisect(load, (start - offset, 101)) : last]
                    or load[bisect(load, (end - offset - STALE, 101)) : last]
                )
                if during and (start + end) / 2 - offset >= began:
                    beside.append((end, round(sum(value for _, value in during) / len(during))))
            derived += [Series(part, "job.gpu_utilization", source, boot, [*beside])] if beside else []
    return derived
