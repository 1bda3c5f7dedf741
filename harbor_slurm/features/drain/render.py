"""The reports that `harbor drain` and `harbor resume` show before they ask."""

from collections.abc import Sequence

from harbor_slurm.features.drain.api import DrainEvidence, ResumeEvidence
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, moment, safe
from harbor_slurm.schedulers.base import RunningJob

MOST_JOBS_SHOWN = 20


def drain_evidence(evidence: DrainEvidence, display: Display) -> str:
    return reports.render("drain/drain", display, evidence=evidence)


def resume_evidence(evidence: ResumeEvidence, display: Display) -> str:
    return reports.render("drain/resume", display, evidence=evidence)


def running_jobs(running: Sequence[RunningJob], leaving: Sequence[str], display: Display) -> str:
    """Lists the jobs on a node, and says which of them will be requeued."""
    if not running:
        return "No job is running there."
    lines = [f"{count(len(running), 'job')} {'there' if leaving else 'there will run to the end'}:"]
    for job in running[:MOST_JOBS_SHOWN]:
        since = f"  since {moment(job.since, display)}" if job.since else ""
        fate = "" if not leaving else "  to be requeued" if job.id in leaving else "  not affected, so it goes on"
        lines.append(f"  {job.id}  {safe(job.name)}  {safe(job.user)}{since}{fate}")
    if len(running) > MOST_JOBS_SHOWN:
        lines.append(f"  and {len(running) - MOST_JOBS_SHOWN} more")
    return "\n".join(lines)
