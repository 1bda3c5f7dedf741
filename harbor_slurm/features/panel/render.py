"""Renders the panel's pages from reports/panel/, each with the style sheet inline."""

import base64
import hashlib
from functools import cache
from typing import Any

from markupsafe import Markup

from harbor_slurm import __version__
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.render import pages
from harbor_slurm.util import resources


@cache
def _style() -> str:
    reports = resources.folder("reports")
    return "".join((reports / name).read_text("utf-8") for name in ("html/_style.css", "panel/panel.css"))


@cache
def security_policy() -> str:
    """Returns the Content-Security-Policy: no script runs at all, and no style but the page's one sheet."""
    sheet = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{sheet}'; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )


def _askable_id(job_id: str) -> str:
    """Returns an id that a user can ask about. For an array's waiting tasks, as in `7_[4-99]`, that is the array's."""
    parts = id_parts(job_id)
    return parts.family if parts.task.startswith("[") else job_id


def render(template: str, **values: Any) -> str:
    return pages.render(
        f"panel/{template}", style=Markup(_style()), version=__version__, askable_id=_askable_id, **values
    )
