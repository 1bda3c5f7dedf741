"""How the fleet stands, from incidents and the times of uploads alone. No evidence is judged, so it is cheap."""

from collections import defaultdict
from typing import Literal

from harbor_slurm.cases.silence import MISSED_HEARTBEATS, patience
from harbor_slurm.store.powered_down import PoweredDown
from harbor_slurm.store.scrape import LiveIncident, Scrape
from harbor_slurm.store.store import Store

NodeState = Literal["maintenance", "absent", "drained", "silent", "faulty", "affected", "reporting"]
Step = Literal["drain", "resume"]
ABSENT_AFTER = 7 * 86_400  # the store remembers a retired node for a year, and that should not page for as long


class Gauges:
    def __init__(self, store: Store, now: float) -> None:
        scrape, self._now = Scrape(store.db), now
        self.incidents = scrape.live_incidents()
        self._planned, self._drained = store.maintenance.nodes_under_way(now), store.audit.drained_nodes()
        self._powered_down = PoweredDown(store.db).nodes()
        unmended = [live_incident for live_incident in self.incidents if live_incident.state != "verified"]
        self._faulty = {live_incident.finding.node for live_incident in unmended}
        self._affected = {node for live_incident in unmended for node in live_incident.nodes}
        self.nodes = {node: self._state(node, heard, beat) for node, heard, beat in scrape.nodes()}

    def _state(self, node: str, heard: float, beat: float | None) -> NodeState:
        if node in self._planned:
            return "maintenance"
        if self._now - heard > ABSENT_AFTER:
            return "absent"
        if node in self._drained:
            return "drained"
        has_recorder = beat is not None and heard - beat <= MISSED_HEARTBEATS
        if self._now - heard > patience(has_recorder):
            return "absent" if node in self._powered_down else "silent"
        return "faulty" if node in self._faulty else "affected" if node in self._affected else "reporting"

    def waiting(self) -> dict[Step, list[float]]:
        """For each node that waits for an operator, since when."""
        by_node: dict[str, list[LiveIncident]] = defaultdict(list)
        for live_incident in self.incidents:
            if live_incident.finding.node and live_incident.finding.node not in self._planned:
                by_node[live_incident.finding.node].append(live_incident)
        found: dict[Step, list[float]] = {"drain": [], "resume": []}
        for node, own in by_node.items():
            if node in self._drained:
                if all(live_incident.state == "verified" for live_incident in own):
                    found["resume"].append(max(live_incident.changed for live_incident in own))
            elif since := [
                live_incident.changed
                for live_incident in own
                if live_incident.state == "open" and live_incident.finding.drain
            ]:
                found["drain"].append(min(since))
        return found
