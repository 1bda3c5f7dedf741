"""Notices what people do in Slurm itself: a drain, a resume, a maintenance reservation."""

from collections.abc import Callable

from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.schedulers.base import NodeState, Reservation
from harbor_slurm.schedulers.slurm.control import BURN_IN
from harbor_slurm.store.store import Store

Look = Callable[[], tuple[dict[str, NodeState], list[Reservation]]]
IN_SERVICE_FOR = 600  # a verified node that was never drained waits this long for `harbor resume`


def notice(store: Store, look: Look, clock: Callable[[], float], probation: int) -> list[Reservation]:
    """Returns the reservations that it saw."""
    began = clock()
    nodes, reservations = look()
    changed = _changed(store, nodes, reservations)
    if changed:  # the two lists are not of one moment, and a burn-in changes both
        nodes, reservations = look()
    with store.transaction():
        for name in (changed & _changed(store, nodes, reservations)) - store.intents.touched_since(began, clock()):
            node = nodes[name]
            if node.drained:
                at = max(
                    min(node.since or began, clock()), store.audit.last_time(name, "resumed", "resumed-unverified")
                )
                lifecycle.drained(store, name, at, node.by or "someone", f"by hand in Slurm: {node.reason}")
            else:
                lifecycle.resumed(store, name, clock(), "someone", "by hand in Slurm", probation, closes_all=False)
        if nodes:  # sinfo leaves out a FUTURE node, and in old releases a cloud node that is off
            powered = {name for name, node in nodes.items() if not node.powered_down}
            store.powered_down.replace(set(store.layout.nodes()) - powered, clock())
        out = store.audit.drained_nodes()
        for tracked in store.incidents.live():
            incident, name = tracked.incident, tracked.incident.finding.node or ""
            if incident.state == "open" and name in out and name in nodes and nodes[name].drained:
                tracked.was_drained = True
                words = f"its node is out of service already: {nodes[name].reason}"
                lifecycle.note(store, tracked, clock(), nodes[name].by or "someone", "drained", words, state="drained")
            elif not out.isdisjoint([name, *tracked.drained_for]) or (name in nodes and nodes[name].down):
                continue
            elif incident.state == "verified" and clock() - tracked.changed > IN_SERVICE_FOR:
                incident.probation = probation
                lifecycle.note(store, tracked, clock(), HARBOR, "closed", "verified, and in service", state="closed")
    return reservations


def _changed(store: Store, nodes: dict[str, NodeState], reservations: list[Reservation]) -> set[str]:
    under_load = {
        node for reservation in reservations if reservation.name.startswith(BURN_IN) for node in reservation.nodes
    }
    was_out = store.audit.drained_nodes()
    return {name for name, node in nodes.items() if node.drained != (name in was_out) and name not in under_load}
