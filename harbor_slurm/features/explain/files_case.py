"""Builds the case of loose files."""

import re
from collections.abc import Sequence
from functools import partial

from harbor_slurm.cases.output.endings import add_ending
from harbor_slurm.cases.output.job_errors import Dater
from harbor_slurm.cases.output.job_text import FOREVER, JobText
from harbor_slurm.features.explain.machines import Machines
from harbor_slurm.features.explain.window import Window
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import JOB, UNNAMED, Case, Job
from harbor_slurm.model.digest import Digest
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Event, Gap, Link, Part
from harbor_slurm.parsers import flight_recorder
from harbor_slurm.parsers.files.recognise import Contents
from harbor_slurm.parsers.logs import log_kinds
from harbor_slurm.parsers.text import stamps
from harbor_slurm.parsers.text.error_lines import is_progress
from harbor_slurm.util.errors import BadInput

LEAD = 600  # how long before a job's first sign of trouble its cause may lie
MARGIN = 300  # a log seldom starts with its job
NEAR = 30
ENDINGS_BY_WEIGHT = (
    Outcome.NODE_FAILURE,
    Outcome.PREEMPTED,
    Outcome.TIMED_OUT,
    Outcome.OUT_OF_MEMORY,
    Outcome.REQUEUED,
    Outcome.CANCELLED,
)


def files_case(files: Sequence[Contents], now: float) -> Case:
    """Returns the case that these files show. It has a job only if they include a job's output or accounting."""
    if not any(contents.recognised or contents.is_text for contents in files):
        troubles = "; ".join(f"{contents.name}: {contents.trouble}" for contents in files[:10]) or "there are no files"
        raise BadInput(f"nothing here is text or a dump that Harbor can read. {troubles}")
    digests = [contents.digest for contents in files if contents.digest]
    of_job = _of_job(files)
    if dumps := [contents.dump for contents in files if contents.dump]:
        of_job.append(flight_recorder.compare(dumps))
    attempt = _attempt_meant(files, of_job)
    near = some_full_date(files) or now
    date = partial(stamps.resolve, near=near, zone=_stated_zone(of_job + digests))
    last = max(filter(None, (date(digest.last) for digest in of_job or digests)), default=near)

    case = Case(trust_job_logs=True)
    text = JobText(of_job, date, last, attempt.end if attempt else None)
    machines = Machines(files, text.resolver.hosts | set(attempt.nodes if attempt else ()))
    window = Window(None, last, of_a_job=bool(of_job or attempt))
    if window.of_a_job:
        case.parts.append(Part(JOB, "job"))
        case.job = _describe_job(case, attempt, text, of_job, last)
        window.since, window.until = _since(case, attempt, text, of_job, date), case.job.end or last
        window.completed, window.open_ended = case.outcome is Outcome.COMPLETED, not case.job.end
        window.zoned = _stated_zone(of_job) is not None and not (attempt and attempt.start)
        if case.failed and (began := text.began() or (case.job.end if attempt else None)):
            trouble = text.first_trouble() or began + LEAD
            window.failure = max(began, trouble - LEAD) - NEAR, trouble + NEAR
    ports = machines.add_to(case, date, window)
    nodes = list(machines.nodes)
    if case.job:
        # Without the scheduler's list, every node whose files were handed over is taken to be the job's.
        nodes = (
            [*attempt.nodes, *{UNNAMED} & set(nodes)]
            if attempt and attempt.nodes
            else sorted({*nodes, *text.resolver.hosts})
        )
        case.job.nodes = [node for node in nodes if node != UNNAMED]
        case.parts += [Part(node, "node", node=node) for node in nodes if node not in machines.nodes]
        case.links += [Link(JOB, "uses", node) for node in nodes]
        if case.failed:
            text.add_to(case, lambda host: host, ports)
        down = attempt.down if attempt and attempt.outcome is Outcome.NODE_FAILURE else []
        case.events += [Event(node_down.node, "slurm.node_down", window.until, {"how": "silent"}) for node_down in down]
    case.name_each_part_once()
    case.gaps += machines.gaps(nodes) + text.gaps() + _gaps(case, files)
    return case


def _of_job(files: Sequence[Contents]) -> list[Digest]:
    """Returns the digests that are a job's output.

    Beside a machine's files, a text that shows neither an error nor any work is no reason to suppose a job.
    """
    of_job = [contents for contents in files if contents.digest and contents.digest.kind == "job"]
    if any(log_kinds.is_named_as_a_log(contents.origin) for contents in of_job):
        of_job = [
            contents
            for contents in of_job
            if contents.digest and not log_kinds.is_a_note(contents.origin, contents.digest)
        ]
    texts = [(contents.digest, contents.progress) for contents in of_job if contents.digest]
    of_machines = any(contents.devices or (contents.digest and contents.digest.kind == "system") for contents in files)
    shows_a_job = (
        digest.hits or any(map(is_progress, digest.tail)) or (progress and progress.logs[0].tracks) or job_ids([digest])
        for digest, progress in texts
    )
    return [digest for digest, _ in texts] if not of_machines or any(shows_a_job) else []


def _stated_zone(digests: list[Digest]) -> int | None:
    """Returns the first time zone that a log states. Times that state none are taken to be in it."""
    dated = (stamp for digest in digests for stamp in (digest.last, digest.first) if stamp)
    return next((stamp.offset for stamp in dated if stamp.offset is not None), None)


