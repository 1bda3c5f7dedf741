"""Reads what happened to a node or an incident out of the audit log."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from harbor_slurm.features.export.api import Downtime, History, Replacement
from harbor_slurm.features.incidents.views import verifications_of, view
from harbor_slurm.model.diagnosis import epoch, iso
from harbor_slurm.model.incident import LIVE, Entry, Verification
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store


def of_node(store: Store, node: str, since: float, until: float) -> History:
    """Returns a node's history over a period, with every incident that touched it then."""
    entries = {entry.id: entry for entry in store.audit.of_node(node, since, until)}
    shared = [record for record in store.incidents.changed_since(since) if node in record.incident.nodes]
    records = {
        record.incident.id: record
        for record in (*store.incidents.on_node(node), *shared)
        if epoch(record.incident.opened) <= until
        and (record.incident.state in LIVE or max(record.changed, record.seen) >= since)
    }
    for number in {entry.incident for entry in entries.values()}:  # its part may have been moved to another node
        if number and (moved := store.incidents.get(number)):
            records[number] = moved
    for number in records:
        entries |= {entry.id: entry for entry in store.audit.of_incident(number) if since <= epoch(entry.at) <= until}
    verifications = store.audit.verifications(node, since, until)
    incidents, log = [records[key] for key in sorted(records)], [entries[key] for key in sorted(entries)]
    return _history(store, node, since, until, incidents, log, verifications)


def of_incident(store: Store, record: IncidentRecord, now: float) -> History:
    """Returns an incident's history, from its opening to its end or to now."""
    incident, entries = record.incident, store.audit.of_incident(record.incident.id)
    since = epoch(incident.opened)
    until = max(now if incident.state in LIVE else record.changed, since, *(epoch(entry.at) for entry in entries))
    verifications = verifications_of(store, incident, until)
    return _history(store, incident.finding.node, since, until, [record], entries, verifications)


def _history(
    store: Store,
    node: str | None,
    since: float,
    until: float,
    records: list[IncidentRecord],
    entries: list[Entry],
    verifications: list[Verification],
) -> History:
    downtime = [
        Downtime(why, iso(first), iso(last), int(last) - int(first), end > until)
        for start, end, why in (sorted(_out_of_service(store, node, until)) if node else ())
        if (first := max(start, since)) <= (last := min(end, until))
    ]
    seconds, counted_to = 0.0, 0.0
    for period in downtime:
        seconds += max(epoch(period.until) - max(epoch(period.since), counted_to), 0)
        counted_to = max(counted_to, epoch(period.until))
    return History(
        node=node,
        since=iso(since),
        until=iso(until),
        seconds_down=int(seconds),
        downtime=downtime,
        incidents=[view(store, record) for record in records],
        replacements=_replacements(store, records, entries),
        verifications=verifications,
        history=entries,
    )


def _out_of_service(
    store: Store, node: str, until: float
) -> Iterator[tuple[float, float, Literal["drained", "maintenance"]]]:
    """Yields each drain and maintenance window. It reads the whole log, as a drain may begin before the period."""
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


def _replacements(store: Store, records: list[IncidentRecord], entries: list[Entry]) -> list[Replacement]:
    """Lists the parts that were swapped. An incident's finding names only its newest, so the log gives the others."""
    in_the_period, by_part = {entry.id for entry in entries}, dict[tuple[str, str], Replacement]()
    for incident in (record.incident for record in records):
        installed = incident.finding
        for entry in store.audit.of_incident(incident.id):
            if entry.action in ("opened", "reopened") and entry.evidence:
                installed = entry.evidence[0]
            elif entry.action == "replaced":
                new = entry.words.rpartition(" by ")[2]
                if entry.id in in_the_period:  # each of the part's incidents records it, and it is listed once
                    fields = (
                        entry.at,
                        incident.id,
                        installed.part,
                        installed.device,
                        installed.uuid,
                        installed.serial,
                        new,
                    )
                    by_part.setdefault((installed.part, new), Replacement(*fields))
                installed = replace(installed, uuid=new, serial=None)
    return sorted(by_part.values(), key=lambda replacement: replacement.at)
