"""The scheduler's contract, against the simulated scheduler."""

import time

import pytest

from harbor_slurm.model.attempt import Attempt, NodeDown, Step
from harbor_slurm.schedulers.base import NodeState, Reservation
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from tests.support.contracts.scheduler import SchedulerContract


class SimulatedCluster:
    def __init__(self):
        self.scheduler = SimulatedScheduler(["node1", "node2", "node3"])

    def _add(self, state, shown_id="7", raw_id=7, name="job", **fields):
        now = int(time.time())
        end = None if state == "RUNNING" else now
        self.scheduler.attempts.append(Attempt("c", shown_id, raw_id, name, "ana", 1, state, now, now, end, **fields))
        return self.scheduler.attempts[-1].family

    def run_failing_job(self, name, nodes, gpus_per_node, exit_code):
        gpus, steps = gpus_per_node * len(nodes), [Step("0", "train", "FAILED")]
        return self._add("FAILED", name=name, nodes=nodes, gpus=gpus, exit_code=exit_code, steps=steps)

    def run_array(self, tasks):
        for task in range(tasks):
            self._add("COMPLETED", f"7_{task}", 8 + task)
        return "7"

    def start_job(self, name, nodes, requeueable):
        return self._add("RUNNING", name=name, nodes=nodes)

    def finish_job(self, job):
        last = self.scheduler.attempts[-1]
        last.state, last.start, last.end = "COMPLETED", last.submit + 1, last.submit + 2

    def fail_node(self, node, reason):
        self.scheduler.node_states[node] = NodeState(node, False, reason, down=True)
        for attempt in self.scheduler.attempts:
            attempt.state, attempt.end, attempt.down = "NODE_FAIL", int(time.time()), [NodeDown(node, reason)]

    def reserve_for_maintenance(self, name, nodes):
        start = int(time.time()) + 3600
        self.scheduler.reserved.append(Reservation(name, nodes, start, start + 3600, maintenance=True))

    def eventually(self, condition):
        return condition()


class TestSimulatedScheduler(SchedulerContract):
    @pytest.fixture
    def cluster(self):
        return SimulatedCluster()