def _attempt_meant(files: Sequence[Contents], of_job: list[Digest]) -> Attempt | None:
    """Picks among the accounting records: the one whose id the output has, else the last that failed, else the last."""
    attempts = [attempt for contents in files for attempt in contents.attempts]
    ids = set(job_ids(of_job))
    named = [attempt for attempt in attempts if attempt.id in ids or str(attempt.raw_id) in ids] or attempts
    return next(reversed([attempt for attempt in named if attempt.outcome.is_failure] or named), None)


def job_ids(of_job: list[Digest]) -> list[str]:
    """Returns the job ids in the logs' names and lines."""
    in_names = [match[1] for digest in of_job if (match := re.search(r"slurm-([0-9_]+)\.", digest.file))]
    return in_names + [str(hit.fields["id"]) for digest in of_job for hit in digest.hits if "id" in hit.fields]


def some_full_date(files: Sequence[Contents]) -> float | None:
    """Returns some time in the files that has a year, which the dates without one are then put near."""
    of_job, digests = _of_job(files), [contents.digest for contents in files if contents.digest]
    attempt = _attempt_meant(files, of_job)
    dated = (
        stamp
        for digest in of_job + digests
        for stamp in (digest.last, digest.first, *(hit.stamp for hit in digest.hits))
        if stamp
    )
    of_dumps = next((contents.dump.newest for contents in files if contents.dump and contents.dump.newest), None)
    return (attempt and attempt.start) or next((stamp.seconds for stamp in dated if stamp.kind == "date"), of_dumps)


def _describe_job(case: Case, attempt: Attempt | None, text: JobText, of_job: list[Digest], last: float) -> Job:
    """Works out how the job ended: from accounting, else the scheduler's lines in the output, else the output."""
    endings = {str(hit.fields["state"]): (digest, hit) for digest, hit in text.hits if hit.name == "slurm.ended"}
    logged = next((outcome for outcome in ENDINGS_BY_WEIGHT if outcome.value in endings), None)
    # An undated error can have come long after the last line that has a time.
    is_dated = any(hit.stamp for _, hit in text.hits)
    ended = (text.ended() if is_dated else None) or (
        last if text.finished and any(digest.last for digest in of_job) else None
    )
    if attempt is None:
        attempt = Attempt(
            "",
            next(iter(job_ids(of_job)), ""),
            0,
            "",
            "",
            -1,
            (Outcome.COMPLETED if text.finished else Outcome.RUNNING).value,
            0,
        )
        attempt.end = int(ended) if ended else None
    says_no_more = attempt.outcome is Outcome.FAILED or not attempt.outcome.is_failure
    if says_no_more and text.failed and (logged or attempt.outcome is not Outcome.COMPLETED):
        attempt.state = (logged or Outcome.FAILED).value
    state, end = attempt.state, attempt.end
    attempt.end = end or int(last)
    add_ending(case, attempt, None)
    case.failed |= text.failed and any(hit.role == "teardown" for _, hit in text.hits)  # the script hid it
    for event in case.events:
        event.between = None if end else (0, FOREVER)
        if event.name == "slurm.ended" and case.ended_as in endings:
            quoted = text.event(*endings[case.ended_as], JOB)
            event.quote, event.file, event.line = quoted.quote, quoted.file, quoted.line
            event.time, event.between = quoted.time, quoted.between
        if attempt.cancelled_by is None:
            event.fields["by"] = "a person, or by Slurm itself"
    state = Outcome.UNKNOWN.value if Outcome.of(state) is Outcome.RUNNING and not attempt.raw_id else state
    job = Job(attempt.id, attempt.name, attempt.user, state, [], attempt.raw_id, attempt.start, end)
    job.exit_code, job.signal = attempt.exit_code, attempt.signal
    return job


def _since(case: Case, attempt: Attempt | None, text: JobText, of_job: list[Digest], date: Dater) -> float | None:
    """Returns the time before which nothing concerns the job: it had not started, or it worked on afterwards."""
    firsts = [time for digest in of_job if (time := date(digest.first))]
    began = text.began() if case.failed else None
    bounds: list[float] = [attempt.start] if attempt and attempt.start else []
    if began:
        bounds.append(began - LEAD)
    if firsts and not (attempt and attempt.start) and (began is None or min(firsts) < began):
        bounds.append(min(firsts) - MARGIN)
    return max(bounds, default=None)


def _gaps(case: Case, files: Sequence[Contents]) -> list[Gap]:
    gaps = [
        Gap(contents.name, "file", 0, 0, str(contents.trouble), blinds=True) for contents in files if contents.trouble
    ]
    read = {(series.part, series.name) for series in case.series}
    vital = [(part.id, name) for part in case.parts if part.kind == "gpu" for name in READINGS if READINGS[name].vital]
    if case.job or not vital or not read.issuperset(vital):
        gaps.append(Gap(JOB, "readings", 0, 0, "these files cannot show that the hardware is sound", blinds=True))
    if case.job and case.job.outcome is Outcome.UNKNOWN:
        gaps.append(Gap(JOB, "the end", 0, 0, "the output does not show how the job ended"))
    return gaps
