"""What a restore leaves in the store: the incident numbers that are taken, and the time whose evidence was lost."""

import math
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.store.database import Database
from harbor_slurm.store.marker import Known

IDENTITY, TAKEN, _LOST = "identity", "incidents_taken", "restored at "
LAST_INCIDENT = f"""select cast(max(coalesce((select max(id) from incidents), 0),
    coalesce((select value from facts where key = '{TAKEN}'), 0)) as int)"""
UNKNOWN_INCIDENTS = 1000
ON_ITS_WAY = 60  # seconds after a job's end


class Numbers(NamedTuple):
    identity: float | None
    last_incident: int


def numbers_of(db: sqlite3.Connection) -> Numbers:
    """Of a store in any format."""
    identity = db.execute("select value from facts where key = ?", [IDENTITY]).fetchone()
    has_incidents = db.execute("select 1 from sqlite_master where name = 'incidents'").fetchone()
    return Numbers(identity and identity[0], db.execute(LAST_INCIDENT).fetchone()[0] if has_incidents else 0)


def note_restore(db: sqlite3.Connection, peer_nodes: Iterable[Numbers], now: float) -> Numbers:
    """In the restored copy. `peer_nodes` are the store that it replaces and the marker, as far as they can be read."""
    (identity, last), peer_nodes = numbers_of(db), list(peer_nodes)
    nodes, heard = db.execute("select count(*), coalesce(max(heard), 0) from nodes").fetchone()
    is_known = any(numbers.identity == identity if identity else not nodes for numbers in peer_nodes)
    if not is_known:  # as on a new host: leave room for an incident on every node on every day since
        days = max(now - heard, 0) // 86_400 + 1
        last = math.ceil((last + UNKNOWN_INCIDENTS + nodes * days) / 1000) * 1000
    last = max([last, *(numbers.last_incident for numbers in peer_nodes)])
    with db:
        db.executemany("insert or replace into facts values (?, ?)", [(TAKEN, last), (f"{_LOST}{now:.0f}", heard)])
    return Numbers(identity, last)


def new_incident_number(db: Database) -> int:
    """Call within the transaction that saves the incident."""
    number = int(db.one(LAST_INCIDENT)[0]) + 1

    def note(known: Known) -> None:
        known.last_incident = max(known.last_incident, number)

    if db.marker:
        db.marker.change(note)
    return number


def lost_evidence_of(db: Database, attempt: Attempt, has_prolog: bool, has_epilog: bool) -> bool:
    """On one node. A Prolog from after the backup was sent late, and so was all that followed it."""
    start, end = attempt.start or 0, (attempt.finished and attempt.end) or math.inf
    for key, backed_up in db.rows("select key, value from facts where key glob ?", f"{_LOST}*"):
        overlaps = start < float(key.removeprefix(_LOST)) and end > backed_up - ON_ITS_WAY
        if overlaps and not (has_prolog and start > backed_up) and not (has_epilog and end <= backed_up):
            return True
    return False
