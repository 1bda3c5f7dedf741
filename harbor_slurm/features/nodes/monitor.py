"""Keeps incidents up with the evidence that arrives, without anyone asking."""

import logging
import time
from collections.abc import Sequence

from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.nodes import overview
from harbor_slurm.model.case import Case
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import HarborError

log = logging.getLogger(__name__)
AT_ONCE = 16
RUNNING_EVERY = 60
AGAIN_AFTER = 65  # by when a spell that had only begun has lasted
LIST_EVERY, LONG_LIST = 15, 200  # seconds, for this many running jobs


class HealthMonitor:
    def __init__(self, store: Store, diagnoser: Diagnoser) -> None:
        self._store, self._diagnoser, self._clock = store, diagnoser, diagnoser.clock
        self._looked: dict[int, float] = {}  # at each running attempt
        self._widths: dict[int, int] = {}  # and its number of nodes
        self._listed, self._states = 0.0, NodeStates(store.db)
        self._again: dict[str, float] = {}  # nodes on which something stirred

    @property
    def running_jobs(self) -> int:
        return len(self._looked)

    def evaluate_pending(self, seconds: float, changed_only: bool = False) -> None:
        """The nodes with news: first those on which something stirred, then those that have waited longest."""
        give_up, now = time.monotonic() + seconds, self._clock()
        due = [node for node, at in list(self._again.items()) if at <= now and self._again.pop(node, 0)]
        self._states.look_again(due)
        while time.monotonic() < give_up and (rows := self._states.with_news(changed_only, AT_ONCE)):
            self._again |= {node: now + AGAIN_AFTER for node, stirred in rows if stirred}
            # What planned work does to one node is no sign of anything that it shares with another.
            planned = [node for node, _ in rows if self._store.maintenance.covers(node, now)]
            for nodes in filter(None, (planned, [node for node, _ in rows if node not in planned])):
                self._look_at_each(nodes)

    def _look_at_each(self, nodes: Sequence[str]) -> None:
        try:
            self.evaluate(nodes)
        except HarborError:
            raise
        except Exception:
            if len(nodes) == 1:
                log.exception("%s could not be judged", nodes[0])
            for node in nodes if len(nodes) > 1 else ():
                self._look_at_each([node])

    def backlog(self) -> int:
        return self._states.count_with_news()

    def evaluate(self, nodes: Sequence[str]) -> Matches:
        store, diagnoser = self._store, self._diagnoser
        self._states.looked_at(nodes)
        diagnoser.follow_the_sites_files()
        known = store.audit.latest()
        matches = diagnoser.examine(diagnoser.nodes(nodes))
        diagnoser.incident_manager.nodes_judged(nodes, self._whole_case, matches)
        overview.remember(store, matches, nodes, self._clock())
        for node in {entry.node for entry in store.audit.after(known) if entry.action in ("opened", "reopened")}:
            self.evaluate_jobs_on(node or "")
        return matches

    def evaluate_jobs_on(self, node: str) -> None:
        self._diagnoser.attempts(
            [stored for stored in self._store.attempts.on_node(node, self._clock()) if stored.attempt.start]
        )

    def _whole_case(self, nodes: Sequence[str]) -> Case:
        case = self._diagnoser.nodes(nodes)
        self._diagnoser.examine(case)  # which adds the witnesses
        return case

    def evaluate_running_jobs(self, seconds: float) -> None:
        """A slow job proves faults that no node's own readings do."""
        give_up, now = time.monotonic() + seconds, self._clock()
        if self.running_jobs < LONG_LIST or abs(now - self._listed) >= LIST_EVERY:
            running, self._listed = self._store.attempts.running_on_gpus(), now
            self._looked = {key: self._looked.get(key, start) for key, start, _ in running}
            self._widths = {key: nodes for key, _, nodes in running}
        # Where there is no time for all, a job's turn comes the sooner the more nodes it holds.
        due = [((at - now) * self._widths[key], key) for key, at in self._looked.items() if now - at >= RUNNING_EVERY]
        for _, key in sorted(due):
            if time.monotonic() > give_up:
                break
            self._looked[key] = now
            self._diagnoser.attempts(
                [stored for stored in self._store.attempts.with_key(key) if not stored.attempt.finished]
            )
