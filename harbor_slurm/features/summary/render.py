"""Puts the summary into words, as sections that both the text and the HTML mail lay out."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from harbor_slurm.features.summary.api import CostlyJob, Gap, JobHours, Jobs, Queue, Summary, SummaryReply
from harbor_slurm.model.incident import Incident
from harbor_slurm.render import pages, reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.phrases import where
from harbor_slurm.render.text import count, duration, moment, safe
from harbor_slurm.render.throughput import at_most
from harbor_slurm.util import hostlist

MOST_ITEMS, MOST_JOBS = 12, 5
LONGEST_NAME = 48
_OWNERS = ("provider", "tenant", None)


class Report(NamedTuple):
    """The summary in each of its forms."""

    subject: str
    text: str
    html: str


@dataclass
class Item:
    """One entry of a section."""

    label: str
    words: str = ""
    amount: str = ""
    page: tuple[str, object] | None = None  # the kind and name of its page in the panel
    command: str | None = None


@dataclass
class Section:
    """A titled list, of which at most `most` items are shown."""

    title: str
    items: Sequence[Item]
    lead: str = ""
    total: int = 0  # how many there are, if that is more than `items`
    most: int = MOST_ITEMS
    urgent: bool = False
    brief: bool = False  # in text, a line for each item

    @property
    def shown(self) -> Sequence[Item]:
        return self.items[: self.most]

    @property
    def more(self) -> int:
        return (self.total or len(self.items)) - len(self.shown)


def with_gaps(reply: SummaryReply, display: Display) -> Summary:
    """Returns the summary with its gaps put into words, which is the command's JSON."""
    return replace(reply.summary, gaps=[_gap(gap, reply.scheduler, display) for gap in reply.gaps])


def _gap(gap: Gap, scheduler: str, display: Display) -> str:
    at = moment(gap.at, display) if gap.at else ""
    return {
        "not-polled": f"{scheduler}'s accounting has not answered {f'since {at}' if at else 'yet'}, "
        "so jobs may be missing.",
        "history-not-fetched": f"Repeat offenders: jobs from before {at} are not fetched yet.",
        "history-failed": f"Repeat offenders: earlier jobs are missing, as {gap.error}.",
        "queue-stats-failed": f"Queue waits and reservations: {gap.error}.",
        "nodes-failed": f"Which nodes {scheduler} still has: {gap.error}.",
        "alerts-failing": gap.error,
        "mail-failed": f"The summary of {at} did not reach all its recipients.",
        "undiagnosed-jobs": f"GPU jobs that are not diagnosed yet, so not counted: {gap.count:,}",
        "no-nodes": "No node has reported.",
    }[gap.kind]


def report(reply: SummaryReply, display: Display) -> Report:
    summary, panel = with_gaps(reply, display), reply.panel_url

    def link(page: tuple[str, object]) -> str:
        return f"{(panel or '').rstrip('/')}/{page[0]}/{quote(str(page[1]), safe='')}"

    def fill(words: str, indent: int = 0, hang: str = "") -> str:
        margin = " " * indent
        return textwrap.fill(
            safe(words), display.width, initial_indent=margin, subsequent_indent=margin + hang, break_on_hyphens=False
        )

    name = f"Harbor summary for {summary.cluster}" if summary.cluster else "Harbor summary"
    period = f"{_when(summary.since, display)} to {_when(summary.until, display, ' %Z')}"
    values = {
        "name": name,
        "period": period,
        "quiet": summary.quiet,
        "headline": _headline(summary),
        "totals": [_fleet_line(summary), _jobs_line(summary)],
        "sections": [] if summary.quiet else [section for section in _sections(summary, display) if section.items],
        "panel": panel,
        "link": link,
    }
    text = reports.render("summary/summary", display, fill=fill, **values)
    return Report(f"{name}: {values['headline']}", text, pages.render("summary/summary", **values))


def _when(at: str, display: Display, suffix: str = "") -> str:
    return moment(at, display, f"%b %H:%M{suffix}")


def _hours(value: float, of: str = "GPU") -> str:
    return f"{value:,.{0 if value >= 10 or not value else 1 if value >= 0.1 else 2}f} {of}-hours"


def _lost(hours: float, upper_bound: bool) -> str:
    return at_most(upper_bound) + _hours(hours)


