"""Which lines of the audit log are news, and how long they wait for more of their kind."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from harbor_slurm.config.alerts import Team, team_of
from harbor_slurm.features.alerts.news import Happening, News, without_tenant_text
from harbor_slurm.features.incidents.views import view
from harbor_slurm.model.incident import STANDING_APPROVAL, Entry
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.store.store import Store

QUIET = 8
QUIET_IN_A_STORM = 25  # nodes report up to a heartbeat apart
AT_MOST = 45
AT_MOST_IN_A_STORM = 150  # slow readings come a minute apart, and a large fleet takes time to judge
FOLLOW_UP_EVERY = 15 * 60


class Note(Struct, kw_only=True):
    """As the outbox keeps it."""

    version: int = 1
    topic: str  # notes of one topic make a storm
    event: Happening
    incident: int | None
    node: str | None
    layers: list[str]

    @property
    def subject(self) -> tuple[object, ...]:
        """Notes with one subject are told as one."""
        return self.topic, self.incident or self.node


class Pending(NamedTuple):
    key: int
    since: float
    note: Note


_notes = msgspec.json.Decoder(Note)


def note_of(store: Store, entry: Entry) -> Note | None:
    of_a_fault = entry.action in ("opened", "reopened") or (entry.action == "revised" and bool(entry.evidence))
    drained = entry.action == "drained" and entry.who == STANDING_APPROVAL
    worse = entry.action == "maintenance-ended" and entry.changes
    if not (of_a_fault or drained or worse or entry.action == "resumed-unverified"):
        return None
    tracked = store.incidents.get(entry.incident) if entry.incident and not worse else None
    if of_a_fault and not tracked:
        return None
    signature = tracked.incident.finding.signature if tracked else ""
    topic = f"maintenance {entry.id}" if worse else signature if of_a_fault or drained else f"resumed {signature}"
    # The words of an opening may be a finding's, before it was cleared of the tenant's text.
    words = "" if of_a_fault or drained else entry.words
    return Note(
        topic=topic,
        event=Happening(entry.action, entry.at, entry.who, words, entry.changes),
        incident=entry.incident if tracked else None,
        node=entry.node,
        layers=[finding.layer for finding in entry.evidence],
    )


def being_gathered(store: Store) -> set[int | None]:
    """The incidents of which a message is about to be made."""
    return {_notes.decode(data).incident for _, _, data in Outbox(store.db).notes()}


def news_of(
    store: Store, teams: Mapping[str, Team], tracked: IncidentRecord, events: list[Happening], node: str | None = None
) -> News:
    incident = without_tenant_text(view(store, tracked))
    finding = incident.finding
    return News(events, finding.node or node, incident, team_of(teams, finding.owner, finding.layer))


class Gathering:
    def __init__(self, store: Store, now: float) -> None:
        self._store, self._now = store, now
        self._fresh: list[Pending] = []
        self._held_long_enough: list[Pending] = []
        by_topic = defaultdict(list)
        for key, since, data in Outbox(store.db).notes():
            note = _notes.decode(data)
            by_topic[note.topic].append(Pending(key, since, note))
        for topic, pending in by_topic.items():
            held_until = (store.db.fact(_last_digest(topic)) or float("-inf")) + FOLLOW_UP_EVERY
            if pending[0].since >= held_until or held_until > now + FOLLOW_UP_EVERY:  # or the clock was set back
                self._fresh += pending
            elif now >= held_until:
                self._held_long_enough += pending

    @property
    def under_way(self) -> bool:
        return bool(self._fresh)

    def ripe(self) -> list[Pending]:
        ages = [abs(self._now - pending.since) for pending in self._fresh]
        quiet, at_most = (QUIET_IN_A_STORM, AT_MOST_IN_A_STORM) if _storms(self._fresh) else (QUIET, AT_MOST)
        over = ages and (min(ages) >= quiet or max(ages) >= at_most)
        return sorted(self._held_long_enough + (self._fresh if over else []), key=lambda pending: pending.key)

    def told(self, pending: Sequence[Pending]) -> None:
        """More of a storm's kind now wait for a follow-up."""
        followed_up = {other.key for other in self._held_long_enough}
        for topic in _storms(pending) | {other.note.topic for other in pending if other.key in followed_up}:
            self._store.db.set_fact(_last_digest(topic), self._now)


def _storms(pending: Sequence[Pending]) -> set[str]:
    subjects = defaultdict(set)
    for one in pending:
        subjects[one.note.topic].add(one.note.subject)
    return {topic for topic, distinct in subjects.items() if len(distinct) > 1}


def _last_digest(topic: str) -> str:
    return f"alerts_digest {topic}"
