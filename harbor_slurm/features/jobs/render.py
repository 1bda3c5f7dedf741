"""The full reports of `harbor-job`: of a job, and of an array."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding
from harbor_slurm.render.display import Display
from harbor_slurm.render.reports import render
from harbor_slurm.util import hostlist

LONGEST_LIST = 60


def job(attempts: Sequence[Diagnosis], display: Display) -> str:
    """Each attempt of a job, or of its components, oldest first."""
    totals = Counter(diagnosis.job.id for diagnosis in attempts if diagnosis.job)
    seen: Counter[str] = Counter()
    reports = []
    for diagnosis in attempts:
        assert diagnosis.job
        seen[diagnosis.job.id] += 1
        number, total = seen[diagnosis.job.id], totals[diagnosis.job.id]
        reports.append(render("jobs/job", display, diagnosis=diagnosis, attempt=number, attempts=total))
    return "\n".join(reports)


@dataclass
class _Group:
    finding: Finding | None
    verdict: str
    hardware: str
    diagnoses: list[Diagnosis]

    @property
    def jobs(self) -> list[Job]:
        return [diagnosis.job for diagnosis in self.diagnoses if diagnosis.job]

    @property
    def error(self) -> Evidence | None:
        return _error(self.diagnoses[0])

    @property
    def tasks(self) -> str:
        numbers = sorted({int(task) for job in self.jobs if (task := job.id.partition("_")[2].split(".")[0]).isdigit()})
        listed = hostlist.ranges(map(str, numbers))
        return listed if len(listed) <= LONGEST_LIST else listed[: listed.rindex(",", 0, LONGEST_LIST)] + ",..."

    @property
    def nodes(self) -> Counter[str]:
        return Counter(node for job in self.jobs for node in job.nodes)


def _error(diagnosis: Diagnosis) -> Evidence | None:
    """The line of its own output that a run's finding rests on."""
    quoted = (item for item in (diagnosis.lead.evidence if diagnosis.lead else ()) if item.source == "job")
    return next((item for item in quoted if item.quote), None)


def _wording(diagnosis: Diagnosis) -> str:
    """Errors that differ only in their numbers, such as a shard's or a time's, are the same."""
    error = _error(diagnosis)
    return re.sub(r"0x[\da-f]+|\d+", "", error.quote or "") if error else ""


def array(array_id: str, attempts: Sequence[Diagnosis], display: Display) -> str:
    """One summary, grouped by cause, node and error. An earlier attempt that a fault ended is counted too."""
    groups: dict[tuple[object, ...], list[Diagnosis]] = defaultdict(list)
    latest: dict[str, Job] = {}
    waiting = []
    for diagnosis in attempts:
        assert diagnosis.job
        if "[" in diagnosis.job.id:
            waiting.append(diagnosis.job)
            continue
        latest[diagnosis.job.id] = diagnosis.job
        lead = diagnosis.lead
        place = lead.part if lead and lead.owner == "provider" else lead.summary if lead and not lead.node else None
        groups[
            diagnosis.verdict, diagnosis.hardware, lead.signature if lead else None, place, _wording(diagnosis)
        ].append(diagnosis)
    summary = [_Group(same[0].lead, same[0].verdict, same[0].hardware, same) for same in groups.values()]
    summary.sort(key=lambda group: (group.finding is None, group.hardware != "faulty", -len(group.jobs)))
    states = Counter(job.state for job in latest.values())
    first = attempts[0].job
    return render("jobs/array", display, id=array_id, first=first, groups=summary, states=states, waiting=waiting)
