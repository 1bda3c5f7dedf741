"""The body that the reports on a job and on a machine share.

It is plain Python because importing Jinja2 and compiling a template would double the time of `harbor-job ID`.
"""

from harbor_slurm.model.case import Job
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Hop, Rejection
from harbor_slurm.render import other_findings, phrases, throughput
from harbor_slurm.render.charts import terminal
from harbor_slurm.render.display import Display
from harbor_slurm.render.lines import Lines
from harbor_slurm.render.text import count, duration, moment

MOST_HOPS, MOST_OTHER_FINDINGS = 6, 8
LONGEST_EVENT = 160  # characters of one entry of the timeline
_INCIDENT_STATES = {"drained": "drained for repair", "verified": "repaired and verified"}
_OPERATORS = "the cluster's operators"


def verdict(diagnosis: Diagnosis, display: Display, verbose: bool = False) -> str:
    """Returns the verdict with its evidence. `verbose` adds why each other candidate was rejected."""
    lines = Lines(display)
    lines.wrap(f"{diagnosis.verdict.upper()}  {phrases.headline(diagnosis)}")
    lines.add()
    _ending_error(lines, diagnosis)
    _speed(lines, diagnosis)
    if diagnosis.cause:
        _cause(lines, diagnosis, diagnosis.cause)
    _suspects(lines, diagnosis.suspects)
    if not diagnosis.cause and diagnosis.curves:
        _curves(lines, diagnosis)
        lines.add()
    if command := other_findings.exclude_command(diagnosis):
        lines.row("For now", command)
    if diagnosis.differences and not (diagnosis.cause and diagnosis.cause.slowed):
        lines.row("Unlike", f"its faster runs: {'; '.join(diagnosis.differences)}")
    _timeline(lines, diagnosis)
    _impact(lines, diagnosis)
    _what_else_was_seen(lines, diagnosis)
    if verbose:
        _rejections(lines, diagnosis)
    lines.rows("Not seen", phrases.gaps(diagnosis.gaps))
    return str(lines)


def proof(finding: Finding, display: Display) -> str:
    """Returns the rows of one finding, from its device down to its readings."""
    lines = Lines(display)
    _proof(lines, finding)
    return str(lines)


def _proof(lines: Lines, finding: Finding) -> None:
    if finding.device:
        lines.row("Device", finding.device, phrases.device(finding))
    lines.row("Finding", finding.summary)
    lines.rows("Evidence", _evidence(finding, lines.display))
    compared = (item for item in phrases.distinct(finding.evidence) if item.expected is not None)
    lines.rows("Expected", (phrases.expectation(item, lines.display) for item in compared))


def _evidence(finding: Finding, display: Display) -> list[tuple[str, str]]:
    items = filter(phrases.says_something, phrases.distinct(finding.evidence))
    return [phrases.evidence(item, display) for item in items]


def _ending_error(lines: Lines, diagnosis: Diagnosis) -> None:
    """Quotes the job's error among the lines around it."""
    error = phrases.ending_error(diagnosis)
    if error and len(excerpt := phrases.excerpt(error)) > 1:
        lines.add(f"  {phrases.location(error)}")
        for is_the_error, line in excerpt:
            lines.wrap(line, "  > " if is_the_error else "    ", "      ")
        lines.add()


def _speed(lines: Lines, diagnosis: Diagnosis) -> None:
    speed, hang = diagnosis.speed, diagnosis.hang
    if speed:
        name = diagnosis.job.name if diagnosis.job else ""
        lines.row("Workload", name or "speed", throughput.speed(speed, bool(diagnosis.slowdown), lines.display))
        if speed.serving:
            lines.row("Serving", throughput.serving(speed))
    if hang:
        first = f"; {hang.node} stopped first" if hang.node else ""
        lines.row("Hang", duration(hang.seconds), f"without progress, since {moment(hang.since, lines.display)}{first}")
    if (speed or hang) and diagnosis.suspects:
        lines.add()


def _cause(lines: Lines, diagnosis: Diagnosis, cause: Finding) -> None:
    if cause.node and diagnosis.job:
        others_waited = cause.slowed and not (diagnosis.slowdown and diagnosis.slowdown.basis == "latency")
        lines.row("Node", cause.node, _among_its_nodes(cause.node, diagnosis.job, others_waited))
    _proof(lines, cause)
    if cause.ranks:
        lines.row("Ranks", phrases.ranks(cause))
    hops = [hop for hop in diagnosis.chain if hop.evidence and hop.summary != cause.summary]
    lines.rows("Explains", (_explained(hop, lines.display) for hop in hops[:MOST_HOPS]))
    if diagnosis.echoes:
        lines.row("Symptoms", f"{count(diagnosis.echoes, 'line')} from ranks that only waited or lost their peers")
    if diagnosis.curves:
        lines.add()
        _curves(lines, diagnosis)
    lines.add()
    lines.row("Fix", cause.fix)
    lines.row("Owner", _owner(diagnosis, cause))


