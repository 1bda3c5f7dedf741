"""What becomes of an incident, and of its jobs' reports, when a part is replaced or repaired."""

import json

import pytest

from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.nodes.api import HealthQuery
from tests.support.faults import come_back_as_another_machine
from tests.support.operator_client import BURN_IN, OperatorClient


def on_record(operator, node="n2"):
    """Returns the node's state and its unrepaired incidents, which is what preflight goes by."""
    (health,) = operator.ask(HealthQuery([node]))
    return health.state, [incident.id for incident in health.incidents if incident.state in ("open", "drained")]


@pytest.mark.parametrize("fault", [OperatorClient.narrow, OperatorClient.double_bit_error])
def test_a_replaced_node_does_not_keep_its_predecessors_fault(operator, fault):
    fault(operator)
    assert on_record(operator) == ("faulty", [1])
    come_back_as_another_machine(operator.fleet)
    operator.fleet.start(8, ["n2"])
    assert on_record(operator) == ("healthy", []) and operator.excluded() == ""
    operator.fleet.store.attempts.reopen_job("7")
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


@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
def test_a_repaired_fault_is_no_reason_to_drain_in_its_jobs_report(operator):
    def drains():
        (diagnosis,) = json.loads(operator.fleet.report(JobQuery(ids=["7"]), json=True))
        return diagnosis["cause"]["drain"], [(finding["node"], finding["drain"]) for finding in diagnosis["also"]]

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
