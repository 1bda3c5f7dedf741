"""Ways in which the server could blame a healthy part."""

import math

import pytest

from harbor_slurm.config import AutoDrainPolicy, Settings
from harbor_slurm.features.drain.api import AutoDrainQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.commands import harbor
from tests.support.operator_client import OperatorClient

BRAKE = 0x80
CONDITIONS = {
    "power-brake": lambda machine, on: setattr(machine.gpus[0], "clock_reasons", BRAKE * on),
    "nvlink-down": lambda machine, on: machine.gpus[0].nvlinks.__setitem__(3, not on),
    "port-unconfigured": lambda machine, on: setattr(machine.adapters[0], "state", "init" if on else "up"),
}


def opened(fleet):
    fleet.context.monitor.evaluate_pending(math.inf)
    return [
        (record.incident.finding.signature, record.incident.finding.node) for record in fleet.store.incidents.live()
    ]


@pytest.mark.parametrize("signature", CONDITIONS)
def test_a_condition_opens_an_incident_only_once_it_has_lasted(tmp_path, signature):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=signature.startswith("port"))
    fleet.run(60)
    for on in (True, False, True):
        CONDITIONS[signature](fleet.machines["n1"], on)
        fleet.run(2 if on else 60)
        assert opened(fleet) == []
    fleet.run(70, send=False)  # only a heartbeat tells that it goes on
    fleet.beat("n1")
    assert opened(fleet) == [(signature, "n1")]


def test_a_standing_approval_waits_for_the_other_nodes(tmp_path):
    settings = Settings(standing_approval=AutoDrainPolicy(("power-brake",)))
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3", "n4"], settings)
    fleet.run(60)
    for machine in fleet.machines.values():
        CONDITIONS["power-brake"](machine, True)
    for _ in range(2):
        fleet.run(20, ["n1"])
    assert opened(fleet) == [("power-brake", "n1")] and OperatorClient(fleet).ask(AutoDrainQuery()) == []
    for seconds in (5, 20, 100):
        fleet.run(seconds)
    assert opened(fleet) == [("room-power", None)] and OperatorClient(fleet).ask(AutoDrainQuery()) == []


def test_nodes_under_maintenance_are_no_sign_of_a_shared_fault(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3", "n4"], ago=3600)
    fleet.run(60)
    OperatorClient(fleet).ask(MaintenanceRequest(["n2", "n3"], int(fleet.now + 3000)))
    for name in ("n1", "n2", "n3"):
        CONDITIONS["power-brake"](fleet.machines[name], True)
    for _ in range(3):
        fleet.run(20)
    assert opened(fleet) == [("power-brake", "n1")]


@pytest.mark.parametrize("repaired", [False, True])
def test_xids_from_before_a_repair_do_not_add_up_with_a_later_one(tmp_path, repaired):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    for occasion in range(3):
        if repaired and occasion == 2:
            fleet.store.audit.add(fleet.now + 1, "op", "verified", "", node="n1")
        fleet.run(700)
        fleet.machines["n1"].xid(0, 92, "High single-bit ECC error rate")
        fleet.run(10)
    assert ("occasions" in harbor(fleet, "nodes n1").words) != repaired


def test_it_takes_two_users_words_to_put_a_node_on_the_watch_list(tmp_path):
    operator = OperatorClient(SimulatedFleet(tmp_path, ["n1"], ago=3600))
    for number, uid in enumerate((1000, 1000, 1001), 1):
        assert "Watched" not in operator.text()
        operator.job(number, ["n1"], "FAILED", output="RuntimeError: CUDA error: unspecified launch failure\n", uid=uid)
    assert "Watched" in operator.text()


def test_one_reading_above_all_its_peers_does_not_become_a_devices_standard(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    links = fleet.machines["n1"].gpus[0].nvlinks
    fleet.run(60)
    links.append(True)
    fleet.run(60)
    links.pop()
    for _ in range(3):
        fleet.run(60)
    assert (
        max(baseline.best for key, baseline in fleet.store.baselines.of("n1").items() if key[1] == "nvlink.active")
        == 18
    )
    assert opened(fleet) == []
