"""The monitor task in a thread of its own, as a server runs it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from harbor_slurm.features.drain.api import DrainQuery
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.server.assembly import create_context
from harbor_slurm.util.errors import Unreachable
from tests.support.operator_client import OperatorClient


@pytest.fixture
def served(fleet):
    """Gives the fleet such a task. `writers` gains each thread that saves an incident or a diagnosis."""
    fleet.run(1)
    context = fleet.context = create_context(
        fleet.context.settings, fleet.store, fleet.scheduler, fleet.context.clock, wait=60
    )
    stop, writers = threading.Event(), set()

    def noting_the_thread(write):
        return lambda *arguments: writers.add(threading.current_thread()) or write(*arguments)

    def serve():
        while not stop.is_set():
            context.monitor.serve(0.02)

    fleet.store.incidents.save = noting_the_thread(fleet.store.incidents.save)
    fleet.store.attempts.cache_diagnoses = noting_the_thread(fleet.store.attempts.cache_diagnoses)
    (thread := threading.Thread(target=serve)).start()
    yield SimpleNamespace(thread=thread, writers=writers, operator=OperatorClient(fleet))
    stop.set()
    thread.join()


def test_answers_hold_what_has_just_arrived_and_only_the_task_writes(fleet, served):
    served.operator.double_bit_error(7, "n1")
    assert fleet.ask(JobQuery(["7"])).diagnoses[0].incident.id == 1
    fleet.start(8, ["n2"])
    for node in ("n2", "n3"):
        fleet.machines[node].gpus[3].width = 4
    fleet.run(10)
    assert [reason.running for reason in fleet.ask(DrainQuery("n2")).reasons] == [["8"]]
    assert [incident.nodes for incident in fleet.ask(IncidentQuery()).incidents] == [["n1"], ["n2"], ["n3"]]
    assert served.writers == {served.thread}


def test_a_job_whose_diagnosis_is_stuck_holds_up_no_node(fleet, served):
    stuck, go_on, progress = threading.Event(), threading.Event(), fleet.store.runs.progress

    def slow_source(job):
        stuck.set()
        go_on.wait()
        return progress(job)

    fleet.store.attempts.put([served.operator.job(7, ["n1"])])
    fleet.store.runs.progress = slow_source
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(fleet.context.job_monitor.diagnose_ended, 60)
            assert stuck.wait(60)
            fleet.machines["n2"].gpus[3].width = 4
            fleet.run(10, ["n2"])
            fleet.context.monitor.evaluate_pending(60)
            assert [record.incident.nodes for record in fleet.store.incidents.live()] == [["n2"]]
        finally:
            go_on.set()


def test_an_error_of_the_task_reaches_whoever_waits_and_the_task_goes_on(fleet, served):
    def full(record):
        raise Unreachable("the store cannot be written")

    fleet.store.incidents.save, save = full, fleet.store.incidents.save
    served.operator.double_bit_error()
    with pytest.raises(Unreachable, match="cannot be written"):
        fleet.ask(JobQuery(["7"]))
    fleet.store.incidents.save = save
    assert fleet.ask(JobQuery(["7"])).diagnoses[0].incident.id == 1


def test_a_drain_is_refused_if_the_affected_jobs_cannot_be_filed(fleet):
    """Or `--requeue` would take them for unaffected."""
    fleet.start(7, ["n1"])
    fleet.machines["n1"].gpus[3].width = 4
    fleet.run(10)
    context = fleet.context = create_context(
        fleet.context.settings, fleet.store, fleet.scheduler, fleet.context.clock, wait=0.2
    )
    context.correlator.poll()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(fleet.ask, DrainQuery("n1"))
        while not fleet.store.incidents.live() and not answer.done():  # the task files the node, and then stalls
            context.monitor.serve(0)
        with pytest.raises(Unreachable, match="too busy"):
            answer.result()
