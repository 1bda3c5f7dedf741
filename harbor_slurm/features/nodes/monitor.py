"""Evaluates the nodes that have sent new evidence, and files what it shows. Only the monitor task calls this."""

import logging
from collections.abc import Sequence

from harbor_slurm.diagnosis.results import NodeResult
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.incidents.manager import IncidentManager
from harbor_slurm.features.nodes import overview
from harbor_slurm.model.case import Case
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import HarborError

log = logging.getLogger(__name__)
AT_ONCE = 16  # nodes in one case
AGAIN_AFTER = 65  # seconds, by when a condition that had only begun has lasted long enough to count


class HealthMonitor:
    """Keeps incidents and the fleet's overview up to date with the nodes' own evidence."""

    def __init__(self, store: Store, diagnoser: Diagnoser, incidents: IncidentManager) -> None:
        self._store, self._diagnoser, self._incidents, self._clock = store, diagnoser, incidents, diagnoser.clock
        self._states = store.node_states
        self._again_at: dict[str, float] = {}  # by node, for those that have changed
        self.newly_faulty: set[str] = set()  # nodes whose jobs have not been diagnosed since an incident opened

    def backlog(self) -> int:
        """Returns how many nodes have sent evidence since they were last evaluated."""
        return self._states.count_pending()

    def evaluate_next(self, changed_only: bool) -> bool:
        """Evaluates a few nodes: first those that have changed, then those that have waited longest.

        Returns False if none was waiting.
        """
        now = self._clock()
        self._states.mark_pending(due := [node for node, at in self._again_at.items() if at <= now])
        for node in due:
            del self._again_at[node]
        pending = self._states.pending(changed_only, AT_ONCE)
        self._again_at |= {node: now + AGAIN_AFTER for node, changed in pending if changed}
        # What planned work does to one node is no sign of anything that it shares with another.
        planned = [node for node, _ in pending if self._store.maintenance.covers(node, now)]
        for nodes in filter(None, (planned, [node for node, _ in pending if node not in planned])):
            self._evaluate(nodes)
        return bool(pending)

    def examine(self, nodes: Sequence[str]) -> NodeResult:
        """Matches the signatures against the nodes' latest evidence. It only reads, so any thread may call it."""
        self._diagnoser.reload_site_files()
        return NodeResult(nodes, self._diagnoser.examine(self._diagnoser.case_of_nodes(nodes)))

    def file(self, result: NodeResult) -> None:
        """Opens or updates the nodes' incidents, and saves their states for the overview."""
        audit = self._store.audit
        known = audit.latest()
        self._incidents.file_nodes(result.nodes, self._case_with_peers, result.matches)
        overview.save_states(self._store, result.matches, result.nodes, self._clock())
        opened = (entry for entry in audit.after(known) if entry.action in ("opened", "reopened"))
        self.newly_faulty.update([entry.node for entry in opened if entry.node])

    def _evaluate(self, nodes: Sequence[str]) -> None:
        """Takes the nodes one by one if Harbor fails on them together, so that one cannot hide the others' faults."""
        try:
            self._states.mark_evaluated(nodes)
            self.file(self.examine(nodes))
        except HarborError:
            raise
        except Exception:
            if len(nodes) == 1:
                log.exception("%s could not be evaluated", nodes[0])
            for node in nodes if len(nodes) > 1 else ():
                self._evaluate([node])

    def _case_with_peers(self, nodes: Sequence[str]) -> Case:
        case = self._diagnoser.case_of_nodes(nodes)
        self._diagnoser.examine(case)  # which adds the peer nodes
        return case
