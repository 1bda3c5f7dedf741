"""Draws curves as small figures: for an evidence pack, and in the panel for a curve that has no times."""

from dataclasses import dataclass

from harbor_slurm.model.diagnosis import Curve
from harbor_slurm.model.readings import reading
from harbor_slurm.render import text

WIDTH, HEIGHT = 600, 80


@dataclass
class Plot:
    """One curve, with its caption and the labels at the two ends of its axis."""

    label: str
    points: str  # of an SVG polyline
    expected: float | None  # its height there
    first: str
    last: str


def plots(curves: list[Curve]) -> list[Plot]:
    """Scales curves to one time axis, and each from zero, so that a small change looks small."""
    dated = [time for curve in curves if curve.dated for time, _ in curve.points]
    drawn = []
    for curve in curves:
        positions = dated if curve.dated else [position for position, _ in curve.points]
        first, last, values = min(positions), max(positions), [value for _, value in curve.points]
        top = 1.1 * max(curve.expected or 0, *values) or 1
        points = " ".join(
            f"{WIDTH * (position - first) / (last - first or 1):.1f},{HEIGHT * (1 - value / top):.1f}"
            for position, value in curve.points
        )
        kind, speed = reading(curve.name), curve.name == "speed"
        show = text.figure if speed else kind.show
        span = " to ".join(dict.fromkeys(map(show, (min(values), max(values)))))
        label = f"speed, {span} {curve.unit}" if speed else f"{kind.label}, {span}"
        label += f"; dashed: {show(curve.expected)} expected" if curve.expected else ""
        expected = round(HEIGHT * (1 - curve.expected / top), 1) if curve.expected else None
        drawn.append(Plot(label, points, expected, *(text.in_utc(end) if curve.dated else "" for end in (first, last))))
    return drawn
