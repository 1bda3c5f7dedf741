"""Incidents whose cause lies in another part, such as a fan or a switch."""

import pytest

from harbor_slurm.features.incidents import ageing
from tests.support.faults import HOT, come_back_as_another_machine, fan, load
from tests.support.operator_client import OperatorClient


@pytest.mark.parametrize(("adapters", "state"), [(True, "closed"), (False, "open")])
def test_a_part_with_no_uuid_goes_with_the_machine_and_not_with_its_gpus(full_fleet, adapters, state):
    operator = OperatorClient(full_fleet)
    full_fleet.run(1)
    fan(0)(full_fleet.machines["n2"])
    full_fleet.run(70)
    assert operator.outlines() == ["open fan-failed n2 Fan3"]
    come_back_as_another_machine(full_fleet, adapters=adapters)
    full_fleet.run(10)
    assert operator.outlines() == [f"{state} fan-failed n2 Fan3"]


@pytest.mark.parametrize("cools_first", [False, True])
def test_heat_before_a_fans_failure_is_the_fans_incident(full_fleet, cools_first):
    operator, machine = OperatorClient(full_fleet), full_fleet.machines["n2"]

    def work(seconds):
        full_fleet.work(seconds, ["n2"])
        full_fleet.context.job_monitor.diagnose_running(60)
        return operator.incidents()

    full_fleet.run(1)
    job = full_fleet.start(7, ["n2"])
    load(full_fleet, ["n2"])
    work(120)
    HOT(machine)
    work(300)
    vars(machine.gpus[4]).update(
        {key: getattr(machine.gpus[3], key) for key in ("temperature", "clock_reasons", "sm_clock")}
    )
    assert {incident["finding"]["signature"] for incident in work(300)} == {"gpu-throttled-by-heat"}
    if cools_first:
        full_fleet.end(job)
        machine.repair()
        work(1200)
    fan(0)(machine)
    work(120)
    if not cools_first:
        work(120)
        full_fleet.end(job)
    (incident,) = operator.incidents()
    assert (incident["id"], incident["finding"]["device"], incident["jobs"]) == (1, "Fan3", ["7"])
    assert incident["next"] == "harbor drain n2"


def test_a_node_drained_for_a_shared_fault_waits_on_that_incident(full_fleet):
    operator, nodes = OperatorClient(full_fleet), list(full_fleet.machines)
    full_fleet.run(1)
    for node in nodes:
        full_fleet.machines[node].adapters[2].state = "down"
        full_fleet.run(2, [node])
        operator.incidents()
        if node == "n1":
            operator.act("n1")
    full_fleet.run(10)
    (shared,) = operator.incidents()
    assert shared["finding"]["node"] is None and "n1 stays drained" in operator.text(id=shared["id"])
    for node in nodes:
        full_fleet.machines[node].adapters[2].state = "up"
    full_fleet.run(2 * ageing.QUIET_FOR)
    assert "harbor resume n1" in operator.verify(*nodes, shared=shared["id"])["text"]
    assert [(incident["state"], incident["next"]) for incident in operator.incidents()] == [
        ("verified", "harbor resume n1")
    ]
    operator.act("n1", "resume")
    assert operator.incidents() == []


def test_a_dead_switch_is_one_incident_and_no_node_awaits_a_drain(full_fleet):
    operator, nodes = OperatorClient(full_fleet), list(full_fleet.machines)
    full_fleet.run(1)
    for node in nodes:  # each tells of it in its turn
        full_fleet.machines[node].adapters[2].state = "down"
        full_fleet.run(2, [node])
        operator.incidents()
    full_fleet.run(10)
    (incident,) = operator.incidents()
    assert incident["finding"]["node"] is None and incident["next"] == f"harbor verify {incident['id']}"
    assert operator.verify(*nodes, shared=incident["id"])["outcome"] == "failed"
    for node in nodes:
        full_fleet.machines[node].adapters[2].state = "up"
    assert operator.verify(*nodes, shared=incident["id"])["outcome"] == "passed" and operator.incidents() == []
