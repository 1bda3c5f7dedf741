"""Renders terminal reports from the templates under reports/."""

import textwrap
from functools import cache, partial
from typing import Any

import jinja2

from harbor_slurm.render import lines, phrases, text, throughput, verdict
from harbor_slurm.render.display import Display
from harbor_slurm.util import hostlist, resources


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
    environment.globals.update(phrases=phrases, throughput=throughput)
    return environment


def render(template: str, display: Display, **values: Any) -> str:
    """Renders reports/TEMPLATE.txt.j2. The template may call `row`, `wrap`, `moment` and `proof`.

    `row` and `proof` make their text safe for a terminal. Any other text of a user's needs the filter `safe_text`.
    """
    helpers = {
        "row": partial(lines.row, display),
        "moment": partial(text.moment, display=display),
        "wrap": partial(textwrap.fill, width=display.width, subsequent_indent="  "),
        "proof": partial(verdict.proof, display=display),
    }
    return _templates().get_template(f"{template}.txt.j2").render(display=display, **helpers | values)
