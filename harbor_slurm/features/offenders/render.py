"""The report of `harbor offenders`."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from harbor_slurm.features.offenders.statistics import Survey
from harbor_slurm.render import reports, text
from harbor_slurm.render.display import Display


class Missing(NamedTuple):
    since: int
    until: int
    reason: str


def render(found: Survey, since: int, until: int, gaps: Sequence[Missing], groups: bool, display: Display) -> str:
    dated = partial(text.moment, display=display, layout="%b %Y %H:%M")
    named, unnamed = (found.offenders + found.groups, 0) if groups else (found.offenders, len(found.groups))
    period = {"since": since, "until": until, "gaps": gaps, "dated": dated}
    return reports.render("offenders/offenders", display, found=found, named=named, unnamed=unnamed, **period)
