"""Renders the HTML pages from the templates under reports/html/. Every value is escaped, and times are UTC."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from harbor_slurm import hostlist, resources
from harbor_slurm.diagnosis.result import Curve, iso
from harbor_slurm.evidence.readings import reading
from harbor_slurm.reporting import pace, phrases, text
from harbor_slurm.transport.requests import Display

WIDTH, HEIGHT = 600, 80


@dataclass
class Plot:
    label: str
    points: str  # of an SVG polyline
    expected: float | None  # its height there
    first: str
    last: str


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.folder("reports") / "html"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else text.safe(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        count=text.count, duration=text.duration, figure=text.figure, hosts=hostlist.compress, when=when
    )
    environment.globals.update(phrases=phrases, pace=pace, reading=reading, plots=plots, display=Display(zone="UTC"))
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(f"{template}.html.j2").render(**values) + "\n"


def when(at: str | float) -> str:
    return (at if isinstance(at, str) else iso(at)).replace("T", " ").removesuffix("Z")


def plots(curves: list[Curve]) -> list[Plot]:
    """On one time axis, and from zero, so that a small change looks small."""
    dated = [time for curve in curves if curve.dated for time, _ in curve.points]
    drawn = []
    for curve in curves:
        places = dated if curve.dated else [place for place, _ in curve.points]
        first, last, values = min(places), max(places), [value for _, value in curve.points]
        top = 1.1 * max(curve.expected or 0, *values) or 1
        points = " ".join(
            f"{WIDTH * (place - first) / (last - first or 1):.1f},{HEIGHT * (1 - value / top):.1f}"
            for place, value in curve.points
        )
        kind, speed = reading(curve.name), curve.name == "speed"
        show = text.figure if speed else kind.show
        span = " to ".join(dict.fromkeys(map(show, (min(values), max(values)))))
        label = f"speed, {span} {curve.unit}" if speed else f"{kind.label}, {span}"
        label += f"; dashed: {show(curve.expected)} expected" if curve.expected else ""
        expected = round(HEIGHT * (1 - curve.expected / top), 1) if curve.expected else None
        drawn.append(Plot(label, points, expected, *(when(end) if curve.dated else "" for end in (first, last))))
    return drawn
