"""Renders HTML from the templates under reports/. Every value is escaped, and times are UTC.

A feature's pages are in reports/FEATURE/, and the parts that they share in reports/html/.
"""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from harbor_slurm.model.readings import reading
from harbor_slurm.render import other_findings, phrases, text, throughput
from harbor_slurm.render.charts.figures import plots
from harbor_slurm.render.display import Display
from harbor_slurm.util import hostlist, resources


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.folder("reports")),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else text.safe(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        count=text.count, duration=text.duration, figure=text.figure, hosts=hostlist.compress, when=text.in_utc
    )
    environment.globals.update(
        phrases=phrases, throughput=throughput, reading=reading, plots=plots, display=Display(zone="UTC")
    )
    environment.globals.update(other_findings=other_findings)
    return environment


def render(template: str, **values: Any) -> str:
    """Renders a template that is named as `panel/job` for reports/panel/job.html.j2."""
    return _templates().get_template(f"{template}.html.j2").render(**values) + "\n"
