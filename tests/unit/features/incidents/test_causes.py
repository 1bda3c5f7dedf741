"""An incident names a fault that is there, once, and on the part that has it."""

import json
import uuid

import pytest

from harbor_slurm.features.incidents import ageing, lifecycle
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.nodes.api import FleetQuery
from tests.support.faults import HOT, fan, load
from tests.support.operator_client import OperatorClient
from tests.unit.features.incidents.test_incidents import BURN_IN


@pytest.fixture
def operator(fleet):
    fleet.run(1)
    return OperatorClient(fleet)


def come_back_as_another_machine(fleet, node="n2", adapters=True):
    """As a cloud node does, under the same name."""
    machine = fleet.machines[node]
    machine.repair()
    for one in machine.gpus:
        one.uuid = f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, one.uuid)}"
    for one in machine.adapters if adapters else ():
        one.guid += 1 << 20
    fleet.now += 600
    fleet.boot(node)


def on_record(operator, node="n2"):
    """What preflight weighs."""
    (told,) = json.loads(operator.ask("nodes", FleetQuery([node], json=True))["text"])
    return told["state"], [incident["id"] for incident in told["incidents"] if incident["state"] in ("open", "drained")]


@pytest.mark.parametrize("fault", [OperatorClient.narrow, OperatorClient.double_bit_error])
def test_a_replaced_node_does_not_keep_its_predecessors_fault(operator, fault):
    fault(operator)
    assert on_record(operator) == ("faulty", [1])
    come_back_as_another_machine(operator.fleet)
    operator.fleet.start(8, ["n2"])
    assert on_record(operator) == ("healthy", []) and operator.excluded() == ""
    operator.fleet.store.attempts.reopen_job(7)
    assert operator.incidents() == [] and operator.actions()[-2:] == ["replaced", "closed"]


def test_the_next_machines_fault_is_its_own(operator):
    operator.double_bit_error()
    operator.incidents()
    come_back_as_another_machine(operator.fleet)
    operator.double_bit_error(job=8)
    old, new = operator.incidents(since=0)
    assert (old["state"], old["jobs"]) == ("closed", ["7"])
    assert (new["state"], new["jobs"], new["recurrences"]) == ("open", ["8"], 0)


def test_a_drained_node_that_was_replaced_may_be_resumed_by_slurm(operator):
    operator.double_bit_error()
    operator.incidents()
    operator.act("n2")
    come_back_as_another_machine(operator.fleet)
    operator.fleet.run(10)
    assert operator.incidents()[0]["next"] == "harbor verify n2"
    lifecycle.resumed(operator.fleet.store, "n2", operator.fleet.now, "someone", "by hand", 5, closes_all=False)
    assert operator.incidents() == [] and "resumed-unverified" not in operator.actions()


@pytest.mark.parametrize("change", ["reboot", "gone", "other slot", "new"])
def test_only_another_part_in_its_place_ends_a_parts_incident(operator, change):
    operator.double_bit_error()
    operator.incidents()
    first, second = operator.fleet.machines["n2"].gpus[:2]
    first.uncorrectable, first.lost = 0, "unplugged" if change == "gone" else None
    if change == "other slot":
        first.uuid, second.uuid = second.uuid, first.uuid
    elif change == "new":
        first.uuid = "GPU-11111111-2222-3333-4444-555555555555"
    operator.fleet.boot("n2")
    operator.fleet.run(10)
    assert operator.incidents(id=1)[0]["state"] == ("closed" if change == "new" else "open")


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
    assert {one["finding"]["signature"] for one in work(300)} == {"gpu-throttled-by-heat"}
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


def test_a_repaired_fault_is_no_reason_to_drain_in_its_jobs_report(operator):
    def drains():
        (told,) = json.loads(operator.fleet.report(JobQuery(ids=["7"], json=True)))
        return told["cause"]["drain"], [(finding["node"], finding["drain"]) for finding in told["also"]]

    def repair(node):
        operator.act(node)
        operator.fleet.machines[node].repair()
        assert operator.verify(node, burn_in=BURN_IN, load_began=operator.fleet.now)["outcome"] == "passed"
        operator.act(node, "resume")

    operator.narrow("n1")
    operator.job(
        7, ["n1", "n2"], "FAILED", lambda: operator.fleet.machines["n2"].xid(1, 79, "GPU has fallen off the bus.")
    )
    operator.incidents()
    assert drains() == (True, [("n1", True)])
    repair("n1")
    assert drains() == (True, [("n1", False)])
    repair("n2")
    assert drains() == (False, [("n1", False)]) and operator.incidents() == []
