"""Decides whether a job needed a file system that its node had lost. There was no traffic, so its errors must tell."""

import re

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import JOB, Case
from harbor_slurm.model.records import Link

# The words for a missing file. They count where the message does not say in which folder it was looked for.
_NOT_THERE = re.compile(r"no such file|not ?found|no module named|cannot (?:open|find)|does not exist|stale", re.I)
_A_PATH = re.compile(r"""['"`]/[\w.-]+/""")


def tie(case: Case, attempt: Attempt) -> None:
    """Links the job to each lost mount that it needed, and unlinks the others. Call it once the output is added."""
    gone = {
        series.part
        for series in case.series
        if (series.name == "storage.mounted" and not all(value for _, value in series.points))
        or (series.name == "storage.awaited" and any(value for _, value in series.points))
    }
    if not gone:
        return
    errors = [event.quote for event in (*case.events, *case.last_errors) if event.basis == "job" and event.quote]
    error_text = "\n".join([*errors, *(gap.reason for gap in case.gaps if gap.part == JOB)])
    lacks = [line for line in error_text.splitlines() if _NOT_THERE.search(line) and not _A_PATH.search(line)]
    unexplained = case.failed and bool(lacks or not errors)
    for part in (part for part in case.parts if part.id in gone):
        folder = re.compile(rf"(?<![\w/.-]){re.escape(str(part.attrs.get('path', part.device)))}(?![\w.-])")
        if case.failed and (folder.search(error_text) or (unexplained and folder.match(attempt.workdir))):
            case.links.append(Link(JOB, "uses", part.id))
        elif not unexplained:
            case.links = [link for link in case.links if (link.a, link.relation, link.b) != (JOB, "may_use", part.id)]
