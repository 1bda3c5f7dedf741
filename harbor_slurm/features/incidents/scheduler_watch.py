"""Notices the drains and resumes that people make in the scheduler itself, and moves incidents along with them."""

from collections.abc import Callable

from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.schedulers.base import NodeState, Reservation
from harbor_slurm.store.store import Store

Look = Callable[[], tuple[dict[str, NodeState], list[Reservation]]]
IN_SERVICE_FOR = 600  # a verified node that was never drained waits this long for `harbor resume`


def notice(store: Store, look: Look, clock: Callable[[], float], probation: int) -> list[Reservation]:
    """Brings the store into line with the nodes that `look` reads from the scheduler. Returns the reservations."""
    began = clock()
    nodes, reservations = look()
    changed = _changed(store, nodes, reservations)
    if changed:  # the two lists are not read at one moment, and a burn-in changes both
        nodes, reservations = look()
    with store.transaction():
        for name in (changed & _changed(store, nodes, reservations)) - store.intents.touched_since(began, clock()):
            node = nodes[name]
            if node.drained:
                last_resumed = store.audit.last_time(name, "resumed", "resumed-unverified")
                at = max(min(node.since or began, clock()), last_resumed)
                lifecycle.drained(store, name, at, node.by or "someone", f"by hand in Slurm: {node.reason}")
            else:
                lifecycle.resumed(store, name, clock(), "someone", "by hand in Slurm", probation, closes_all=False)
        if nodes:  # sinfo leaves out a FUTURE node, and in old releases a cloud node that is off
            powered = {name for name, node in nodes.items() if not node.powered_down}
            store.powered_down.replace(set(store.layout.nodes()) - powered, clock())
        _advance_incidents(store, nodes, clock(), probation)
    return reservations


def _changed(store: Store, nodes: dict[str, NodeState], reservations: list[Reservation]) -> set[str]:
    """Returns the nodes that are not drained or in service as the audit log has them, except those in a burn-in."""
    under_load = {node for reservation in reservations if reservation.burn_in for node in reservation.nodes}
    was_out = store.audit.drained_nodes()
    return {name for name, node in nodes.items() if node.drained != (name in was_out) and name not in under_load}


def _advance_incidents(store: Store, nodes: dict[str, NodeState], now: float, probation: int) -> None:
    """Marks an open incident drained if its node already is, and closes a verified one whose node is in service."""
    out = store.audit.drained_nodes()
    for record in store.incidents.live():
        incident, name = record.incident, record.incident.finding.node or ""
        node = nodes.get(name)
        if incident.state == "open" and name in out and node and node.drained:
            record.was_drained = True
            words = f"its node is out of service already: {node.reason}"
            lifecycle.note(store, record, now, node.by or "someone", "drained", words, state="drained")
        elif not out.isdisjoint([name, *record.drained_for]) or (node and node.down):
            continue
        elif incident.state == "verified" and now - record.changed > IN_SERVICE_FOR:
            incident.probation = probation
            lifecycle.note(store, record, now, HARBOR, "closed", "verified, and in service", state="closed")
