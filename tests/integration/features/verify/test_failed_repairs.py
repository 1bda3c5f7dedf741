"""Ways for an unfixed node to pass, or for a new fault to go unnoticed. Simulated hardware, on a simulated clock."""

import pytest

from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.incidents.views import unquoted
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.model import fields
from harbor_slurm.model.diagnosis import Evidence
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.slurm import reasons
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.faults import COOL, HOT, adapter, count, fan, gpu, load
from tests.support.operator_client import Desk
from tests.unit.features.incidents.test_incidents import BURN_IN, double_bit_error, swap


def desk_of(folder, nodes=("n2",), fitted_out=False):
    desk = Desk(SimulatedFleet(folder, nodes, fitted_out=fitted_out))
    desk.fleet.run(1)
    return desk


@pytest.fixture
def desk(tmp_path):
    return desk_of(tmp_path)


@pytest.fixture
def full_desk(tmp_path):
    return desk_of(tmp_path, fitted_out=True)


def n2(desk):
    return desk.fleet.machines["n2"]


def under_load(desk, fault, nodes=("n2",)):
    load(desk.fleet, nodes)
    for _ in range(3):
        for node in nodes:
            fault(desk.fleet.machines[node])
        desk.fleet.work(60, nodes)


def cool_down(desk, nodes=("n2",)):
    for node in nodes:
        COOL(desk.fleet.machines[node])
    load(desk.fleet, nodes, utilization=0)
    desk.fleet.run(90)


def burn_in(desk, fault=lambda machine: None):
    began = desk.fleet.now
    under_load(desk, fault)
    cool_down(desk)
    return desk.verify("n2", burn_in=BURN_IN, load_began=began)["outcome"]


def maintain(desk, *nodes):
    desk.fleet.now += 1
    desk.ask("maintenance", fields.MaintenanceRequest(list(nodes), int(desk.fleet.now + 3600)))
    desk.fleet.run(1)


def test_heat_that_is_over_by_the_last_snapshot_fails_the_burn_in(desk):
    hot = gpu(memory_temperature=106)
    under_load(desk, hot)
    assert desk.outlines() == ["open hbm-over-limit n2 gpu3"]
    cool_down(desk)
    assert burn_in(desk, hot) == "failed"
    assert burn_in(desk) == "passed"


def test_maintenance_hides_no_xid_from_a_burn_in(desk):
    maintain(desk, "n2")
    assert burn_in(desk, lambda machine: machine.xid(0, 119, "Timeout waiting for RPC from GSP")) == "failed"


def test_an_idle_snapshot_does_not_undo_a_failed_burn_in(desk):
    wrong = [Measurement(test="gpu-burn", device="gpu0", problem="7 wrong results")]
    assert desk.verify("n2", burn_in=wrong, load_began=desk.fleet.now)["outcome"] == "failed"
    assert desk.verify("n2")["outcome"] == "unproven"
    assert burn_in(desk) == desk.verify("n2")["outcome"] == "passed"


def test_a_reboot_that_brings_a_gpu_back_proves_nothing(desk):
    n2(desk).gpus[3].lost = "error"
    desk.fleet.run(5)
    assert desk.outlines() == ["open gpu-off-the-bus n2 gpu3"]
    n2(desk).gpus[3].lost = None
    desk.fleet.boot("n2")
    idle = desk.verify("n2")
    assert idle["outcome"] == "unproven" and "--burn-in" in idle["text"]
    assert burn_in(desk) == "passed"


def test_a_gpu_in_the_next_slot_has_not_been_replaced(desk):
    double_bit_error(desk)
    swap(*n2(desk).gpus[:2])
    n2(desk).gpus[0].uncorrectable = 0
    desk.fleet.boot("n2")
    assert desk.verify("n2")["outcome"] == "unproven"


def test_an_old_xid_does_not_hide_the_link_that_it_left_down(desk):
    n2(desk).xid(3, 136, "ALI training failed")
    n2(desk).gpus[3].nvlinks[17] = False
    desk.fleet.run(60)
    assert desk.outlines() == ["open nvlink-fatal n2 gpu3"]
    desk.fleet.run(1000)
    assert desk.verify("n2")["outcome"] == "failed"


def test_a_burn_in_proves_nothing_of_a_cable_and_an_idle_hour_nothing_of_a_processor(full_desk):
    desk = full_desk
    under_load(desk, lambda it: (count(symbol_error=400)(it), it.host.update(package_throttle_total_time_ms=45_000)))
    assert len(desk.incidents()) == 2
    cool_down(desk)

    def outcomes(**how):
        return {one["finding"]["signature"]: one["outcome"] for one in desk.verify("n2", **how)["checks"]}

    loaded = outcomes(burn_in=BURN_IN, load_began=desk.fleet.now)
    assert loaded == {
        "link-errors": "unproven",
        "cpu-throttled": "passed",
    }
    desk.fleet.run(4000)
    assert outcomes() == {"link-errors": "passed", "cpu-throttled": "unproven"}


def test_an_hour_under_maintenance_is_no_quiet_hour(full_desk):
    desk = full_desk
    under_load(desk, count(symbol_error=400))
    assert desk.outlines() == ["open link-errors n2 mlx5_2"]
    maintain(desk, "n2")
    desk.fleet.run(100)
    count(symbol_error=4000)(n2(desk))
    desk.fleet.run(3490)
    desk.fleet.run(20)
    assert desk.verify("n2")["outcome"] == "unproven"


