"""The contract of `JobSource` and `NodeControl`. To test a back end, subclass it and provide the fixture `cluster`."""

import time
from typing import Protocol

import pytest

from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.base import PRIVATE_KINDS, JobNote
from harbor_slurm.util.errors import BadInput, Refused

TIMEOUT = 30
AWKWARD_NAME = "a|b\nc\x1fd"


class Cluster(Protocol):
    """What the contract needs done to a cluster with the idle nodes node1, node2 and node3. Jobs are given by id."""

    scheduler: object  # both a JobSource and a NodeControl, with an administrator's rights

    def run_failing_job(self, name, nodes, gpus_per_node, exit_code):
        """Runs a job with at least one step to its end, and returns its id."""

    def run_array(self, tasks):
        """Runs an array whose tasks all complete, and returns its id."""

    def start_job(self, name, nodes, requeueable):
        """Starts a job that runs until `finish_job`, and returns its id."""

    def finish_job(self, job):
        """Lets a job complete, and starts it again first if it has been requeued."""

    def fail_node(self, node, reason):
        """Marks a node as down, which ends its jobs."""

    def reserve_for_maintenance(self, name, nodes):
        """Reserves nodes for an hour, some time from now."""

    def eventually(self, condition):
        """Returns the condition's first true value. The scheduler's records may lag behind what has happened."""


def settled(cluster, job, outcomes):
    """Returns the job's attempts, the oldest first, once they have these outcomes and their records are complete."""

    def fetch():
        attempts = sorted(cluster.scheduler.attempts_of([job], TIMEOUT), key=lambda attempt: attempt.submit)
        assert [attempt.outcome for attempt in attempts] == outcomes
        assert not any(attempt.provisional for attempt in attempts)
        assert all(step.outcome.finished for attempt in attempts if attempt.finished for step in attempt.steps)
        return attempts

    return cluster.eventually(fetch)


class SchedulerContract:
    def test_a_failed_job_is_found_by_id_and_by_time_and_takes_a_note(self, cluster):
        scheduler, before = cluster.scheduler, int(time.time())
        job = cluster.run_failing_job(AWKWARD_NAME, ["node1", "node2"], 3, exit_code=3)
        (attempt,) = settled(cluster, job, [Outcome.FAILED])
        assert (attempt.id, attempt.job_id, attempt.name) == (job, job, AWKWARD_NAME)
        assert (attempt.nodes, attempt.gpus, attempt.exit_code) == (["node1", "node2"], 6, 3)
        assert before <= attempt.submit <= attempt.start <= attempt.end <= time.time()
        assert Outcome.FAILED in [step.outcome for step in attempt.steps]
        assert scheduler.notation.parse_states([attempt.state]) == {attempt.state}

        period = before, int(time.time()) + 1
        assert attempt in scheduler.attempts_between(*period, TIMEOUT)
        bare = scheduler.attempts_between(*period, TIMEOUT, with_steps=False)
        assert [other.steps for other in bare if other.key == attempt.key] == [[]]
        queued = [(other.partition, other.start, other.end) for other in scheduler.queue_stats(*period).jobs]
        assert (attempt.partition, attempt.start, attempt.end) in queued

        note = JobNote(attempt.id, attempt.job_id, attempt.start, "clean")
        assert scheduler.annotate([note._replace(start=1)]) == ([], [])  # another job, which once had this id
        assert [scheduler.annotate([note]) for _ in range(2)] == [([job], []), ([], [])]

    def test_a_requeued_job_keeps_its_id_and_shows_every_attempt(self, cluster):
        job = cluster.start_job("again", ["node1"], requeueable=True)
        assert cluster.scheduler.requeue([job], str, str).jobs == [job]
        cluster.finish_job(job)
        attempts = settled(cluster, job, [Outcome.REQUEUED, Outcome.COMPLETED])
        assert attempts[0].key != attempts[1].key
        assert cluster.scheduler.notation.split_jobs(attempts) == [attempts]
        assert cluster.scheduler.requeue([job], str, str).jobs == []

    def test_an_arrays_id_finds_every_task_and_a_tasks_id_picks_one(self, cluster):
        notation, array = cluster.scheduler.notation, cluster.run_array(2)
        tasks = settled(cluster, array, [Outcome.COMPLETED] * 2)
        assert {(task.family, task.task) for task in tasks} == {(array, "0"), (array, "1")}
        ref = notation.parse_id(tasks[0].id)
        assert ref.job_id == array and [notation.is_member(task, ref) for task in tasks] == [True, False]

    def test_the_node_that_failed_is_named(self, cluster):
        job = cluster.start_job("unlucky", ["node1", "node2"], requeueable=False)
        cluster.fail_node("node2", "on fire")

        def named():
            (attempt,) = settled(cluster, job, [Outcome.NODE_FAILURE])
            return [(down.node, down.reason) for down in attempt.down] == [("node2", "on fire")]

        assert cluster.eventually(named)

    def test_a_cordon_ends_no_job_and_can_be_undone(self, cluster):
        scheduler, reason = cluster.scheduler, "harbor: It's x4 | " + "long " * 40 + "end"
        job = cluster.start_job("x|y\nz", ["node3"], requeueable=False)
        scheduler.cordon("node3", reason)
        assert [(running.id, running.name) for running in scheduler.running_on("node3")] == [(job, "x|y\nz")]
        (attempt,) = settled(cluster, job, [Outcome.RUNNING])
        assert scheduler.nodes_held_by(attempt.owner) == {"node3"}
        nodes = scheduler.nodes()
        cordoned, other = nodes["node3"], nodes["node1"]
        assert (cordoned.drained, cordoned.reason, cordoned.down, cordoned.powered_down) == (True, reason, False, False)
        assert cordoned.by and cordoned.since == pytest.approx(time.time(), abs=120)
        assert (other.name, other.drained, other.reason, other.by, other.down) == ("node1", False, "", "", False)

        for node, why in (("node1", "is in service"), ("node3", f"still runs job {job}")):
            with pytest.raises(Refused, match=why):
                scheduler.run_on_cordoned(node, str, str)
        assert not scheduler.recover("node3")
        scheduler.uncordon("node3")
        assert (scheduler.nodes()["node3"].drained, scheduler.nodes()["node3"].reason) == (False, "")

    def test_what_needs_no_job(self, cluster):
        """These share one case, since putting a real cluster back in order takes longer than any of them."""
        scheduler = cluster.scheduler
        assert scheduler.attempts_of(["999999"], TIMEOUT) == scheduler.attempts_of([], TIMEOUT) == []
        with pytest.raises(BadInput, match="is not a job id"):
            scheduler.notation.parse_id("1; x")
        with pytest.raises(BadInput, match="is not a job state"):
            scheduler.notation.parse_states(["asleep"])

        settings = scheduler.privacy_settings()
        assert [setting.read() for setting in settings] == [frozenset()] * len(settings)
        assert frozenset().union(*(setting.may_hide for setting in settings)) == PRIVATE_KINDS

        cluster.reserve_for_maintenance("firmware", ["node1", "node2"])
        (window,) = [reservation for reservation in scheduler.reservations() if reservation.name == "firmware"]
        assert (window.nodes, window.maintenance, window.burn_in) == (["node1", "node2"], True, False)
        assert time.time() < window.start == window.end - 3600
