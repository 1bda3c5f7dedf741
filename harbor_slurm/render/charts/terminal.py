"""Curves drawn in a terminal, a line each, on one time axis."""

from bisect import bisect
from collections.abc import Sequence

from harbor_slurm.model.diagnosis import Curve
from harbor_slurm.model.readings import reading
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import figure, moment

BLOCKS, PLAIN = "▁▂▃▄▅▆▇█", "_.,-~=*#"
WIDTH = 40


def lines(curves: Sequence[Curve], display: Display) -> list[str]:
    """Returns a sparkline with its range for each curve, and then the time axis if any curve has times."""
    width = max(min(WIDTH, display.width - 62), 16)
    dated = [time for curve in curves if curve.dated for time, _ in curve.points]
    drawn = []
    for curve in curves:
        positions = dated if curve.dated else [position for position, _ in curve.points]
        low, high = min(value for _, value in curve.points), max(value for _, value in curve.points)
        kind = reading(curve.name)
        if curve.name == "speed":
            words = f"{figure(low)} to {figure(high)} {curve.unit}"
        else:
            words = f"{kind.label}, {' to '.join(dict.fromkeys(map(kind.show, (low, high))))}"
        if curve.expected and not low <= curve.expected <= high:
            words += f", against {figure(curve.expected) if curve.name == 'speed' else kind.show(curve.expected)}"
        drawn.append(
            f"{_line(curve, min(positions), max(positions), width, BLOCKS if display.unicode else PLAIN)}  {words}"
        )
    if dated:
        first, last = moment(min(dated), display), moment(max(dated), display)
        drawn.append(f"{first} {last:>{max(width - len(first) - 1, 0)}}")
    return drawn


def _line(curve: Curve, since: float, until: float, width: int, levels: str) -> str:
    """Draws one sparkline. Its scale starts at zero, so that a small change looks small."""
    positions = [position for position, _ in curve.points]
    top = max(curve.expected or 0, *(value for _, value in curve.points)) or 1
    looks_back = curve.name == "speed" or reading(curve.name).rate is not None  # a point describes the time before it
    step, line = (until - since) / width, ""
    for column in range(width):
        at = since + (column + 0.5) * step
        value = curve.points[min(max(bisect(positions, at) - (not looks_back), 0), len(positions) - 1)][1]
        inside = (looks_back or positions[0] - step <= at) and at <= positions[-1] + 3 * step
        line += levels[max(round(value / top * len(levels)) - 1, 0)] if inside else " "
    return line
