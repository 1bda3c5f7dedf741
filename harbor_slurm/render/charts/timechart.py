"""Charts that share one time axis, as geometry for a template. Both x and y run from 0 to 100."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from harbor_slurm.model.diagnosis import Curve, Diagnosis, Finding, epoch
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Point
from harbor_slurm.model.speed import Speed
from harbor_slurm.model.trace import Trace
from harbor_slurm.render.text import count, figure

COLUMNS = 200
LEAST_GAP = 1800  # seconds without a reading, for a line to break
MOST_TICKS = 6
_TICK_STEPS = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_NOUNS = {"gpu": "GPU", "nic": "NIC", "switch-port": "switch port", "mount": "mount", "node": "node", "drive": "drive"}


class Marker(NamedTuple):
    """A vertical line through every plot, at the time when the trouble began."""

    at: float
    words: str


@dataclass
class Plot:
    """One reading, or the job's speed: the blamed parts as lines, and their peers as a band."""

    title: str
    levels: list[tuple[float, str]]
    lines: list[str] = field(default_factory=list)  # SVG paths, as are `band` and `middle`
    band: str = ""
    middle: str = ""
    unread: str = ""  # a path across the times when nothing was read
    expected: float | None = None
    legend: list[tuple[str, str]] = field(default_factory=list)  # each entry's CSS class and text


@dataclass
class Chart:
    """Plots stacked on one time axis."""

    plots: list[Plot]
    ticks: list[tuple[float, str]]
    since: float
    until: float
    marker: Marker | None
    marker_x: float


def of_diagnosis(diagnosis: Diagnosis, traces: Sequence[Trace], measured: Speed | None) -> Chart | None:
    """Charts a job's speed and `traces`, or returns None if there is nothing to draw.

    A slow job's diagnosis has curves of its own, which are used once the readings are past their retention."""
    curves = [curve for curve in diagnosis.curves if curve.dated]
    speed = next((curve for curve in curves if curve.name == "speed"), None)
    if not speed and measured and measured.dated and len(measured.curve) > 1:
        speed = Curve("speed", measured.unit, measured.curve, True)
    kept = [
        Trace(curve.name, [curve.points], "the part", [], "", curve.expected)
        for curve in curves
        if curve.name != "speed"
    ]
    marker = onset([diagnosis.cause] if diagnosis.cause else [])
    if not marker and diagnosis.hang:
        marker = Marker(epoch(diagnosis.hang.since), "progress stopped")
    if not marker and diagnosis.slowdown and diagnosis.slowdown.since:
        marker = Marker(epoch(diagnosis.slowdown.since), "slowed")
    return draw(traces or kept, marker or onset(diagnosis.suspects[:1], proven=False), speed)


def onset(findings: Sequence[Finding], proven: bool = True) -> Marker | None:
    """Returns a marker at the first of the findings that has a time."""
    return next(
        (Marker(epoch(finding.at), "fault seen" if proven else "suspect seen") for finding in findings if finding.at),
        None,
    )


def draw(traces: Sequence[Trace], marker: Marker | None, speed: Curve | None = None) -> Chart | None:
    """Lays out a plot for the speed and for each trace, or returns None if there is nothing to draw."""
    lines = [points for trace in traces for points in (*trace.culprits, *trace.peers)] + (
        [speed.points] if speed else []
    )
    if not lines:
        return None
    since, until = min(points[0][0] for points in lines), max(points[-1][0] for points in lines)
    if marker and 0 < marker.at - until < 2 * (until - since):  # a node that died is given up after its last reading
        until = marker.at
    axis = _Axis(since, max(until, since + 1))
    plots = [*([_speed(speed, axis)] if speed else []), *(_reading(trace, axis) for trace in traces)]
    return Chart(plots, list(axis.ticks()), since, until, marker, min(max(axis.x(marker.at), 0), 100) if marker else 0)


@dataclass
class _Axis:
    since: float
    until: float

    def x(self, time: float) -> float:
        return round(100 * (time - self.since) / (self.until - self.since), 2)

    def ticks(self) -> Iterator[tuple[float, str]]:
        least = (self.until - self.since) / MOST_TICKS
        step = next((step for step in _TICK_STEPS if step >= least), math.ceil(least / 86_400) * 86_400)
        for time in range(math.ceil(self.since / step) * step, int(self.until) + 1, step):
            shape = "%H:%M:%S" if step < 60 else "%H:%M" if time % 86_400 else "%-d %b"
            yield self.x(time), datetime.fromtimestamp(time, timezone.utc).strftime(shape)


class _Scale:
    """A vertical scale. It starts from zero, so that a small change looks small."""

    def __init__(self, values: Sequence[float], lanes: bool = False) -> None:
        top, bottom = max(0, *values), min(0, *values)
        size = max(top, -bottom) or 1
        power = 10 ** math.floor(math.log10(size))
        fine = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if size > 10 else (1, 2, 4, 6, 8, 10)
        end = size if lanes else next(power * step for step in fine if power * step >= size * (1 - 1e-9))
        self.bottom, self.top = -end if bottom else 0, end if top or not bottom else 0

    def y(self, value: float) -> float:
        return round(100 - 100 * (value - self.bottom) / (self.top - self.bottom), 1)

    def levels(self, show: Callable[[float], str], whole: bool) -> list[tuple[float, str]]:
        values = (self.bottom, (self.bottom + self.top) / 2, self.top)
        return [(self.y(value), show(value)) for value in values if not whole or value == int(value)]