def _headline(summary: Summary) -> str:
    """Returns the four most important pieces of news, which are also the mail's subject."""
    if summary.quiet:
        return "a quiet night"
    jobs, drains = summary.jobs, len({incident.finding.node for incident in summary.awaiting_drain})
    wasted = sum(use.is_wasted for use in summary.reservations)
    longest = max((queue.worst for queue in summary.queues), default=0)
    news = [
        (drains, f"{count(drains, 'drain')} to confirm"),
        (summary.new_incidents, count(len(summary.new_incidents), "new incident")),
        (summary.silent, count(len(summary.silent), "silent node")),
        (jobs.lost_gpu_hours, f"{_lost(jobs.lost_gpu_hours, jobs.lost_at_most)} lost"),
        (summary.verified_incidents, f"{count(len(summary.verified_incidents), 'repair')} verified"),
        (summary.trending, f"{count(len(summary.trending), 'part')} trending toward failure"),
        (summary.offenders or summary.watched, count(len(summary.offenders) + len(summary.watched), "suspect")),
        (summary.gaps, count(len(summary.gaps), "gap")),
        (summary.older_incidents, count(len(summary.older_incidents), "older incident")),
        (jobs.idle_gpu_hours, f"{_hours(jobs.idle_gpu_hours)} idle"),
        (wasted, count(wasted, "unused reservation")),
        (longest, f"waits of up to {duration(longest)}"),
    ]
    return ", ".join([words for applies, words in news if applies][:4])


def _fleet_line(summary: Summary) -> str:
    silent = f"{len(summary.silent):,} silent" + " and drained" * summary.quiet if summary.silent else "none silent"
    terms = [f"{count(summary.nodes, 'node')}, {silent}"]
    if summary.quiet:
        terms.append("no new incident; no drain to confirm")
        terms += [f"{count(len(summary.older_incidents), 'older incident')}"] if summary.older_incidents else []
    if summary.other_warnings:
        terms.append(f"{count(summary.other_warnings, 'lesser warning')} in `harbor nodes`")
    return "; ".join(terms) + "."


def _jobs_line(summary: Summary) -> str:
    jobs = summary.jobs
    terms = [f"{count(jobs.ended, 'job')} ended, {jobs.failed:,} failed"]
    terms.append(f"{_lost(jobs.lost_gpu_hours, jobs.lost_at_most)} lost")
    terms += [f"{_hours(jobs.idle_gpu_hours)} idle"] if jobs.idle_gpu_hours else []
    terms += [f"longest wait {duration(summary.queues[0].worst)}"] if summary.queues else []
    return "; ".join(terms) + "."


def _sections(summary: Summary, display: Display) -> Iterator[Section]:
    def incidents(group: Sequence[Incident]) -> list[Item]:
        return [_incident(incident, display) for incident in group]

    yield Section("Drains awaiting confirmation", incidents(summary.awaiting_drain), most=25, urgent=True)
    listed = {incident.id for incident in (*summary.awaiting_drain, *summary.verified_incidents)}
    others = [incident for incident in summary.new_incidents if incident.id not in listed]
    elsewhere = len(summary.new_incidents) - len(others)
    yield Section("Other new incidents" if elsewhere else "New incidents", incidents(others))
    yield Section("Verified repairs", incidents(summary.verified_incidents))
    yield Section("Older incidents", incidents(summary.older_incidents), most=5)
    yield Section("Nodes gone silent", _silent(summary, display), urgent=True, brief=True)
    yield from _losses(summary.jobs)
    trending = [
        Item(where(finding), f"{finding.summary}. {finding.fix}", page=("node", finding.node) if finding.node else None)
        for finding in summary.trending
    ]
    yield Section("Parts trending toward failure", trending)
    yield Section(
        "Repeat offenders", _suspects(summary, display), "These are suspects. Nothing is proven against them."
    )
    yield from _waste(summary)
    yield Section("Gaps in this summary", [Item("", gap) for gap in summary.gaps], brief=True)


def _incident(incident: Incident, display: Display) -> Item:
    facts = [f"Incident {incident.id}, opened {_when(incident.opened, display)}"]
    facts += (
        [f"now {incident.state}" + " and on probation" * bool(incident.probation)] if incident.state != "open" else []
    )
    facts += [f"it has come back {count(incident.recurrences, 'time')}"] if incident.recurrences else []
    facts += [f"it hit {count(len(incident.jobs), 'job')}"] if incident.jobs else []
    words = f"{incident.finding.summary}. {'; '.join(facts)}."
    lost = _lost(incident.gpu_hours, incident.gpu_hours_at_most) if incident.gpu_hours else ""
    return Item(where(incident.finding), words, lost, ("incident", incident.id), incident.next)


