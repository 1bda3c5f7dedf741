"""Changes an incident's state. Each change is saved together with its entry in the audit log."""

from harbor_slurm.features.incidents.escalation import stronger_fix
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import HARBOR, LIVE, Action, State
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Code, Refused


def find(store: Store, incident: int) -> IncidentRecord:
    """Returns the incident with this number, or raises BadInput."""
    if record := store.incidents.get(incident):
        return record
    raise BadInput(f"there is no incident {incident}; `harbor incidents` lists them", code=Code.NO_INCIDENT)


def live_on(store: Store, node: str) -> list[IncidentRecord]:
    """Returns the node's incidents that are open, drained or verified."""
    return [record for record in store.incidents.on_node(node) if record.incident.state in LIVE]


def note(
    store: Store,
    record: IncidentRecord,
    now: float,
    who: str,
    action: Action,
    words: str,
    evidence: list[Finding] | None = None,
    state: State | None = None,
) -> None:
    """Saves the incident, in a new `state` if one is given, and adds an entry to the audit log."""
    with store.transaction():
        if state:
            record.incident.state, record.changed = state, now
        store.incidents.save(record)
        store.audit.add(now, who, action, words, record.incident.id, record.incident.finding.node, evidence)


def recur(
    store: Store,
    record: IncidentRecord,
    finding: Finding,
    now: float,
    moved: bool,
    another_part: bool,
    was_replaced: bool,
) -> None:
    """Reopens an incident whose fault has come back, with a stronger fix.

    `moved`: the same device shows it in another slot. `another_part`: another device shows it in the same slot.
    `was_replaced`: the audit log has that replacement already.
    """
    incident, old = record.incident, record.incident.finding
    if moved and record.moved_to != finding.part:
        note(store, record, now, HARBOR, "moved", f"{finding.uuid} is now {finding.device} on {finding.node}")
    if another_part and not was_replaced:
        note(store, record, now, HARBOR, "replaced", f"{old.device}: {old.uuid} by {finding.uuid}")
    record.failed_repairs += record.repaired
    record.slot_failures = 0 if moved else record.slot_failures + (another_part or bool(record.slot_failures))
    when = "on probation" if incident.probation else f"after it was {incident.state}"
    words = "it followed the part" if moved else "the new part shows it too" if another_part else f"seen again {when}"
    still_out = not moved and (incident.state == "drained" or (incident.state == "verified" and record.was_drained))
    incident.finding, incident.probation, incident.recurrences = finding, 0, incident.recurrences + 1
    incident.fix = stronger_fix(finding, record.failed_repairs, record.slot_failures, moved)
    record.overruled &= not (record.repaired or moved)
    record.replacement_id, record.moved_to, record.repaired, record.cleared = "", "", False, False
    record.was_drained = still_out
    note(store, record, now, HARBOR, "reopened", words, [finding], "drained" if still_out else "open")


def dismiss(store: Store, incident: int, now: float, who: str, reason: str) -> IncidentRecord:
    """Closes a live incident on a person's word. Raises Refused if it has ended already."""
    with store.transaction():
        record = find(store, incident)
        if record.incident.state not in LIVE:
            raise Refused(f"incident {incident} is {record.incident.state} already")
        record.repaired_at, record.suppressed, record.cleared = now, True, False
        note(store, record, now, who, "dismissed", reason, [record.incident.finding], "dismissed")
        return record


def withdraw(store: Store, record: IncidentRecord, now: float, why: str, for_good: bool = True) -> None:
    """Dismisses an incident that Harbor should not have opened.

    With `for_good`, it does not reopen for as long as the fault shows without a break.
    """
    record.repaired_at, record.suppressed, record.cleared = now, False, not for_good
    note(store, record, now, HARBOR, "withdrawn", why, state="dismissed")


def close_as_replaced(store: Store, record: IncidentRecord, now: float) -> None:
    """Closes an incident whose faulty part has left the node."""
    record.repaired_at, record.suppressed = record.replaced_at, True
    note(store, record, now, HARBOR, "closed", "the faulty part is no longer in the node", state="closed")


def awaiting_resume(store: Store, record: IncidentRecord) -> list[str]:
    """Returns the nodes that are still drained for a shared part's fault."""
    return sorted(store.audit.drained_nodes().intersection(record.drained_for)) if record.drained_for else []


def drained(store: Store, node: str, now: float, who: str, words: str, evidence: list[Finding] | None = None) -> None:
    """Records that a node has left service, in each of its live incidents."""
    with store.transaction():
        live = live_on(store, node)
        for record in live:
            record.was_drained = True
            state: State = "verified" if record.incident.state == "verified" else "drained"
            note(store, record, now, who, "drained", words, evidence or [record.incident.finding], state)
        if not live:
            store.audit.add(now, who, "drained", words, node=node, evidence=evidence)


def resumed(store: Store, node: str, now: float, who: str, words: str, probation: int, closes_all: bool) -> None:
    """Records that a node is back in service. Its verified incidents close and go on probation.

    With `closes_all`, an operator has overruled the unverified ones, and those close too.
    """
    with store.transaction():
        live = live_on(store, node)
        for record in live:
            record.was_drained = False
            if record.incident.state == "verified" or closes_all:
                record.overruled = record.incident.state != "verified"
                record.repaired_at, record.suppressed = record.repaired_at if record.repaired else now, True
                record.incident.probation = probation
                note(store, record, now, who, "resumed", words, state="closed")
            elif record.replaced_at:
                note(store, record, now, who, "resumed", words)
                close_as_replaced(store, record, now)
            else:
                record.overruled = True
                note(store, record, now, who, "resumed-unverified", words, [record.incident.finding], "open")
        if not live:
            store.audit.add(now, who, "resumed", words, node=node)
        for shared in (record for record in store.incidents.live() if node in record.drained_for):
            shared.drained_for.remove(node)
            store.incidents.save(shared)
            if shared.incident.state == "verified" and not awaiting_resume(store, shared):
                note(store, shared, now, HARBOR, "closed", "verified, and its nodes are in service", state="closed")
