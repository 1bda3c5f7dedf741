"""An incident's changes of state. Each is saved together with its line in the audit log."""

from harbor_slurm.features.incidents.escalation import stronger_fix
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import HARBOR, LIVE, Action, State
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Code, Refused


def find(store: Store, incident: int) -> IncidentRecord:
    if tracked := store.incidents.get(incident):
        return tracked
    raise BadInput(f"there is no incident {incident}; `harbor incidents` lists them", code=Code.NO_INCIDENT)


def live_on(store: Store, node: str) -> list[IncidentRecord]:
    return [record for record in store.incidents.on_node(node) if record.incident.state in LIVE]


def note(
    store: Store,
    tracked: IncidentRecord,
    now: float,
    who: str,
    action: Action,
    words: str,
    evidence: list[Finding] | None = None,
    state: State | None = None,
) -> None:
    with store.transaction():
        if state:
            tracked.incident.state, tracked.changed = state, now
        store.incidents.save(tracked)
        store.audit.add(now, who, action, words, tracked.incident.id, tracked.incident.finding.node, evidence)


def recur(
    store: Store,
    tracked: IncidentRecord,
    finding: Finding,
    now: float,
    moved: bool,
    another_part: bool,
    was_replaced: bool,
) -> None:
    incident, old = tracked.incident, tracked.incident.finding
    if moved and tracked.moved_to != finding.part:
        note(store, tracked, now, HARBOR, "moved", f"{finding.uuid} is now {finding.device} on {finding.node}")
    if another_part and not was_replaced:
        note(store, tracked, now, HARBOR, "replaced", f"{old.device}: {old.uuid} by {finding.uuid}")
    tracked.failed_repairs += tracked.repaired
    tracked.slot_failures = 0 if moved else tracked.slot_failures + (another_part or bool(tracked.slot_failures))
    when = "on probation" if incident.probation else f"after it was {incident.state}"
    words = "it followed the part" if moved else "the new part shows it too" if another_part else f"seen again {when}"
    still_out = not moved and (incident.state == "drained" or (incident.state == "verified" and tracked.was_drained))
    incident.finding, incident.probation, incident.recurrences = finding, 0, incident.recurrences + 1
    incident.fix = stronger_fix(finding, tracked.failed_repairs, tracked.slot_failures, moved)
    tracked.overruled &= not (tracked.repaired or moved)
    tracked.replacement_id, tracked.moved_to, tracked.repaired, tracked.cleared = "", "", False, False
    tracked.was_drained = still_out
    note(store, tracked, now, HARBOR, "reopened", words, [finding], "drained" if still_out else "open")


def dismiss(store: Store, incident: int, now: float, who: str, reason: str) -> IncidentRecord:
    with store.transaction():
        tracked = find(store, incident)
        if tracked.incident.state not in LIVE:
            raise Refused(f"incident {incident} is {tracked.incident.state} already")
        tracked.repaired_at, tracked.suppressed, tracked.cleared = now, True, False
        note(store, tracked, now, who, "dismissed", reason, [tracked.incident.finding], "dismissed")
        return tracked


def withdraw(store: Store, tracked: IncidentRecord, now: float, why: str, for_good: bool = True) -> None:
    """`for_good`: it stays so for as long as the fault shows without a break."""
    tracked.repaired_at, tracked.suppressed, tracked.cleared = now, False, not for_good
    note(store, tracked, now, HARBOR, "withdrawn", why, state="dismissed")


def close_as_replaced(store: Store, tracked: IncidentRecord, now: float) -> None:
    tracked.repaired_at, tracked.suppressed = tracked.replaced_at, True
    note(store, tracked, now, HARBOR, "closed", "the faulty part is no longer in the node", state="closed")


def awaiting_resume(store: Store, tracked: IncidentRecord) -> list[str]:
    """The nodes that are still drained for a shared part's fault."""
    return sorted(store.audit.drained_nodes().intersection(tracked.drained_for)) if tracked.drained_for else []


def drained(store: Store, node: str, now: float, who: str, words: str, evidence: list[Finding] | None = None) -> None:
    with store.transaction():
        live = live_on(store, node)
        for tracked in live:
            tracked.was_drained = True
            state: State = "verified" if tracked.incident.state == "verified" else "drained"
            note(store, tracked, now, who, "drained", words, evidence or [tracked.incident.finding], state)
        if not live:
            store.audit.add(now, who, "drained", words, node=node, evidence=evidence)


def resumed(store: Store, node: str, now: float, who: str, words: str, probation: int, closes_all: bool) -> None:
    """`closes_all`: an operator has taken the unverified ones upon themselves."""
    with store.transaction():
        live = live_on(store, node)
        for tracked in live:
            tracked.was_drained = False
            if tracked.incident.state == "verified" or closes_all:
                tracked.overruled = tracked.incident.state != "verified"
                tracked.repaired_at, tracked.suppressed = tracked.repaired_at if tracked.repaired else now, True
                tracked.incident.probation = probation
                note(store, tracked, now, who, "resumed", words, state="closed")
            elif tracked.replaced_at:
                note(store, tracked, now, who, "resumed", words)
                close_as_replaced(store, tracked, now)
            else:
                tracked.overruled = True
                note(store, tracked, now, who, "resumed-unverified", words, [tracked.incident.finding], "open")
        if not live:
            store.audit.add(now, who, "resumed", words, node=node)
        for shared in (record for record in store.incidents.live() if node in record.drained_for):
            shared.drained_for.remove(node)
            store.incidents.save(shared)
            if shared.incident.state == "verified" and not awaiting_resume(store, shared):
                note(store, shared, now, HARBOR, "closed", "verified, and its nodes are in service", state="closed")
