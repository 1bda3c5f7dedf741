"""What maintenance covers, and what it must not hide."""

import msgspec
import pytest

from harbor_slurm.agent.state import NodeDir
from harbor_slurm.diagnosis.snapshots import orders_for
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.maintenance import windows
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.metrics.gauges import Gauges
from harbor_slurm.model.heartbeat import RELEASED, HeartbeatResponse
from harbor_slurm.schedulers.slurm.control import Reservation
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.util import disk
from tests.support.operator_client import OperatorClient
from tests.support.waiting import until

DAY = 86_400
LOST = "open gpu-off-the-bus n2 gpu1"


@pytest.fixture
def operator(fleet):
    fleet.run(1)
    return OperatorClient(fleet)


def reserve(fleet, nodes=("n2",), ago=0):
    reservation = Reservation("pool", list(nodes), int(fleet.now) - ago, int(fleet.now) + 365 * DAY, maintenance=True)
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [reservation], fleet.now)


def lose_a_gpu(operator):
    operator.job(7, ["n2"], "FAILED", lambda: operator.fleet.machines["n2"].xid(1, 79, "GPU has fallen off the bus."))


def hands_off(fleet, node="n2"):
    return orders_for(fleet.store, node, [], fleet.now).hands_off


@pytest.mark.parametrize("planned", ["reservation", "command", "noticed late"])
def test_a_fault_that_kills_a_job_opens_an_incident(operator, planned):
    if planned == "reservation":
        reserve(operator.fleet)
    elif planned == "command":
        operator.ask("maintenance", MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    lose_a_gpu(operator)
    if planned == "noticed late":
        operator.incidents()
        reserve(operator.fleet, ago=300)
    operator.fleet.run(300)
    assert operator.outlines() == [LOST] and operator.incidents()[0]["jobs"] == ["7"]


def test_a_reservation_covers_a_node_only_while_it_is_idle(operator):
    fleet = operator.fleet
    reserve(fleet, ["n1", "n2"])
    operator.narrow("n1")
    operator.narrow("n2")
    assert operator.outlines() == [] and hands_off(fleet) and orders_for(fleet.store, "n2", [], fleet.now).until_a_job
    job = fleet.start(7, ["n2"])
    assert not hands_off(fleet), "the Prolog tells of the job before accounting does"
    fleet.run(30)
    assert operator.outlines() == ["open pcie-width-below-rated n2 gpu3"] and not hands_off(fleet)
    assert fleet.store.maintenance.nodes_under_way(fleet.now) == {"n1"}
    fleet.end(job)
    fleet.run(10)
    fleet.machines["n2"].xid(1, 79, "GPU has fallen off the bus.")
    fleet.run(10)
    assert len(operator.outlines()) == 1 and hands_off(fleet)


def test_a_recorder_takes_its_gpus_back_for_a_job_with_no_word_from_the_centre(node):
    def has_let_go():
        return any(gap.reason == RELEASED for bundle in node.bundles() for gap in bundle.gaps)

    node.start_recorder(tick=0.1, heartbeat=0.2)
    orders = HeartbeatResponse(ended=[], hands_off=3600, until_a_job=True)
    disk.write_atomically(NodeDir(str(node.state.parent)).orders, msgspec.json.encode(orders))
    until(has_let_go)
    node.begin()
    until(lambda: len(node.machine.open_gpus()) == 8)


def test_an_operators_order_covers_a_job_that_it_does_not_end(operator):
    operator.ask("maintenance", MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    operator.job(7, ["n2"], during=operator.narrow)
    assert operator.outlines() == [] and not orders_for(operator.fleet.store, "n2", [], operator.fleet.now).until_a_job


def test_a_reservation_covers_thirty_days_at_most(operator):
    fleet = operator.fleet
    reserve(fleet, ["n1"], ago=31 * DAY)
    assert not hands_off(fleet, "n1")
    reserve(fleet)
    fleet.now += 29 * DAY
    reserve(fleet, ["n2", "n3"])  # a change of its nodes gives it a new start
    assert hands_off(fleet) == pytest.approx(DAY, abs=1)
    fleet.now += 2 * DAY
    assert fleet.store.maintenance.nodes_under_way(fleet.now) == {"n3"}
    operator.narrow()
    assert operator.outlines() == ["open pcie-width-below-rated n2 gpu3"]


def test_a_node_that_slurm_has_powered_down_is_not_silent(fleet):
    def states(*nodes):
        scheduler_watch.notice(fleet.store, lambda: ({node.name: node for node in nodes}, []), fleet.context.clock, 5)
        return Gauges(fleet.store, fleet.now).nodes

    fleet.run(1)
    fleet.now += 3600
    up, off = NodeState("n1", False, ""), NodeState("n2", False, "", powered_down=True)
    assert states(up, off) == {"n1": "silent", "n2": "absent", "n3": "absent"}
    assert states(up, NodeState("n2", False, ""))["n2"] == "silent"