def _short(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if letter == 'k' else size):g}{letter}"
    return figure(value)


def _speed(curve: Curve, axis: _Axis) -> Plot:
    scale = _Scale([curve.expected or 0, *(value for _, value in curve.points)])
    plot = Plot(f"Throughput, {curve.unit}", scale.levels(_short, False))
    plot.middle = _line(curve.points, axis, scale, "gauge")
    plot.legend = [("middle", f"this job: {_span([curve.points], figure)}")]
    if curve.expected:
        plot.expected = scale.y(curve.expected)
        plot.legend.append(("expected", f"baseline: {figure(curve.expected)}"))
    return plot


def _reading(trace: Trace, axis: _Axis) -> Plot:
    kind = reading(trace.name)
    values = [value for points in (*trace.culprits, *trace.peers) for _, value in points]
    scale, in_words = _Scale([trace.expected or 0, *values], kind.unit == "lanes"), kind.unit in ("flag", "lanes")
    title = f"{kind.label}, {kind.unit}" if kind.unit and not in_words else kind.label
    plot = Plot(title, scale.levels(kind.show if in_words else _short, kind.kind != "gauge" or in_words))
    shape = "rate" if kind.rate else "gauge" if kind.kind == "gauge" and not in_words else "state"
    plot.lines = [_line(points, axis, scale, shape) for points in trace.culprits]
    if trace.culprits:
        plot.legend.append(("culprit", f"{trace.who}: {_span(trace.culprits, kind.show)}"))
    if trace.peers:
        plot.band, plot.middle = _band(trace.peers, axis, scale, shape)
        who = count(len(trace.peers), "peer" if trace.culprits else _NOUNS.get(trace.kind, "part"))
        plot.legend.append(("peers", f"{who}: {_span(trace.peers, kind.show)}"))
    if trace.expected is not None:
        plot.expected = scale.y(trace.expected)
        plot.legend.append(("expected", f"expected: {kind.show(trace.expected)}"))
    for points in trace.culprits or trace.peers[:1]:
        for before, after in pairwise(_stretches(points)):
            plot.unread += "M" + "L".join(f"{axis.x(time)} {scale.y(value)}" for time, value in (before[-1], after[0]))
    plot.legend += [("unread", "not read")] * bool(plot.unread)
    return plot


def _span(lines: Sequence[Sequence[Point]], show: Callable[[float], str]) -> str:
    values = [value for points in lines for _, value in points]
    return " to ".join(dict.fromkeys(map(show, (min(values), max(values)))))


def _stretches(points: list[Point]) -> list[list[Point]]:
    """Splits the points wherever nothing was read for long, since the value there is unknown."""
    steps = [b[0] - a[0] for a, b in pairwise(points)]
    longest = max(LEAST_GAP, 10 * median(steps or [0]))
    cuts = [0, *(i for i, step in enumerate(steps, 1) if step > longest), len(points)]
    return [points[a:b] for a, b in pairwise(cuts)]


def _line(points: list[Point], axis: _Axis, scale: _Scale, shape: str) -> str:
    """Returns an SVG path, thinned so that it keeps every extreme.

    A state holds until its next reading, and a rate describes the time before its reading."""
    path = []
    for stretch in _stretches(points):
        kept = []
        for _, group in groupby(stretch, lambda point: int(axis.x(point[0]) * COLUMNS / 100)):
            column = list(group)
            by_value = sorted(column, key=lambda point: point[1])
            kept += sorted({column[0], by_value[0], by_value[-1], column[-1]})
        move = {"state": "H{x}V{y}", "rate": "V{y}H{x}", "gauge": "L{x} {y}"}[shape]
        path.append(f"M{axis.x(kept[0][0])} {scale.y(kept[0][1])}h0")
        path += [move.format(x=axis.x(time), y=scale.y(value)) for time, value in kept[1:]]
    return "".join(path)


def _band(lines: list[list[Point]], axis: _Axis, scale: _Scale, shape: str) -> tuple[str, str]:
    """Returns two SVG paths: the band between the least and greatest values, and the median."""
    width = (axis.until - axis.since) / COLUMNS
    columns: list[list[float]] = [[] for _ in range(COLUMNS + 1)]
    for stretch in (stretch for points in lines for stretch in _stretches(points)):
        first, last = (round((stretch[end][0] - axis.since) / width) for end in (0, -1))
        for column in range(first, last + 1):
            columns[column].append(_value_at(stretch, axis.since + column * width, shape))
    band, middle = [], []
    for read, group in groupby(enumerate(columns), lambda pair: bool(pair[1])):
        if read:
            run = [(100 * column / COLUMNS, values) for column, values in group]
            top, bottom, mid = ([f"{x:g} {scale.y(pick(values))}" for x, values in run] for pick in _PICKS)
            band.append(f"M{'L'.join(top + bottom[::-1])}Z")
            middle.append(f"M{'L'.join(mid)}h0")
    return "".join(band), "".join(middle)


_PICKS: tuple[Callable[[list[float]], float], ...] = (max, min, median)


def _value_at(points: list[Point], time: float, shape: str) -> float:
    index = bisect(points, (time, math.inf))
    before, after = points[max(index - 1, 0)], points[min(index, len(points) - 1)]
    if shape != "gauge" or after[0] == before[0]:
        return after[1] if shape == "rate" else before[1]
    return before[1] + (after[1] - before[1]) * (time - before[0]) / (after[0] - before[0])
