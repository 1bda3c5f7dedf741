"""The fleet's present state, from incidents and upload times alone. It diagnoses nothing, so a scrape is cheap."""

from collections import defaultdict
from typing import Literal

from harbor_slurm.cases.silence import MISSED_HEARTBEATS, silence_limit
from harbor_slurm.store.scrape import LiveIncident
from harbor_slurm.store.store import Store

NodeState = Literal["maintenance", "absent", "drained", "silent", "faulty", "affected", "reporting"]
Step = Literal["drain", "resume"]
ABSENT_AFTER = 7 * 86_400  # the store remembers a retired node for a year, and that should not page for as long


class Gauges:
    """The live incidents and each node's state, at one moment."""

    def __init__(self, store: Store, now: float) -> None:
        scrape, self._now = store.scrape, now
        self.incidents = scrape.live_incidents()
        self._planned, self._drained = store.maintenance.nodes_under_way(now), store.audit.drained_nodes()
        self._powered_down = store.powered_down.nodes()
        unrepaired = [incident for incident in self.incidents if incident.state != "verified"]
        self._faulty = {incident.finding.node for incident in unrepaired}
        self._affected = {node for incident in unrepaired for node in incident.nodes}
        self.nodes = {node: self._state(node, heard, beat) for node, heard, beat in scrape.nodes()}

    def _state(self, node: str, heard: float, beat: float | None) -> NodeState:
        if node in self._planned:
            return "maintenance"
        if self._now - heard > ABSENT_AFTER:
            return "absent"
        if node in self._drained:
            return "drained"
        has_recorder = beat is not None and heard - beat <= MISSED_HEARTBEATS
        if self._now - heard > silence_limit(has_recorder):
            return "absent" if node in self._powered_down else "silent"
        return "faulty" if node in self._faulty else "affected" if node in self._affected else "reporting"

    def waiting(self) -> dict[Step, list[float]]:
        """Returns, for each step that an operator must take, the time since which each node has waited for it."""
        by_node: dict[str, list[LiveIncident]] = defaultdict(list)
        for incident in self.incidents:
            if incident.finding.node and incident.finding.node not in self._planned:
                by_node[incident.finding.node].append(incident)
        waits: dict[Step, list[float]] = {"drain": [], "resume": []}
        for node, own in by_node.items():
            if node in self._drained:
                if all(incident.state == "verified" for incident in own):
                    waits["resume"].append(max(incident.changed for incident in own))
            elif since := [incident.changed for incident in own if incident.state == "open" and incident.finding.drain]:
                waits["drain"].append(min(since))
        return waits
