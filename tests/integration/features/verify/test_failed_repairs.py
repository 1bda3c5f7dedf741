"""Ways for an unfixed node to pass, or for a new fault to go unnoticed. Simulated hardware, on a simulated clock."""

import pytest

from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.incidents.api import Dismissal
from harbor_slurm.features.incidents.views import unquoted
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.model.diagnosis import Evidence
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.base import NodeState
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.faults import COOL, HOT, adapter, count, fan, gpu, load
from tests.support.operator_client import BURN_IN, OperatorClient, swap


def operator_of(folder, nodes=("n2",), fitted_out=False):
    operator = OperatorClient(SimulatedFleet(folder, nodes, fitted_out=fitted_out))
    operator.fleet.run(1)
    return operator


@pytest.fixture
def operator(tmp_path):
    return operator_of(tmp_path)


@pytest.fixture
def fitted_out(tmp_path):
    return operator_of(tmp_path, fitted_out=True)


def double_bit_error(operator, job=7):
    operator.double_bit_error(job)
    return operator.incidents()


def n2(operator):
    return operator.fleet.machines["n2"]


def under_load(operator, fault, nodes=("n2",)):
    load(operator.fleet, nodes)
    for _ in range(3):
        for node in nodes:
            fault(operator.fleet.machines[node])
        operator.fleet.work(60, nodes)


def cool_down(operator, nodes=("n2",)):
    for node in nodes:
        COOL(operator.fleet.machines[node])
    load(operator.fleet, nodes, utilization=0)
    operator.fleet.run(90)


def burn_in(operator, fault=lambda machine: None):
    began = operator.fleet.now
    under_load(operator, fault)
    cool_down(operator)
    return operator.verify("n2", burn_in=BURN_IN, load_began=began)["outcome"]


def maintain(operator, *nodes):
    operator.fleet.now += 1
    operator.ask(MaintenanceRequest(list(nodes), int(operator.fleet.now + 3600)))
    operator.fleet.run(1)


def test_heat_that_is_over_by_the_last_snapshot_fails_the_burn_in(operator):
    hot = gpu(memory_temperature=106)
    under_load(operator, hot)
    assert operator.outlines() == ["open hbm-over-limit n2 gpu3"]
    cool_down(operator)
    assert burn_in(operator, hot) == "failed"
    assert burn_in(operator) == "passed"


def test_maintenance_hides_no_xid_from_a_burn_in(operator):
    maintain(operator, "n2")
    assert burn_in(operator, lambda machine: machine.xid(0, 119, "Timeout waiting for RPC from GSP")) == "failed"


def test_an_idle_snapshot_does_not_undo_a_failed_burn_in(operator):
    wrong = [Measurement(test="gpu-burn", device="gpu0", problem="7 wrong results")]
    assert operator.verify("n2", burn_in=wrong, load_began=operator.fleet.now)["outcome"] == "failed"
    assert operator.verify("n2")["outcome"] == "unproven"
    assert burn_in(operator) == operator.verify("n2")["outcome"] == "passed"


def test_a_reboot_that_brings_a_gpu_back_proves_nothing(operator):
    n2(operator).gpus[3].lost = "error"
    operator.fleet.run(5)
    assert operator.outlines() == ["open gpu-off-the-bus n2 gpu3"]
    n2(operator).gpus[3].lost = None
    operator.fleet.boot("n2")
    idle = operator.verify("n2")
    assert idle["outcome"] == "unproven" and "--burn-in" in idle["text"]
    assert burn_in(operator) == "passed"


def test_a_gpu_in_the_next_slot_has_not_been_replaced(operator):
    double_bit_error(operator)
    swap(*n2(operator).gpus[:2])
    n2(operator).gpus[0].uncorrectable = 0
    operator.fleet.boot("n2")
    assert operator.verify("n2")["outcome"] == "unproven"


def test_an_old_xid_does_not_hide_the_link_that_it_left_down(operator):
    n2(operator).xid(3, 136, "ALI training failed")
    n2(operator).gpus[3].nvlinks[17] = False
    operator.fleet.run(60)
    assert operator.outlines() == ["open nvlink-fatal n2 gpu3"]
    operator.fleet.run(1000)
    assert operator.verify("n2")["outcome"] == "failed"


def test_a_burn_in_proves_nothing_of_a_cable_and_an_idle_hour_nothing_of_a_processor(fitted_out):
    operator = fitted_out
    under_load(
        operator,
        lambda machine: (count(symbol_error=400)(machine), machine.host.update(package_throttle_total_time_ms=45_000)),
    )
    assert len(operator.incidents()) == 2
    cool_down(operator)

    def outcomes(**how):
        return {check["finding"]["signature"]: check["outcome"] for check in operator.verify("n2", **how)["checks"]}

    loaded = outcomes(burn_in=BURN_IN, load_began=operator.fleet.now)
    assert loaded == {
        "link-errors": "unproven",
        "cpu-throttled": "passed",
    }
    operator.fleet.run(4000)
    assert outcomes() == {"link-errors": "passed", "cpu-throttled": "unproven"}


