"""Renders the terminal reports from the templates under reports/."""

import textwrap
from functools import cache, partial
from typing import Any

import jinja2

from harbor_slurm.render import other_findings, phrases, text, throughput
from harbor_slurm.render.charts import terminal
from harbor_slurm.render.display import Display
from harbor_slurm.util import hostlist, resources

LABEL, VALUE = 12, 16


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.folder("reports")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(safe_text=text.safe, count=text.count, duration=text.duration, hosts=hostlist.compress)
    environment.globals.update(phrases=phrases, pace=throughput, chart=terminal, elapsed=text.elapsed)
    environment.globals.update(other_findings=other_findings)
    return environment


def _row(width: int, label: str, value: object, remark: object = "") -> str:
    """A label, a value and a remark, in columns that wrap under themselves."""
    lead, body = f"  {label:<{LABEL - 2}}", text.safe(value)
    if remark:
        fits = len(body) < VALUE
        lead, body = (lead + body.ljust(VALUE), text.safe(remark)) if fits else (lead, f"{body}  {text.safe(remark)}")
    return textwrap.fill(body, width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)


def render(template: str, display: Display, **values: Any) -> str:
    helpers = {
        "row": partial(_row, display.width),
        "moment": partial(text.moment, display=display),
        "wrap": partial(textwrap.fill, width=display.width, subsequent_indent="  "),
    }
    return _templates().get_template(f"{template}.txt.j2").render(display=display, **helpers, **values)