def test_a_verified_node_that_is_down_still_awaits_its_resume(desk):
    desk.narrow()
    desk.narrow(width=16)
    desk.verify("n2")
    desk.fleet.now += 700
    look = {"n2": NodeState("n2", False, "Not responding", down=True)}, []
    scheduler_watch.notice(desk.fleet.store, lambda: look, desk.fleet.service.clock, 5)
    assert [one["next"] for one in desk.incidents()] == ["harbor resume n2"]


def test_a_full_width_is_proof_though_the_idle_link_has_slowed_down(desk):
    desk.narrow()
    gpu(width=16, generation=1)(n2(desk))
    assert desk.verify("n2")["outcome"] == "passed"


def test_a_room_that_has_cooled_can_be_verified(tmp_path):
    nodes = ["n1", "n2", "n3"]
    desk = desk_of(tmp_path, nodes)
    under_load(desk, HOT, nodes)
    assert desk.outlines() == ["open room-too-hot the room"]
    cool_down(desk, nodes)
    assert desk.verify(*nodes, shared=1)["outcome"] != "passed"
    desk.fleet.run(4000)
    assert desk.verify(*nodes, shared=1)["outcome"] == "passed"


def test_a_deeper_cause_takes_the_incident_over(desk):
    double_bit_error(desk)
    n2(desk).gpus[0].remapped = (0, 0, 0, 1)
    desk.fleet.run(5)
    (incident,) = desk.incidents()
    assert (incident["finding"]["signature"], incident["jobs"]) == ("row-remap-failed", ["7"])
    assert incident["fix"] == incident["finding"]["fix"] and desk.actions()[-1] == "revised"


def test_a_fan_awaits_a_drain_once_a_job_has_shown_its_harm(full_desk):
    desk = full_desk
    fan(0)(n2(desk))
    attempt = desk.fleet.start(7, ["n2"])
    assert desk.incidents()[0]["next"] == "harbor verify n2"
    under_load(desk, gpu(memory_temperature=106))
    cool_down(desk)
    desk.fleet.end(attempt)
    assert [one["next"] for one in desk.incidents()] == ["harbor drain n2"]


def test_a_dismissed_count_does_not_hide_the_next_error(desk):
    double_bit_error(desk)
    desk.ask("dismiss", fields.Dismissal(1, "a stray particle"))
    desk.fleet.run(60)
    assert desk.incidents() == []
    assert [one["state"] for one in double_bit_error(desk, job=8)] == ["open"]


def test_a_fault_in_the_moment_of_a_resume_stays_open(desk):
    desk.act("n2")
    desk.verify("n2")
    intent = desk.ask("drain-intent", fields.DrainIntent("n2", "verified", 0, [], action="resume"))
    desk.narrow()
    desk.ask("drain-outcome", fields.DrainOutcome(intent))
    assert [one["state"] for one in desk.incidents()] == ["open"]


def test_work_on_one_node_hides_no_dead_switch(tmp_path):
    desk = desk_of(tmp_path, ["n1", "n2", "n3"], fitted_out=True)
    maintain(desk, "n1")
    for machine in desk.fleet.machines.values():
        adapter(state="down")(machine)
    desk.fleet.run(10)
    assert desk.outlines() == ["open switch-dropped-links leaf2"]


def test_each_of_two_maintenances_that_overlap_can_be_ended(desk):
    maintain(desk, "n1", "n2")
    maintain(desk, "n2", "n3")
    ended = desk.ask("maintenance", fields.MaintenanceRequest(["n1", "n2"], end=True))["windows"]
    assert [one["nodes"] for one in ended] == [["n1", "n2"]]


def test_others_do_not_learn_where_a_job_writes(desk):
    desk.narrow()
    finding = desk.fleet.store.incidents.get(1).incident.finding
    finding.evidence = [Evidence("job.port_down", None, None, "job", None, quote="x", file="/home/ana/a.out", line=3)]
    assert unquoted(finding).evidence == [Evidence("job.port_down", None, None, "job", None)]


@pytest.mark.parametrize(
    ("present", "words", "front"),
    [
        ("harbor: DIMM swap; keep it out", "", "DIMM swap; keep it out; "),
        ("harbor: DIMM swap; gpu1 is hot [heat]; and 2 more | was: Kim", "riser", "riser; DIMM swap; "),
        ("harbor: riser; gpu1 is hot [heat]", "riser", "riser; "),
        ("harbor: gpu1 is hot [heat]", "", ""),
        ("Kim", "x" * 200, "x" * 200 + "; "),
    ],
)
def test_no_drain_loses_an_operators_words_or_the_cause(present, words, front):
    assert reasons.ours(present, words, [("gpu3 is lost; gone", "lost")]) == f"harbor: {front}gpu3 is lost, gone [lost]"


def test_a_reset_is_proven_on_a_driver_without_the_recovery_field(fleet):
    desk, gpu = Desk(fleet), fleet.machines["n2"].gpus[1]
    old_driver = {f"field {nvml.FIELD_IDS[-2]}": 3}
    gpu.errors = dict(old_driver)
    fleet.run(1)
    gpu.errors |= {"PerformanceState": 16, "UtilizationRates": 16}  # NVML_ERROR_RESET_REQUIRED
    fleet.run(10)
    assert desk.outlines() == ["open gpu-reset-required n2 gpu1"]
    gpu.errors = old_driver
    assert desk.verify("n2")["outcome"] == "passed"
