"""Renders news as text and JSON: a message for each incident, or one digest for a storm."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from harbor_slurm.delivery.destinations import Message
from harbor_slurm.features.alerts.news import News
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.incident import Action, Incident
from harbor_slurm.render import phrases, reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import count, safe
from harbor_slurm.util import hostlist

MOST_SEPARATE = 3  # incidents of different signatures that still get a message each
MOST_GROUPS = 12
MOST_IN_FULL = 20  # items of `news` in a webhook's JSON
MOST_JOBS = 100
LONGEST_LIST = 240
LONGEST_SUBJECT = 160
_DISPLAY = Display(width=78, zone="UTC")
_MOST_URGENT_FIRST: dict[Action, str] = {
    "resumed-unverified": "resumed unverified",
    "drained": "drained",
    "reopened": "reopened",
    "revised": "revised",
    "opened": "",
}


@dataclass
class Group:
    """The news of one signature, as a digest lists it."""

    news: list[News]

    @property
    def incidents(self) -> list[Incident]:
        return [news.incident for news in self.news if news.incident]

    @property
    def title(self) -> str:
        resumed = self.news[0].event("resumed-unverified")
        if not self.incidents:
            return "Resumed unverified" if resumed else "Drained"
        return ("Resumed unverified: " if resumed else "") + self.incidents[0].finding.title

    @property
    def nodes(self) -> set[str]:
        return {news.node for news in self.news if news.node} | {
            node for incident in self.incidents for node in incident.nodes
        }

    @property
    def ids(self) -> str:
        return hostlist.ranges(map(str, sorted(incident.id for incident in self.incidents)))

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys(job for incident in self.incidents for job in incident.jobs))

    @property
    def gpu_hours(self) -> float:
        return round(sum(incident.gpu_hours for incident in self.incidents), 2)

    @property
    def gpu_hours_at_most(self) -> bool:
        return any(incident.gpu_hours_at_most for incident in self.incidents)

    def nodes_with(self, action: Action) -> set[str]:
        return {news.node for news in self.news if news.node and news.event(action)}


def messages(news: Sequence[News], now: float) -> list[Message]:
    """Returns the messages for one destination. The end of a maintenance window always has its own."""
    notices = [item for item in news if item.event("maintenance-ended")]
    by_signature = defaultdict(list)
    for item in news:
        if not item.event("maintenance-ended"):
            signature = item.incident and item.incident.finding.signature
            by_signature[signature, not item.event("resumed-unverified")].append(item)
    groups = sorted(map(Group, by_signature.values()), key=lambda group: -len(group.news))
    is_a_storm = len(groups) > MOST_SEPARATE or any(len(group.news) > 1 for group in groups)
    of_faults = [_digest(groups, now)] if is_a_storm else [_single(group.news[0], now) for group in groups]
    return of_faults + [_single(notice, now) for notice in notices]


def _single(news: News, now: float) -> Message:
    text = _render("alert" if news.incident else "alert-notice", news=news)
    return _message(_subject(news), text, [Group([news])] if news.incident else [], [news], now)


def _subject(news: News) -> str:
    if ended := news.event("maintenance-ended"):
        return f"After maintenance, {count(len(ended.changes), 'thing')} came back worse"
    what = next(words for action, words in _MOST_URGENT_FIRST.items() if news.event(action))
    if news.incident is None:
        return f"{news.node} was {what}"
    return f"Incident {news.incident.id}{f', {what}' if what else ''}: {phrases.located(news.incident.finding)}"


def _digest(groups: list[Group], now: float) -> Message:
    whole = Group([news for group in groups for news in group.news])
    others = f", and {count(len(groups) - 1, 'other kind')}" if len(groups) > 1 else ""
    amount = count(len(whole.incidents), "incident") + " on " if whole.incidents else ""
    subject = f"{amount}{count(len(whole.nodes), 'node')}: {groups[0].title}{others}"
    drains = any((incident.next or "").startswith("harbor drain") for incident in whole.incidents)
    text = _render("alert-digest", whole=whole, groups=groups[:MOST_GROUPS], rest=groups[MOST_GROUPS:], drains=drains)
    return _message(subject, text, groups, whole.news, now)


def _message(subject: str, text: str, groups: list[Group], news: list[News], now: float) -> Message:
    key, subject = str(uuid.uuid4()), "[Harbor] " + safe(subject)[:LONGEST_SUBJECT]
    body = {
        "schema": 1,
        "id": key,
        "at": iso(now),
        "subject": subject,
        "text": text,
        "count": len(news),
        "news": [
            replace(item, incident=item.incident and replace(item.incident, jobs=item.incident.jobs[-MOST_JOBS:]))
            for item in news[:MOST_IN_FULL]
        ],
        "groups": [
            {
                "signature": group.incidents[0].finding.signature,
                "title": group.title,
                "count": len(group.incidents),
                "incidents": group.ids,
                "nodes": hostlist.compress(group.nodes),
            }
            for group in groups
            if group.incidents
        ],
    }
    about = [(item.incident.id if item.incident else None, item.node) for item in news]
    return Message(id=key, at=now, subject=subject, text=text, body=msgspec.json.encode(body).decode(), about=about)


def labels(incident: Incident, team: str) -> dict[str, str]:
    """Returns an alert's labels. They hold only what lasts, since to Alertmanager new labels are a new alert."""
    finding = incident.finding
    known = {
        "alertname": "HarborIncident",
        "incident": incident.id,
        "signature": finding.signature,
        "layer": finding.layer,
        "team": team,
        "node": finding.node,
        "severity": "critical" if finding.drain or finding.effect == "kills" else "warning",
    }
    return {name: safe(value) for name, value in known.items() if value}


def annotations(news: News, in_full: bool) -> dict[str, str]:
    """Returns an alert's annotations for Alertmanager. `in_full` adds the text of the whole message."""
    assert news.incident
    incident = news.incident
    fields = {
        "summary": phrases.located(incident.finding),
        "fix": incident.fix,
        "next": incident.next,
        "state": incident.state,
    }
    brief = {name: safe(value) for name, value in fields.items() if value}
    return brief | ({"description": _render("alert", news=news)} if in_full else {})


def _render(template: str, **values: Any) -> str:
    return reports.render(f"alerts/{template}", _DISPLAY, cut=_cut, listed=_listed, **values)


def _cut(listing: str) -> str:
    """Shortens a list with commas, and ends it with dots so that it cannot pass for the whole."""
    return listing if len(listing) <= LONGEST_LIST else listing[:LONGEST_LIST].rpartition(",")[0] + ",..."


def _listed(names: Iterable[str]) -> str:
    return _cut(", ".join(names))
