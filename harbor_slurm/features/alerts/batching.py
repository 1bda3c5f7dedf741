"""Decides which entries of the audit log deserve an alert, and how long they wait for more of their kind.

A storm is several incidents of one signature at once. It goes out as one digest, and its stragglers as a follow-up.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from harbor_slurm.features.alerts.news import AlertEvent
from harbor_slurm.model.incident import STANDING_APPROVAL, Entry
from harbor_slurm.store.store import Store

# A batch is due once no note has come for QUIET seconds, or its oldest note has waited LONGEST_WAIT.
QUIET = 8
QUIET_IN_A_STORM = 25  # nodes report up to a heartbeat apart
LONGEST_WAIT = 45
LONGEST_WAIT_IN_A_STORM = 150  # slow readings come a minute apart, and a large fleet takes time to evaluate
FOLLOW_UP_EVERY = 15 * 60


class Note(Struct, kw_only=True):
    """An entry of the audit log that waits to become part of a message. The outbox stores it in this form."""

    version: int = 1
    topic: str  # notes of one topic make a storm
    event: AlertEvent
    incident: int | None
    node: str | None
    layers: list[str]

    @property
    def subject(self) -> tuple[object, ...]:
        """Notes with the same subject become one item of a message."""
        return self.topic, self.incident or self.node


class QueuedNote(NamedTuple):
    """A note, with its key in the outbox and the time at which it was queued."""

    key: int
    since: float
    note: Note


_notes = msgspec.json.Decoder(Note)


def note_of(store: Store, entry: Entry) -> Note | None:
    """Returns None for an entry that needs nobody's attention."""
    of_a_fault = entry.action in ("opened", "reopened") or (entry.action == "revised" and bool(entry.evidence))
    drained = entry.action == "drained" and entry.who == STANDING_APPROVAL
    worse = entry.action == "maintenance-ended" and entry.changes
    if not (of_a_fault or drained or worse or entry.action == "resumed-unverified"):
        return None
    record = store.incidents.get(entry.incident) if entry.incident and not worse else None
    if of_a_fault and not record:
        return None
    signature = record.incident.finding.signature if record else ""
    topic = f"maintenance {entry.id}" if worse else signature if of_a_fault or drained else f"resumed {signature}"
    # These entries may quote a finding's summary, which can hold a tenant's text.
    words = "" if of_a_fault or drained else entry.words
    return Note(
        topic=topic,
        event=AlertEvent(entry.action, entry.at, entry.who, words, entry.changes),
        incident=entry.incident if record else None,
        node=entry.node,
        layers=[finding.layer for finding in entry.evidence],
    )


def incidents_with_notes(store: Store) -> set[int | None]:
    """Returns the incidents that a message is about to be made of."""
    return {_notes.decode(data).incident for _, _, data in store.outbox.notes()}


class Batch:
    """The notes that wait in the outbox at one moment."""

    def __init__(self, store: Store, now: float, quiet: float = QUIET) -> None:
        """Another value of `quiet` scales the other three waits with it."""
        self._store, self._now, self._scale = store, now, quiet / QUIET
        self._fresh: list[QueuedNote] = []
        self._follow_ups: list[QueuedNote] = []  # held back after a digest of their topic, and due by now
        by_topic = defaultdict(list)
        for key, since, data in store.outbox.notes():
            note = _notes.decode(data)
            by_topic[note.topic].append(QueuedNote(key, since, note))
        for topic, notes in by_topic.items():
            held_until = (store.facts.last_digest(topic).get() or float("-inf")) + FOLLOW_UP_EVERY
            clock_was_set_back = held_until > now + FOLLOW_UP_EVERY
            if notes[0].since >= held_until or clock_was_set_back:
                self._fresh += notes
            elif now >= held_until:
                self._follow_ups += notes

    @property
    def is_collecting(self) -> bool:
        """Whether notes are waiting for more of their kind."""
        return bool(self._fresh)

    def due(self) -> list[QueuedNote]:
        """Returns the notes that have waited long enough, oldest first."""
        ages = [abs(self._now - queued.since) for queued in self._fresh]
        quiet, longest = (QUIET_IN_A_STORM, LONGEST_WAIT_IN_A_STORM) if _storms(self._fresh) else (QUIET, LONGEST_WAIT)
        is_over = ages and (min(ages) >= quiet * self._scale or max(ages) >= longest * self._scale)
        return sorted(self._follow_ups + (self._fresh if is_over else []), key=lambda queued: queued.key)

    def record_digests(self, announced: Sequence[QueuedNote]) -> None:
        """Records which topics have just had a digest or a follow-up, so that their next notes are held back."""
        follow_ups = {queued.key for queued in self._follow_ups}
        for topic in _storms(announced) | {queued.note.topic for queued in announced if queued.key in follow_ups}:
            self._store.facts.last_digest(topic).set(self._now)


def _storms(notes: Sequence[QueuedNote]) -> set[str]:
    """Returns the topics that have more than one subject."""
    subjects = defaultdict(set)
    for queued in notes:
        subjects[queued.note.topic].add(queued.note.subject)
    return {topic for topic, distinct in subjects.items() if len(distinct) > 1}