def _silent(summary: Summary, display: Display) -> list[Item]:
    """Groups the nodes that fell silent together, so that a rack that loses its power is one line."""
    groups = defaultdict(list)
    for silent_node in summary.silent:
        groups[_when(silent_node.heard, display), silent_node.drained].append(silent_node.node)
    return [
        Item(hostlist.compress(nodes), f"last heard {heard}{'; drained' * drained}", page=("node", nodes[0]))
        for (heard, drained), nodes in groups.items()
    ]


def _job(job: JobHours, words: str) -> Item:
    name = job.name if len(job.name) <= LONGEST_NAME else job.name[: LONGEST_NAME - 1] + "+"
    hours = _lost(job.gpu_hours, isinstance(job, CostlyJob) and job.at_most)
    return Item(f"Job {job.id}", f"{name} ({job.user}), {job.state}. {words}.", hours, ("job", job.id))


def _losses(jobs: Jobs) -> Iterator[Section]:
    by_owner = {owner: sum(loss.gpu_hours for loss in jobs.losses if loss.owner == owner) for owner in _OWNERS}
    bounded = {loss.owner for loss in jobs.losses if loss.at_most}
    lead = ", ".join(
        f"{owner or 'unproven'} {_lost(hours, owner in bounded)}" for owner, hours in by_owner.items() if hours
    )
    causes = [
        Item(
            loss.title,
            ", ".join(filter(None, (count(loss.jobs, "job"), loss.owner))),
            _lost(loss.gpu_hours, loss.at_most),
        )
        for loss in jobs.losses
    ]
    yield Section("GPU-hours lost", causes, f"By owner: {lead.replace(' GPU-hours', '')}.", brief=True)
    costly = [
        _job(
            costly_job,
            (costly_job.cause or "No cause is proven") + (f", on {costly_job.node}" if costly_job.node else ""),
        )
        for costly_job in jobs.costly
    ]
    yield Section("Jobs that lost most", costly[:MOST_JOBS])


def _suspects(summary: Summary, display: Display) -> list[Item]:
    items = [
        Item(
            offender.nodes[0],
            f"{offender.failed:,} of {count(offender.jobs, 'job')} failed since {_when(offender.since, display)}, from "
            f"{count(offender.users, 'user')}; about {offender.expected:,.0f} expected. {offender.check}",
            page=("node", offender.nodes[0]),
        )
        for offender in summary.offenders
    ]
    return items + [
        Item(
            where(item.finding),
            f"{item.finding.title}: a suspect in {count(item.count, 'failure')} this week. {item.finding.check}",
            page=("node", item.finding.node) if item.finding.node else None,
        )
        for item in summary.watched
    ]


def _waste(summary: Summary) -> Iterator[Section]:
    jobs = summary.jobs
    idle = [
        _job(idle_job, f"{idle_job.idle_gpus:,} of its {count(idle_job.gpus, 'GPU')} did no work")
        for idle_job in jobs.idle
    ]
    yield Section("Idle allocated GPUs", idle, total=jobs.idle_jobs, most=MOST_JOBS)
    unused = [
        Item(
            use.name,
            f"{hostlist.compress(use.nodes)}: empty for {use.unused_node_hours / use.node_hours:.0%} of the time held.",
            _hours(use.unused_node_hours, "node"),
        )
        for use in summary.reservations
        if use.is_wasted
    ]
    yield Section("Unused reservations", unused)
    yield Section(
        "Queue waits", [Item(queue.partition or "All jobs", _waits(queue)) for queue in summary.queues], brief=True
    )


def _waits(queue: Queue) -> str:
    median, longest, still = (
        duration(wait or 0) for wait in (queue.median_wait, queue.longest_wait, queue.waiting_for)
    )
    terms = [f"{count(queue.started, 'job')} started; median wait {median}, longest {longest}."] * bool(queue.started)
    return " ".join(terms + [f"{queue.waiting:,} still waiting, for up to {still}."] * bool(queue.waiting))
