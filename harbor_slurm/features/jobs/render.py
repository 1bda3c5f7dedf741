"""The full reports of `harbor-job`, on a job and on an array, and its notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from harbor_slurm.features.jobs.api import JobsReply, Note
from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis, Evidence, Finding
from harbor_slurm.model.job_key import id_parts
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.render import other_findings, phrases
from harbor_slurm.render.display import Display
from harbor_slurm.render.lines import Lines
from harbor_slurm.render.text import count, duration, elapsed, safe
from harbor_slurm.render.verdict import verdict
from harbor_slurm.util import hostlist

LONGEST_LIST = 60  # characters of task numbers
MOST_GROUPS, MOST_NODES = 12, 6
_NOTES = {
    "stale-record": "{}; this is Slurm's record as last seen",
    "reused-id": "the id {} has been reused; this is the latest job (choose another with -S and -E)",
    "own-jobs-only": "only admins see other users' jobs",
    "no-history": "{}; jobs from before Harbor's first poll may be missing",
    "accounting-late": "Slurm's accounting has not answered lately; recent jobs may be missing",
}


def note(note: Note) -> str:
    """Returns a note as the words of one line."""
    return _NOTES[note.kind].format(note.detail)


def reports(reply: JobsReply, display: Display, verbose: bool = False) -> str:
    """Returns a report for each id that was asked about."""
    texts = []
    for report in reply.reports:
        attempts = [reply.diagnoses[index] for index in report.attempts]
        if not attempts:
            texts.append(f"Job {safe(report.asked)} does not match the filters.\n")
        elif report.is_an_array:
            texts.append(_array(report.asked, attempts, display, verbose))
        else:
            texts.append(_job(attempts, display, verbose))
    return "\n".join(texts)


def _job_of(diagnosis: Diagnosis) -> Job:
    assert diagnosis.job
    return diagnosis.job


def _job(attempts: Sequence[Diagnosis], display: Display, verbose: bool) -> str:
    """Reports on each attempt of a job, or of its components, oldest first."""
    totals, seen = Counter(_job_of(diagnosis).id for diagnosis in attempts), Counter[str]()
    texts = []
    for diagnosis in attempts:
        job = _job_of(diagnosis)
        seen[job.id] += 1
        which = f"  (attempt {seen[job.id]} of {totals[job.id]})" if totals[job.id] > 1 else ""
        texts.append(f"{safe(_heading(job))}{which}\n\n{verdict(diagnosis, display, verbose)}")
    return "\n".join(texts)


def _heading(job: Job) -> str:
    heading = f"{'Step' if id_parts(job.id).step else 'Job'} {job.id}  {job.name}  {job.user}  {job.state}"
    # Every script has a batch step, so naming that one would say nothing.
    if job.failed_step not in (None, "batch") and job.outcome is not Outcome.COMPLETED:
        heading += f" (in step {job.failed_step})"
    if job.start:
        gpus = f", {count(job.gpus, 'GPU')}" if job.gpus else ""
        heading += f"  {count(len(job.nodes), 'node')}{gpus}  {duration(elapsed(job))}"
    return heading


def _array(array_id: str, attempts: Sequence[Diagnosis], display: Display, verbose: bool) -> str:
    """Sums an array up by cause, node and error. An earlier attempt that a fault ended is counted too."""
    started = [diagnosis for diagnosis in attempts if not _stands_for_many(_job_of(diagnosis))]
    states = Counter({job.id: job.state for job in map(_job_of, started)}.values())
    first, lines = _job_of(attempts[0]), Lines(display)
    by_state = ", ".join(f"{number:,} {state}" for state, number in states.most_common())
    heading = f"Array {array_id}  {first.name}  {first.user}  {count(states.total(), 'task')}"
    lines.add(f"{heading}: {by_state}" if by_state else heading)
    for job in map(_job_of, attempts):
        if _stands_for_many(job):
            lines.row("Not run", f"{id_parts(job.id).task} {job.state}")
    groups = _grouped(started)
    for group in groups[:MOST_GROUPS]:
        lines.add()
        _group(lines, group, verbose)
    if len(groups) > MOST_GROUPS:
        rest = count(len(groups) - MOST_GROUPS, "smaller group")
        lines.add()
        lines.add(f"And {rest}: harbor-job {array_id} -o JobID,State,Cause,Node,Device")
    return str(lines)


def _stands_for_many(job: Job) -> bool:
    """Returns whether the record is that of a range of tasks that have not started."""
    return id_parts(job.id).task.startswith("[")


def _grouped(attempts: Sequence[Diagnosis]) -> list[list[Diagnosis]]:
    """Groups the runs that ended alike. Hardware faults come first, and clean runs last."""
    groups: dict[tuple[object, ...], list[Diagnosis]] = defaultdict(list)
    for diagnosis in attempts:
        lead, error = diagnosis.lead, _error(diagnosis)
        where = lead.part if lead and lead.owner == "provider" else lead.summary if lead and not lead.node else None
        # Errors that differ only in their numbers, such as a shard's or a time's, are the same.
        wording = re.sub(r"0x[\da-f]+|\d+", "", error.quote or "") if error else ""
        groups[diagnosis.verdict, diagnosis.hardware, lead.signature if lead else None, where, wording].append(
            diagnosis
        )
    return sorted(groups.values(), key=lambda runs: (runs[0].lead is None, runs[0].hardware != "faulty", -len(runs)))


def _group(lines: Lines, runs: list[Diagnosis], verbose: bool) -> None:
    first, finding, jobs = runs[0], runs[0].lead, list(map(_job_of, runs))
    lines.wrap(f"{first.verdict.upper()}  {count(len(runs), 'run')}: {_what_happened(finding)}")
    if error := _error(first):
        lines.row("Error", error.quote, f"({phrases.location(error)})")
    lines.row("Tasks", _tasks(jobs))
    nodes = Counter(node for job in jobs for node in job.nodes)
    if finding and nodes and not (finding.node and finding.owner == "provider"):
        busiest = ", ".join(f"{node} ({number:,})" for node, number in nodes.most_common(MOST_NODES))
        lines.row("Nodes", busiest + (f" and {len(nodes) - MOST_NODES} more" if len(nodes) > MOST_NODES else ""))
    lines.row("Hardware", first.hardware)
    if finding:
        lines.row(*(("Fix", finding.fix) if first.verdict == "asserted" else ("To settle", finding.check)))
        if command := other_findings.exclude_command(*runs):
            lines.row("For now", command)
        lines.row("In full", f"harbor-job {'-v ' if verbose else ''}{jobs[0].id}")


def _what_happened(finding: Finding | None) -> str:
    if not finding:
        return "nothing went wrong"
    if finding.owner == "provider":
        return phrases.located(finding)
    return finding.title if finding.node else finding.summary


def _tasks(jobs: list[Job]) -> str:
    numbers = sorted({int(task) for job in jobs if (task := id_parts(job.id).task).isdigit()})
    listed = hostlist.ranges(map(str, numbers))
    return listed if len(listed) <= LONGEST_LIST else listed[: listed.rindex(",", 0, LONGEST_LIST)] + ",..."


def _error(diagnosis: Diagnosis) -> Evidence | None:
    """Returns the line of a run's own output that its finding rests on."""
    evidence = diagnosis.lead.evidence if diagnosis.lead else []
    return next((item for item in evidence if item.source == "job" and item.quote), None)
