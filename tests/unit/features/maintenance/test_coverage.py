"""What maintenance covers, and what it must not hide."""

import pytest

from harbor_slurm.diagnosis.snapshots import heartbeat_response
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.maintenance import windows
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.metrics.gauges import Gauges
from harbor_slurm.schedulers.base import NodeState, Reservation

DAY = 86_400
LOST = "open gpu-off-the-bus n2 gpu1"


def reserve(fleet, nodes=("n2",), ago=0):
    reservation = Reservation("pool", list(nodes), int(fleet.now) - ago, int(fleet.now) + 365 * DAY, maintenance=True)
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [reservation], fleet.now)


def lose_a_gpu(operator):
    operator.job(7, ["n2"], "FAILED", lambda: operator.fleet.machines["n2"].xid(1, 79, "GPU has fallen off the bus."))


def released_for(fleet, node="n2"):
    return heartbeat_response(fleet.store, node, [], fleet.now).release_gpus_for


@pytest.mark.parametrize("planned", ["reservation", "command", "noticed late"])
def test_a_fault_that_kills_a_job_opens_an_incident(operator, planned):
    if planned == "reservation":
        reserve(operator.fleet)
    elif planned == "command":
        operator.ask(MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    lose_a_gpu(operator)
    if planned == "noticed late":
        operator.incidents()
        reserve(operator.fleet, ago=300)
    operator.fleet.run(300)
    assert operator.outlines() == [LOST] and operator.incidents()[0]["jobs"] == ["7"]


@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
def test_a_reservation_covers_a_node_only_while_it_is_idle(operator):
    fleet = operator.fleet
    reserve(fleet, ["n1", "n2"])
    operator.narrow("n1")
    operator.narrow("n2")
    assert (
        operator.outlines() == []
        and released_for(fleet)
        and heartbeat_response(fleet.store, "n2", [], fleet.now).until_a_job
    )
    job = fleet.start(7, ["n2"])
    assert not released_for(fleet), "the Prolog tells of the job before accounting does"
    fleet.run(30)
    assert operator.outlines() == ["open pcie-width-below-rated n2 gpu3"] and not released_for(fleet)
    assert fleet.store.maintenance.nodes_under_way(fleet.now) == {"n1"}
    fleet.end(job)
    fleet.run(10)
    fleet.machines["n2"].xid(1, 79, "GPU has fallen off the bus.")
    fleet.run(10)
    assert len(operator.outlines()) == 1 and released_for(fleet)


def test_an_operators_maintenance_covers_a_job_that_it_does_not_end(operator):
    operator.ask(MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    operator.job(7, ["n2"], during=operator.narrow)
    assert (
        operator.outlines() == []
        and not heartbeat_response(operator.fleet.store, "n2", [], operator.fleet.now).until_a_job
    )


@pytest.mark.parametrize("operator", [["n1", "n2", "n3"]], indirect=True)
def test_a_reservation_covers_thirty_days_at_most(operator):
    fleet = operator.fleet
    reserve(fleet, ["n1"], ago=31 * DAY)
    assert not released_for(fleet, "n1")
    reserve(fleet)
    fleet.now += 29 * DAY
    reserve(fleet, ["n2", "n3"])  # a change of its nodes gives it a new start
    assert released_for(fleet) == pytest.approx(DAY, abs=1)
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
