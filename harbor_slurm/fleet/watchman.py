"""Keeps incidents up with the evidence that arrives, without anyone asking."""

import time
from collections.abc import Sequence

from harbor_slurm.diagnosis.examined import Examined
from harbor_slurm.diagnosis.incident import HARBOR
from harbor_slurm.evidence.case import Case
from harbor_slurm.fleet import lifecycle, overview
from harbor_slurm.fleet.judge import Judge
from harbor_slurm.store.attempts import OPEN
from harbor_slurm.store.store import Store

AT_ONCE = 32
RUNNING_EVERY = 60
QUIET_FOR = 86_400  # then a fault that calls for no drain is over


class Watchman:
    def __init__(self, store: Store, judge: Judge) -> None:
        self._store, self._judge, self._clock = store, judge, judge.clock
        self._looked: dict[int, float] = {}  # at each running attempt

    def sweep(self, seconds: float) -> None:
        """The nodes with news, those that have waited longest first."""
        give_up = time.monotonic() + seconds
        sql = "select node from nodes where bundled > swept order by swept limit ?"
        while time.monotonic() < give_up and (rows := self._store.db.rows(sql, AT_ONCE)):
            self.look_at([node for (node,) in rows])

    def look_at(self, nodes: Sequence[str]) -> Examined:
        store, judge = self._store, self._judge
        store.db.change_many("update nodes set swept = bundled where node = ?", [(node,) for node in nodes])
        judge.follow_the_sites_files()
        known = store.audit.latest()
        examined = judge.examine(judge.nodes(nodes))
        judge.ledger.nodes_judged(nodes, self._whole_case, examined)
        overview.remember(store, examined, nodes, self._clock())
        for node in {entry.node for entry in store.audit.after(known) if entry.action in ("opened", "reopened")}:
            self.look_at_jobs_on(node or "")
        return examined

    def look_at_jobs_on(self, node: str) -> None:
        self._judge.attempts([one for one in self._store.attempts.on_node(node, self._clock()) if one.attempt.start])

    def _whole_case(self, nodes: Sequence[str]) -> Case:
        case = self._judge.nodes(nodes)
        self._judge.examine(case)  # which adds the witnesses
        return case

    def look_at_running_jobs(self, seconds: float) -> None:
        """A slow job proves faults that no node's own readings do."""
        give_up, now = time.monotonic() + seconds, self._clock()
        unfinished = self._store.attempts.between(OPEN, OPEN, None, -1)
        running = [one for one in unfinished if one.attempt.start and one.attempt.gpus]
        self._looked = {one.key: self._looked.get(one.key, one.attempt.start or now) for one in running}
        for one in sorted(running, key=lambda one: self._looked[one.key]):
            if time.monotonic() > give_up or now - self._looked[one.key] < RUNNING_EVERY:
                break
            self._looked[one.key] = now
            self._judge.attempts([one])

    def tend(self, probation: int) -> None:
        store, now = self._store, self._clock()
        with store.db.writing():
            for tracked in store.incidents.on_probation():
                attempts = (one.attempt for one in store.attempts.on_node(tracked.incident.nodes[0], tracked.changed))
                done = sum(one.finished and (one.start or 0) >= int(tracked.changed) for one in attempts)
                if (left := max(probation - done, 0)) < tracked.incident.probation:
                    tracked.incident.probation = left
                    store.incidents.save(tracked)
                    if not left:
                        lifecycle.note(store, tracked, now, HARBOR, "probation-passed", f"no sign in {done} job(s)")
            for tracked in store.incidents.live():
                incident = tracked.incident
                if incident.state == "open" and not incident.finding.drain and now - tracked.seen > QUIET_FOR:
                    if any(
                        (store.evidence.last_heard(node) or 0) > tracked.seen + QUIET_FOR for node in incident.nodes
                    ):
                        tracked.mended = tracked.seen
                        lifecycle.note(store, tracked, now, HARBOR, "closed", "no sign of it for a day", state="closed")