def test_an_hour_under_maintenance_is_no_quiet_hour(fitted_out):
    operator = fitted_out
    under_load(operator, count(symbol_error=400))
    assert operator.outlines() == ["open link-errors n2 mlx5_2"]
    maintain(operator, "n2")
    operator.fleet.run(100)
    count(symbol_error=4000)(n2(operator))
    operator.fleet.run(3490)
    operator.fleet.run(20)
    assert operator.verify("n2")["outcome"] == "unproven"


def test_a_verified_node_that_is_down_still_awaits_its_resume(operator):
    operator.narrow()
    operator.narrow(width=16)
    operator.verify("n2")
    operator.fleet.now += 700
    look = {"n2": NodeState("n2", False, "Not responding", down=True)}, []
    scheduler_watch.notice(operator.fleet.store, lambda: look, operator.fleet.context.clock, 5)
    assert [incident["next"] for incident in operator.incidents()] == ["harbor resume n2"]


def test_a_full_width_is_proof_though_the_idle_link_has_slowed_down(operator):
    operator.narrow()
    gpu(width=16, generation=1)(n2(operator))
    assert operator.verify("n2")["outcome"] == "passed"


def test_a_room_that_has_cooled_can_be_verified(tmp_path):
    nodes = ["n1", "n2", "n3"]
    operator = operator_of(tmp_path, nodes)
    under_load(operator, HOT, nodes)
    assert operator.outlines() == ["open room-too-hot the room"]
    cool_down(operator, nodes)
    assert operator.verify(*nodes, shared=1)["outcome"] != "passed"
    operator.fleet.run(4000)
    assert operator.verify(*nodes, shared=1)["outcome"] == "passed"


def test_a_deeper_cause_takes_the_incident_over(operator):
    double_bit_error(operator)
    n2(operator).gpus[0].remapped = (0, 0, 0, 1)
    operator.fleet.run(5)
    (incident,) = operator.incidents()
    assert (incident["finding"]["signature"], incident["jobs"]) == ("row-remap-failed", ["7"])
    assert incident["fix"] == incident["finding"]["fix"] and operator.actions()[-1] == "revised"


def test_a_fan_awaits_a_drain_once_a_job_has_shown_its_harm(fitted_out):
    operator = fitted_out
    fan(0)(n2(operator))
    attempt = operator.fleet.start(7, ["n2"])
    assert operator.incidents()[0]["next"] == "harbor verify n2"
    under_load(operator, gpu(memory_temperature=106))
    cool_down(operator)
    operator.fleet.end(attempt)
    assert [incident["next"] for incident in operator.incidents()] == ["harbor drain n2"]


def test_a_dismissed_count_does_not_hide_the_next_error(operator):
    double_bit_error(operator)
    operator.ask(Dismissal(1, "a stray particle"))
    operator.fleet.run(60)
    assert operator.incidents() == []
    assert [incident["state"] for incident in double_bit_error(operator, job=8)] == ["open"]


def test_a_fault_in_the_moment_of_a_resume_stays_open(operator):
    operator.act("n2")
    operator.verify("n2")
    intent = operator.ask(DrainIntent("n2", "verified", 0, [], action="resume"))
    operator.narrow()
    operator.ask(DrainOutcome(intent))
    assert [incident["state"] for incident in operator.incidents()] == ["open"]


def test_work_on_one_node_hides_no_dead_switch(tmp_path):
    operator = operator_of(tmp_path, ["n1", "n2", "n3"], fitted_out=True)
    maintain(operator, "n1")
    for machine in operator.fleet.machines.values():
        adapter(state="down")(machine)
    operator.fleet.run(10)
    assert operator.outlines() == ["open switch-dropped-links leaf2"]


def test_each_of_two_maintenances_that_overlap_can_be_ended(operator):
    maintain(operator, "n1", "n2")
    maintain(operator, "n2", "n3")
    ended = operator.ask(MaintenanceRequest(["n1", "n2"], end=True)).windows
    assert [window.nodes for window in ended] == [["n1", "n2"]]


def test_others_do_not_learn_where_a_job_writes(operator):
    operator.narrow()
    finding = operator.fleet.store.incidents.get(1).incident.finding
    finding.evidence = [Evidence("job.port_down", None, None, "job", None, quote="x", file="/home/ana/a.out", line=3)]
    assert unquoted(finding).evidence == [Evidence("job.port_down", None, None, "job", None)]


def test_a_reset_is_proven_on_a_driver_without_the_recovery_field(fleet):
    operator, gpu = OperatorClient(fleet), fleet.machines["n2"].gpus[1]
    old_driver = {f"field {nvml.FIELD_IDS[-2]}": 3}
    gpu.errors = dict(old_driver)
    fleet.run(1)
    gpu.errors |= {"PerformanceState": 16, "UtilizationRates": 16}  # NVML_ERROR_RESET_REQUIRED
    fleet.run(10)
    assert operator.outlines() == ["open gpu-reset-required n2 gpu1"]
    gpu.errors = old_driver
    assert operator.verify("n2")["outcome"] == "passed"
