"""Renders the terminal reports from the templates under reports/."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import jinja2

from harbor_slurm import hostlist, resources
from harbor_slurm.diagnosis.result import Diagnosis, Finding
from harbor_slurm.evidence.case import Job
from harbor_slurm.reporting import chart, pace, phrases, table, text
from harbor_slurm.transport.requests import Display

LABEL, VALUE = 12, 16
LONGEST_LIST = 60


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
    environment.globals.update(phrases=phrases, pace=pace, chart=chart, elapsed=table.elapsed)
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


def job(attempts: Sequence[Diagnosis], display: Display) -> str:
    """Each attempt of a job, or of its components, oldest first."""
    totals = Counter(one.job.id for one in attempts if one.job)
    seen: Counter[str] = Counter()
    reports = []
    for diagnosis in attempts:
        assert diagnosis.job
        seen[diagnosis.job.id] += 1
        number, total = seen[diagnosis.job.id], totals[diagnosis.job.id]
        reports.append(render("job", display, diagnosis=diagnosis, attempt=number, attempts=total))
    return "\n".join(reports)


@dataclass
class _Group:
    finding: Finding | None
    verdict: str
    hardware: str
    jobs: list[Job]

    @property
    def tasks(self) -> str:
        numbers = sorted({int(task) for one in self.jobs if (task := one.id.partition("_")[2].split(".")[0]).isdigit()})
        listed = hostlist.ranges(map(str, numbers))
        return listed if len(listed) <= LONGEST_LIST else listed[: listed.rindex(",", 0, LONGEST_LIST)] + ",..."

    @property
    def nodes(self) -> Counter[str]:
        return Counter(node for one in self.jobs for node in one.nodes)


def array(array_id: str, attempts: Sequence[Diagnosis], display: Display) -> str:
    """One summary, grouped by cause and node. An earlier attempt that a fault ended is counted too."""
    groups: dict[tuple[object, ...], list[Diagnosis]] = defaultdict(list)
    latest: dict[str, Job] = {}
    waiting = []
    for one in attempts:
        assert one.job
        if "[" in one.job.id:
            waiting.append(one.job)
            continue
        latest[one.job.id] = one.job
        lead = one.lead
        place = lead.part if lead and lead.owner == "provider" else lead.summary if lead and not lead.node else None
        groups[one.verdict, one.hardware, lead.signature if lead else None, place].append(one)
    summary = [
        _Group(same[0].lead, same[0].verdict, same[0].hardware, [one.job for one in same if one.job])
        for same in groups.values()
    ]
    summary.sort(key=lambda group: (group.finding is None, group.hardware != "faulty", -len(group.jobs)))
    states = Counter(one.state for one in latest.values())
    first = attempts[0].job
    return render("array", display, id=array_id, first=first, groups=summary, states=states, waiting=waiting)
