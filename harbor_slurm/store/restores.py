"""Deals with what a restore leaves behind: incident numbers that are already taken, and a time with no evidence."""

import math
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.store.base import Database
from harbor_slurm.store.facts import Fact, FactGroup
from harbor_slurm.store.marker import Known, Marker
from harbor_slurm.util.errors import Unreachable

IDENTITY, _TAKEN, _RESTORED_AT = "identity", "incidents_taken", "restored at"  # keys of facts
LAST_INCIDENT = f"""select coalesce(max(number), 0) from (
    select max(id) as number from incidents union all select value from facts where key = '{_TAKEN}') as taken"""
UNKNOWN_INCIDENTS = 1000  # numbers to skip at least, where it is not known how many were given out
IN_TRANSIT = 60  # seconds after a job's end in which its evidence may still be on its way


class Numbers(NamedTuple):
    """Says which store it is, and the last incident number that it gave out."""

    identity: float | None
    last_incident: int


def after_restore(
    backup: Numbers, predecessors: Sequence[Numbers], node_count: int, last_heard: float, now: float
) -> tuple[Numbers, dict[str, float]]:
    """Returns the numbers of a restored store, and the facts to write into it.

    `predecessors` are from the store that it replaces and from the marker, as far as those can be read.
    """
    identity, last = backup
    is_known = any(numbers.identity == identity if identity else not node_count for numbers in predecessors)
    if not is_known:  # as on a new host: leave room for an incident on every node on every day since
        days = max(now - last_heard, 0) // 86_400 + 1
        last = math.ceil((last + UNKNOWN_INCIDENTS + node_count * days) / 1000) * 1000
    last = max([last, *(numbers.last_incident for numbers in predecessors)])
    return Numbers(identity, last), {_TAKEN: last, f"{_RESTORED_AT} {now:.0f}": last_heard}


class IncidentNumbers:
    """Gives out incident numbers. The marker has the last one too, so that none is reused after a restore."""

    def __init__(self, db: Database, marker: Marker | None) -> None:
        self._db, self._marker = db, marker or Marker(())

    def take(self) -> int:
        """Returns the next number. Call it within the transaction that saves the incident."""
        number = self._last() + 1

        def note(known: Known) -> None:
            known.last_incident = max(known.last_incident, number)

        self._marker.change(note)
        return number

    def reconcile(self, location: str) -> None:
        """Makes a store that has just been opened and its marker agree."""
        marked, identity = (self._marker.read() or Known()).last_incident, Fact(self._db, IDENTITY)
        with suppress(Unreachable):  # a full disk must not keep the store from being read
            if identity.get() is None:
                identity.set(secrets.randbits(52))
            if marked > self._last():  # an older copy was put in its place by hand
                Fact(self._db, _TAKEN).set(marked)
        own_identity, last = identity.get(), max(marked, self._last())

        def note(known: Known) -> None:
            known.path, known.identity, known.last_incident = location, own_identity, max(known.last_incident, last)

        self._marker.change(note)

    def _last(self) -> int:
        return int(self._db.query_one(LAST_INCIDENT)[0])


class Restores:
    """The periods between a backup and its restore, whose evidence is lost."""

    def __init__(self, db: Database) -> None:
        self._facts = FactGroup(db, _RESTORED_AT)

    def lost_evidence_of(self, attempt: Attempt, has_prolog: bool, has_epilog: bool) -> bool:
        """Whether a restore lost some of what one node sent about the attempt.

        If the store has a Prolog from after the backup, that was sent after the restore, and so was all that followed.
        """
        start, end = attempt.start or 0, (attempt.finished and attempt.end) or math.inf
        for restored_at, backed_up in self._facts.all().items():
            overlaps = start < float(restored_at) and end > backed_up - IN_TRANSIT
            if overlaps and not (has_prolog and start > backed_up) and not (has_epilog and end <= backed_up):
                return True
        return False
