"""The scheduler's contract against real Slurm, and what only Slurm has.

Set HARBOR_LAB_PYSLURM to a pyslurm wheel for the installed Slurm to run all of it through pyslurm too.
"""

import os
import pickle
import subprocess
import time
from functools import partial

import pytest

from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.base import JobSource
from tests.e2e.conftest import on_the_second_pair
from tests.support.cluster import ME
from tests.support.contracts.scheduler import TIMEOUT, SchedulerContract, settled
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, on_the_second_pair]
# Runs on the cluster's head node, and answers pickled calls. A call names an object's method, or is a function.
PROGRAM = """
import pickle, sys
from harbor_slurm.config import Settings
from harbor_slurm.schedulers import backend
settings = Settings(slurm_backend=sys.argv[1])
objects = {"source": backend.job_source(settings), "control": backend.node_control(settings)}
while sys.stdin.buffer.peek(1):
    target, arguments, keywords = pickle.load(sys.stdin.buffer)
    try:
        function = target if callable(target) else getattr(objects[target[0]], target[1])
        reply = function(*arguments, **keywords), None
    except Exception as error:
        reply = None, error
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.flush()
"""


class SchedulerOnHead:
    """Passes every call to the real back end, in a process on the cluster."""

    notation = backend.job_notation()

    def __init__(self, process):
        self._process = process

    def __getattr__(self, method):
        return partial(self._call, ("source" if hasattr(JobSource, method) else "control", method))

    def privacy_settings(self):
        settings = self._call(("source", "privacy_settings"))
        return [setting._replace(read=partial(self._call, setting.read)) for setting in settings]

    def _call(self, target, *arguments, **keywords):
        pickle.dump((target, arguments, keywords), self._process.stdin)
        self._process.stdin.flush()
        value, error = pickle.load(self._process.stdout)
        if error:
            raise error
        return value


class SlurmCluster:
    def __init__(self, site, scheduler):
        self.site, self.scheduler, self.jobs, self.reservations = site, scheduler, {}, []

    def _keep(self, job):
        self.jobs[job.id] = job
        return job.id

    def run_failing_job(self, name, nodes, gpus_per_node, exit_code):
        options = ("-w", ",".join(nodes), f"--gres=gpu:{gpus_per_node}", "-J", name, "-t", "90")
        return self._keep(self.site.submit(*options, script=f"srun -J first false; exit {exit_code}").wait())

    def run_array(self, tasks):
        return self._keep(self.site.submit("-a", f"0-{tasks - 1}").wait())

    def start_job(self, name, nodes, requeueable):
        job = self.site.hold("-w", ",".join(nodes), "-J", name, "--requeue" if requeueable else "--no-requeue")
        time.sleep(requeueable)  # two attempts that start in one second have the same key
        return self._keep(job)

    def finish_job(self, job):
        job = self.jobs[job]
        until(lambda: job.slurm_state() == "PENDING")
        job.release()
        job.start_again()
        job.wait()

    def fail_node(self, node, reason):
        self.site.run("scontrol", "update", f"nodename={node}", "state=down", f"reason={reason}")

    def reserve_for_maintenance(self, name, nodes):
        self.reservations.append(name)
        words = [f"reservationname={name}", f"nodes={','.join(nodes)}", f"users={ME}", "flags=maint,ignore_jobs"]
        self.site.run("scontrol", "create", "reservation", *words, "starttime=now+7200", "duration=60")

    def eventually(self, condition):
        return until(condition, 30, 0.3)


@pytest.fixture(params=["commands", *(["pyslurm"] if "HARBOR_LAB_PYSLURM" in os.environ else [])])
def cluster(request, site):
    if request.param == "pyslurm" and not site.has_pyslurm:
        pytest.skip("that pyslurm was built for the installed Slurm")
    command = site.command(["python", "-c", PROGRAM, request.param])
    with subprocess.Popen(command, env=site.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        cluster = SlurmCluster(site, SchedulerOnHead(process))
        yield cluster
    for name in cluster.reservations:
        site.run("scontrol", "delete", f"reservationname={name}")


class TestSlurm(SchedulerContract):
    """Some cases go on to look at what is Slurm's own, which saves running further jobs."""

    def test_a_failed_job_is_found_by_id_and_by_time_and_takes_a_note(self, cluster):
        super().test_a_failed_job_is_found_by_id_and_by_time_and_takes_a_note(cluster)
        (attempt,) = cluster.scheduler.attempts_of(list(cluster.jobs), TIMEOUT)
        assert (attempt.cluster, attempt.time_limit) == ("lab", "01:30:00")
        assert not attempt.suspended and not attempt.named_after_file
        assert {step.id: (step.name, step.state, step.exit_code, step.nodes) for step in attempt.steps} == {
            "batch": ("batch", "FAILED", 3, ["node1"]),
            "0": ("first", "FAILED", 1, ["node1", "node2"]),
        }

    def test_a_requeued_job_keeps_its_id_and_shows_every_attempt(self, cluster):
        super().test_a_requeued_job_keeps_its_id_and_shows_every_attempt(cluster)
        attempts = settled(cluster, *cluster.jobs, [Outcome.REQUEUED, Outcome.COMPLETED])
        assert [attempt.steps[0].state for attempt in attempts] == ["CANCELLED", "COMPLETED"]

    def test_an_arrays_id_finds_every_task_and_a_tasks_id_picks_one(self, cluster):
        array, het = cluster.site.submit("-a", "0-99%4", "--hold"), cluster.site.submit("-n1", ":", "-n1")
        super().test_an_arrays_id_finds_every_task_and_a_tasks_id_picks_one(cluster)
        (waiting,) = settled(cluster, array.id, [Outcome.PENDING])
        assert (waiting.id, waiting.start) == (f"{array.id}_[0-99%4]", None)
        components = {part.id: part.raw_id for part in settled(cluster, het.wait().id, [Outcome.COMPLETED] * 2)}
        assert components == {f"{het.id}+0": int(het.id), f"{het.id}+1": int(het.id) + 1}

    def test_what_needs_no_job(self, cluster):
        super().test_what_needs_no_job(cluster)
        assert cluster.scheduler.scheduler_user() == str(os.geteuid())
        cluster.scheduler.cordon("node1", "to see who is named")
        assert cluster.scheduler.nodes()["node1"].by == ME


def test_the_time_that_a_job_was_suspended_and_a_name_that_slurm_gave(site, cluster):
    job = site.hold()
    site.run("scontrol", "suspend", job.id)
    until(lambda: settled(cluster, job.id, [Outcome.SUSPENDED])[0].suspended >= 2)
    site.run("scontrol", "resume", job.id)
    job.release()
    (attempt,) = settled(cluster, job.wait().id, [Outcome.COMPLETED])
    assert 2 <= attempt.suspended <= attempt.end - attempt.start and attempt.named_after_file
