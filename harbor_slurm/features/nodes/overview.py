"""The whole fleet at a glance. States are remembered as nodes are judged; silence is worked out when asked."""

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
JUDGED_AFRESH = 64
STATES: tuple[State, ...] = get_args(State)
_LABELS = ("serial", "uuid")


@dataclass
class NodeStatus:
    node: str
    state: State
    heard: float | None
    silent: bool
    words: str = ""
    gpus: list[str] = field(default_factory=list)
    drained: bool = False
    in_maintenance: bool = False
    incidents: list[int] = field(default_factory=list)  # its own, live


def remember(store: Store, matches: Matches, nodes: Sequence[str], now: float) -> None:
    judged = [
        (one, _judged(one, matches.case)) for one in health.of_batch(store, matches, nodes, lately={}, readings=False)
    ]
    with store.transaction():
        for one, state in judged:
            labels = (str(device.labels[key]) for device in one.devices for key in _LABELS if key in device.labels)
            if one.heard:  # a name that someone mistyped is no node
                store.node_states.save(one.node, now, state, " ".join(labels).lower())


def _judged(node: NodeHealth, case: Case) -> StoredStatus:
    gpus = sorted(
        (device for device in node.devices if device.kind == "gpu"), key=lambda device: (len(device.name), device.name)
    )
    words = [unquoted(finding).summary for finding in node.findings] or [
        "it could not be read in full" * (node.state == "unknown")
    ]
    silent = any(gap.name == NO_EVIDENCE for gap in node.gaps)
    waits = 0 if silent else silence_limit(node.node in case.followed)
    return StoredStatus(waits, node.state, words[0], " ".join(device.state for device in gpus))


def refresh(store: Store, diagnoser: Diagnoser, seconds: float) -> None:
    """The health monitor remembers the nodes that send a bundle. This is for the changes that come with none."""
    give_up, done = time.monotonic() + seconds, set[str]()
    again_after = max(STALE, store.layout.count())  # seconds; in a large fleet the health monitor's round takes longer
    while time.monotonic() < give_up:
        now = diagnoser.clock()
        due = store.node_states.outdated(now, again_after, len(done) + AT_ONCE)
        if not (nodes := [node for node in due if node not in done][:AT_ONCE]):
            return
        done.update(nodes)
        diagnoser.follow_the_sites_files()
        remember(store, diagnoser.examine(diagnoser.nodes(nodes)), nodes, now)


def fleet(store: Store, now: float) -> list[NodeStatus]:
    lately, drained = health.faults_under_jobs(store, now), store.audit.drained_nodes()
    planned = store.maintenance.nodes_under_way(now)
    incidents = defaultdict(list)
    for tracked in store.incidents.live():
        incidents[tracked.incident.finding.node].append(tracked.incident)
    found = []
    for node, heard, judged in store.node_states.all():
        status = _glance(node, heard, judged, now)
        if node in lately and STATES.index(status.state) > STATES.index("suspect"):
            status.state, status.words = "suspect", f"lately, {lately[node][0].summary}"
        status.drained, status.in_maintenance = node in drained, node in planned
        for incident in incidents.get(node, ()):
            status.incidents.append(incident.id)
            if incident.state != "verified" and STATES.index(status.state) > STATES.index("suspect"):
                status.state, status.words = "suspect", f"not verified since: {incident.finding.summary}"
        found.append(status)
    return found


def known_to_be_healthy(store: Store, nodes: Sequence[str], now: float) -> set[str]:
    """Of many nodes, those that need not be judged afresh for a list."""
    if len(nodes) <= JUDGED_AFRESH:
        return set()
    well = {status.node for status in fleet(store, now) if status.state == "healthy" and not status.incidents}
    return well.intersection(nodes) - store.node_states.changed()


def _glance(node: str, heard: float | None, judged: StoredStatus | None, now: float) -> NodeStatus:
    if heard is None:
        return NodeStatus(node, "unknown", None, True, "never heard from")
    gpus = judged.gpus.split() if judged else []
    if now - heard > (judged.silence_limit if judged else STALE) or (judged and not judged.silence_limit):
        return NodeStatus(node, "unknown", heard, True, "silent", ["unknown"] * len(gpus))
    if judged is None:
        return NodeStatus(node, "unknown", heard, False, "not judged yet")
    return NodeStatus(node, judged.state, heard, False, judged.words, gpus)
