"""Gives the state of a whole fleet cheaply. States are saved as nodes are evaluated; silence is worked out later."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from harbor_slurm.cases.silence import STALE, silence_limit
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.incidents.views import unquoted
from harbor_slurm.features.nodes import health
from harbor_slurm.model.case import NO_EVIDENCE, Case
from harbor_slurm.model.health import NodeHealth, State
from harbor_slurm.store.node_states import StoredStatus
from harbor_slurm.store.store import Store

AT_ONCE = 16
ALWAYS_EVALUATED = 64  # nodes; in a list this short, no saved state is trusted
STATES: tuple[State, ...] = get_args(State)
_LABELS = ("serial", "uuid")


@dataclass
class NodeStatus:
    """One node in the overview. `words` says why it is not healthy, and `gpus` has the state of each GPU."""

    node: str
    state: State
    heard: float | None
    silent: bool
    words: str = ""
    gpus: list[str] = field(default_factory=list)
    drained: bool = False
    in_maintenance: bool = False
    incidents: list[int] = field(default_factory=list)  # its own, live


def save_states(store: Store, matches: Matches, nodes: Sequence[str], now: float) -> None:
    """Saves each node's state, with its devices' serial numbers and ids for searching."""
    evaluated = health.of_batch(store, matches, nodes, lately={}, readings=False)
    statuses = [_stored_status(node, matches.case) for node in evaluated]
    with store.transaction():
        for node, status in zip(evaluated, statuses, strict=True):
            labels = (str(device.labels[key]) for device in node.devices for key in _LABELS if key in device.labels)
            if node.heard:  # a name that someone mistyped is no node
                store.node_states.save(node.node, now, status, " ".join(labels).lower())


def _stored_status(node: NodeHealth, case: Case) -> StoredStatus:
    gpus = sorted(
        (device for device in node.devices if device.kind == "gpu"), key=lambda device: (len(device.name), device.name)
    )
    words = [unquoted(finding).summary for finding in node.findings] or [
        "it could not be read in full" * (node.state == "unknown")
    ]
    silent = any(gap.name == NO_EVIDENCE for gap in node.gaps)
    limit = 0 if silent else silence_limit(node.node in case.followed)
    return StoredStatus(limit, node.state, words[0], " ".join(device.state for device in gpus))


def refresh(store: Store, diagnoser: Diagnoser, seconds: float) -> None:
    """Saves, for about so many seconds, the states that have changed with no upload, such as by a dismissal."""
    give_up, done = time.monotonic() + seconds, set[str]()
    again_after = max(STALE, store.layout.count())  # seconds; in a large fleet the health monitor takes longer
    while time.monotonic() < give_up:
        now = diagnoser.clock()
        due = store.node_states.outdated(now, again_after, len(done) + AT_ONCE)
        if not (nodes := [node for node in due if node not in done][:AT_ONCE]):
            return
        done.update(nodes)
        diagnoser.reload_site_files()
        save_states(store, diagnoser.examine(diagnoser.case_of_nodes(nodes)), nodes, now)


def fleet(store: Store, now: float) -> list[NodeStatus]:
    """Returns every node's saved state, corrected for its silence, its incidents and its recent jobs."""
    lately, drained = health.faults_under_jobs(store, now), store.audit.drained_nodes()
    planned = store.maintenance.nodes_under_way(now)
    incidents = defaultdict(list)
    for record in store.incidents.live():
        incidents[record.incident.finding.node].append(record.incident)
    statuses = []
    for node, heard, stored in store.node_states.all():
        status = _status(node, heard, stored, now)
        if node in lately and STATES.index(status.state) > STATES.index("suspect"):
            status.state, status.words = "suspect", f"lately, {lately[node][0].summary}"
        status.drained, status.in_maintenance = node in drained, node in planned
        for incident in incidents.get(node, ()):
            status.incidents.append(incident.id)
            if incident.state != "verified" and STATES.index(status.state) > STATES.index("suspect"):
                status.state, status.words = "suspect", f"not verified since: {incident.finding.summary}"
        statuses.append(status)
    return statuses


def known_to_be_healthy(store: Store, nodes: Sequence[str], now: float) -> set[str]:
    """Returns those of many nodes that need not be evaluated again for a list."""
    if len(nodes) <= ALWAYS_EVALUATED:
        return set()
    well = {status.node for status in fleet(store, now) if status.state == "healthy" and not status.incidents}
    return well.intersection(nodes) - store.node_states.changed()


def _status(node: str, heard: float | None, stored: StoredStatus | None, now: float) -> NodeStatus:
    if heard is None:
        return NodeStatus(node, "unknown", None, True, "never heard from")
    gpus = stored.gpus.split() if stored else []
    if now - heard > (stored.silence_limit if stored else STALE) or (stored and not stored.silence_limit):
        return NodeStatus(node, "unknown", heard, True, "silent", ["unknown"] * len(gpus))
    if stored is None:
        return NodeStatus(node, "unknown", heard, False, "not evaluated yet")
    return NodeStatus(node, stored.state, heard, False, stored.words, gpus)