def _among_its_nodes(node: str, job: Job, others_waited: bool) -> str:
    total = len(job.nodes)
    if total < 2 or node not in job.nodes:
        return ""
    others = "the other" if total == 2 else f"the other {total - 1}"
    return f"1 of {total}; {others} waited for it" if others_waited else f"1 of {total}"


def _explained(hop: Hop, display: Display) -> str:
    when_and_where = " ".join(filter(None, (hop.at and moment(hop.at, display), hop.node and f"on {hop.node}")))
    location = phrases.location(hop.evidence[0])
    return (f"{when_and_where}: " if when_and_where else "") + hop.summary + (f" ({location})" if location else "")


def _owner(diagnosis: Diagnosis, cause: Finding) -> str:
    if cause.owner == "tenant":
        return "tenant (whoever wrote the job)"
    if incident := diagnosis.incident:
        state = _INCIDENT_STATES.get(incident.state, incident.state)
        if incident.state == "open" and cause.drain:
            state = "waiting for an operator to confirm the drain"
        return f"provider ({incident.team or _OPERATORS}), incident {incident.id}, {state}"
    if cause.drain and cause.node:
        return f"provider ({_OPERATORS}), who can confirm: harbor drain {cause.node}"
    return f"provider ({_OPERATORS})"


def _suspects(lines: Lines, suspects: list[Finding]) -> None:
    for index, suspect in enumerate(suspects):
        lines.row(f"Suspect {index + 1}", f"{phrases.located(suspect)} ({suspect.owner})")
        if not (index and suspect.evidence == suspects[index - 1].evidence):
            lines.rows("", _evidence(suspect, lines.display))
            if suspect.ranks:
                lines.row("Ranks", phrases.ranks(suspect))
        lines.row("To settle", suspect.check)
        lines.add()


def _curves(lines: Lines, diagnosis: Diagnosis) -> None:
    for index, line in enumerate(terminal.lines(diagnosis.curves, lines.display)):
        lines.add(f"  {'' if index else 'Over time':<10}{line}")


def _timeline(lines: Lines, diagnosis: Diagnosis) -> None:
    """A single event is shown only if it has no time and the first suspect does not quote it already."""
    timeline = diagnosis.timeline
    is_quoted = any(item.quote for suspect in diagnosis.suspects[:1] for item in suspect.evidence[:1])
    if len(timeline) > 1 or (timeline and not timeline[0].at and not is_quoted):
        lines.rows("Timeline", ((moment(hop.at, lines.display) if hop.at else "-", _event(hop)) for hop in timeline))
        lines.add()


def _event(hop: Hop) -> str:
    summary = hop.summary
    if len(summary) > LONGEST_EVENT + 5:  # cutting less would save nothing
        summary = summary[: LONGEST_EVENT - 3].rsplit(" ", 1)[0] + "..."
    return ": ".join(filter(None, (*map(phrases.location, hop.evidence[:1]), hop.node, summary)))


def _impact(lines: Lines, diagnosis: Diagnosis) -> None:
    if diagnosis.cost and (diagnosis.cost.gpu_hours or diagnosis.slowdown):
        lines.row("Lost", *throughput.cost(diagnosis.cost))
    if diagnosis.idle_gpus and diagnosis.job:
        lines.row("Idle", throughput.idle(diagnosis.idle_gpus, diagnosis.job.gpus))


def _what_else_was_seen(lines: Lines, diagnosis: Diagnosis) -> None:
    if diagnosis.ruled_out:
        lines.row("Ruled out", phrases.listed(diagnosis.ruled_out))
    cause_says_it = diagnosis.cause and diagnosis.cause.owner == "provider" and diagnosis.hardware == "faulty"
    if not cause_says_it and (not diagnosis.job or diagnosis.job.nodes):
        lines.row("Hardware", f"{diagnosis.hardware}: {phrases.hardware(diagnosis)}")
    others = [
        "; ".join(filter(None, (phrases.located(finding), other_findings.bearing(finding, diagnosis))))
        for finding in diagnosis.also[:MOST_OTHER_FINDINGS]
    ]
    if more := len(diagnosis.also) - len(others):
        others.append(f"and {more} more, which --json lists")
    lines.rows("Also", others)


def _rejections(lines: Lines, diagnosis: Diagnosis) -> None:
    rows = list(map(_rejection, diagnosis.rejected))
    if diagnosis.more_rejected:
        rows.append(f"and {diagnosis.more_rejected:,} more")
    lines.rows("Rejected", rows or ["no other candidate"])


def _rejection(rejection: Rejection) -> str:
    where = f" on {rejection.node}" if rejection.node else ""
    times = f", {rejection.count:,} matches" if rejection.count > 1 else ""
    return f"{rejection.title}{where} ({rejection.signature}{times}). {rejection.summary}"
