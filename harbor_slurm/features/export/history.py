"""What happened to a node or an incident over a period. Its JSON is in packs: fields may be added, never removed."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.features.incidents.views import view
from harbor_slurm.model.diagnosis import epoch, iso
from harbor_slurm.model.incident import LIVE, Entry, Incident, Verification
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store


class Downtime(Struct):
    why: Literal["drained", "maintenance"]
    since: str
    until: str
    seconds: int
    ongoing: bool  # at the period's end


class Replacement(Struct):
    at: str
    incident: int
    part: str
    device: str | None
    old: str | None  # a UUID or GUID, as is `new`
    old_serial: str | None
    new: str


class History(Struct, kw_only=True):
    schema: int = 1
    node: str | None
    since: str
    until: str
    seconds_down: int  # a drain during maintenance counts once
    downtime: list[Downtime]
    incidents: list[Incident]
    replacements: list[Replacement]
    verifications: list[Verification]
    history: list[Entry]


def of_node(store: Store, node: str, since: float, until: float) -> History:
    history = {entry.id: entry for entry in store.audit.of_node(node, since, until)}
    shared = [record for record in store.incidents.changed_since(since) if node in record.incident.nodes]
    tracked = {
        record.incident.id: record
        for record in (*store.incidents.on_node(node), *shared)
        if epoch(record.incident.opened) <= until
        and (record.incident.state in LIVE or max(record.changed, record.seen) >= since)
    }
    for number in {entry.incident for entry in history.values()}:  # its part may have been moved to another node
        if number and (moved := store.incidents.get(number)):
            tracked[number] = moved
    for number in tracked:
        history |= {entry.id: entry for entry in store.audit.of_incident(number) if since <= epoch(entry.at) <= until}
    verifications = store.audit.verifications(node, since, until)
    incidents, entries = [tracked[key] for key in sorted(tracked)], [history[key] for key in sorted(history)]
    return _chronicle(store, node, since, until, incidents, entries, verifications)


def of_incident(store: Store, tracked: IncidentRecord, now: float) -> History:
    incident, history = tracked.incident, store.audit.of_incident(tracked.incident.id)
    since = epoch(incident.opened)
    until = max(now if incident.state in LIVE else tracked.changed, since, *(epoch(entry.at) for entry in history))
    verifications = verifications_of(store, incident, until)
    return _chronicle(store, incident.finding.node, since, until, [tracked], history, verifications)


def verifications_of(store: Store, incident: Incident, until: float) -> list[Verification]:
    """Oldest first, each with only this incident's check. A shared part is verified under its own id."""
    subjects = {incident.finding.part, incident.finding.node, *incident.nodes}
    subjects |= {entry.node for entry in store.audit.of_incident(incident.id)}
    found = [
        replace(verification, checks=own)
        for subject in sorted(filter(None, subjects))
        for verification in store.audit.verifications(subject, epoch(incident.opened), until + 1)
        if (own := [check for check in verification.checks if check.incident == incident.id])
    ]
    return sorted(found, key=lambda verification: verification.at)


def _chronicle(
    store: Store,
    node: str | None,
    since: float,
    until: float,
    tracked: list[IncidentRecord],
    history: list[Entry],
    verifications: list[Verification],
) -> History:
    downtime = [
        Downtime(why, iso(first), iso(last), int(last) - int(first), end > until)
        for start, end, why in (sorted(_out_of_service(store, node, until)) if node else ())
        if (first := max(start, since)) <= (last := min(end, until))
    ]
    seconds, counted_to = 0.0, 0.0
    for spell in downtime:
        seconds += max(epoch(spell.until) - max(epoch(spell.since), counted_to), 0)
        counted_to = max(counted_to, epoch(spell.until))
    return History(
        node=node,
        since=iso(since),
        until=iso(until),
        seconds_down=int(seconds),
        downtime=downtime,
        incidents=[view(store, record) for record in tracked],
        replacements=_replacements(store, tracked, history),
        verifications=verifications,
        history=history,
    )


def _out_of_service(
    store: Store, node: str, until: float
) -> Iterator[tuple[float, float, Literal["drained", "maintenance"]]]:
    """From the log's beginning, since a drain may have begun before the period."""
    drained = None
    for entry in store.audit.of_node(node, 0, until + 1):
        if entry.action == "drained" and drained is None:
            drained = epoch(entry.at)
        elif entry.action in ("resumed", "resumed-unverified") and drained is not None:
            yield drained, epoch(entry.at), "drained"
            drained = None
    if drained is not None:
        yield drained, float("inf"), "drained"
    for start, end in store.maintenance.times_of(node):
        yield start, end, "maintenance"


def _replacements(store: Store, tracked: list[IncidentRecord], history: list[Entry]) -> list[Replacement]:
    """An incident's own finding is its latest, so the part that was taken out is looked up in its past."""
    in_the_period, found = {entry.id for entry in history}, dict[tuple[str, str], Replacement]()
    for incident in (record.incident for record in tracked):
        sitting = incident.finding
        for entry in store.audit.of_incident(incident.id):
            if entry.action in ("opened", "reopened") and entry.evidence:
                sitting = entry.evidence[0]
            elif entry.action == "replaced":
                new = entry.words.rpartition(" by ")[2]
                if entry.id in in_the_period:  # each of a part's incidents tells of it
                    told = (entry.at, incident.id, sitting.part, sitting.device, sitting.uuid, sitting.serial, new)
                    found.setdefault((sitting.part, new), Replacement(*told))
                sitting = replace(sitting, uuid=new, serial=None)
    return sorted(found.values(), key=lambda replacement: replacement.at)
