"""Incidents from their opening to the end of probation, on simulated hardware and a simulated clock."""

import json
import sqlite3

import pytest

from harbor_slurm.config import Settings, StandingApproval
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome, NodeQuery
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.incidents.api import Dismissal, IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.maintenance import windows
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.nodes.api import FleetQuery
from harbor_slurm.features.verify.api import SnapshotWish, VerifyRequest
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.slurm.control import Reservation
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.operator_client import Desk

NARROW = "pcie-width-below-rated n2 gpu3"
BURN_IN = [Measurement(test="gpu-burn", device=f"gpu{index}") for index in range(8)]


@pytest.fixture
def desk(fleet):
    fleet.run(1)
    return Desk(fleet)


def double_bit_error(desk, job=7, node="n2"):
    desk.double_bit_error(job, node)
    return desk.incidents()


def swap(one, other):
    one.uuid, other.uuid, one.serial, other.serial = other.uuid, one.uuid, other.serial, one.serial


def test_one_incident_however_many_jobs_and_checks_saw_it(desk):
    assert desk.text() == "No incident is open."
    desk.narrow()
    for job in (7, 8):
        desk.job(job, ["n1", "n2"])
        desk.fleet.run(300)
    desk.job(9, ["n2"], gpus=[0])
    (incident,) = desk.incidents()
    assert desk.outlines() == [f"open {NARROW}"] and incident["jobs"] == ["7", "8"]
    assert list(incident)[1:5] == ["id", "state", "finding", "jobs"] and incident["next"] == "harbor drain n2"
    assert desk.actions() == ["opened", "job-hit", "job-hit"] and desk.excluded() == "n2"
    report = " ".join(desk.fleet.report(JobQuery(ids=["8"])).split())
    assert "incident 1, waiting for an operator to confirm the drain" in report


def test_a_failed_job_brings_its_lost_hours(desk):
    (incident,) = double_bit_error(desk)
    (diagnosis,) = json.loads(desk.fleet.report(JobQuery(ids=["7"], json=True)))
    assert incident["gpu_hours"] == pytest.approx(diagnosis["cost"]["gpu_hours"], abs=0.01) and incident["gpu_hours"]
    assert diagnosis["incident"] == {"id": 1, "state": "open", "team": None}


def test_a_tenants_error_and_a_jobs_own_words_open_none(desk):
    desk.job(7, ["n1"], "FAILED", lambda: desk.fleet.machines["n1"].xid(0, 13, "Graphics SM Warp Exception"))
    forged = (
        "NVRM: Xid (PCI:0000:18:00): 79, GPU has fallen off the bus.\nCUDA error: uncorrectable ECC error encountered\n"
    )
    desk.job(8, ["n1"], "FAILED", output=forged)
    assert desk.outlines() == [] and desk.excluded() == "" and desk.incidents(listing="audit", since=0) == []


def test_unconfirmed_failures_with_one_suspect_are_one_watch_item(desk):
    for job, uid in ((7, 1000), (8, 1001), (9, 1001)):
        desk.job(job, ["n1"], "FAILED", lambda: desk.fleet.machines["n1"].xid(2, 8, "Channel 00000008"), uid=uid)
    (item,) = desk.incidents(listing="watch")
    assert (item["count"], item["jobs"], item["finding"]["device"]) == (3, ["7", "8", "9"], "gpu2")
    assert desk.incidents(uid=1000, listing="watch")[0]["jobs"] == ["7"]
    assert desk.outlines() == [] and "Watched" in desk.text() and desk.excluded() == ""


def test_the_whole_way_and_back(desk):
    desk.narrow()
    desk.act("n2")
    failed = desk.verify("n2")
    assert failed["outcome"] == "failed" and "x4 -> x4" in failed["text"]
    with pytest.raises(Refused, match="incident 1 is not verified"):
        desk.act("n2", "resume")
    desk.narrow(width=16)
    passed = desk.verify("n2")
    assert passed["checks"][0]["readings"][0] == {"name": "pcie.width", "before": 4, "after": 16, "expected": 16}
    assert desk.outlines() == [f"verified {NARROW}"] and desk.excluded() == ""
    desk.act("n2", "resume")
    desk.job(7, ["n2"])
    assert desk.incidents() == [] and desk.incidents(id=1)[0]["probation"] == 4

    desk.narrow()
    (again,) = desk.incidents()
    assert (again["id"], again["state"], again["recurrences"]) == (1, "open", 1)
    assert again["fix"] == "Replace the riser or cable of gpu3 on n2."
    assert desk.actions() == ["opened", "drained", "verification-failed", "verified", "resumed", "reopened"]


def test_probation_ends(desk):
    desk.narrow()
    desk.act("n2")
    desk.narrow(width=16)
    desk.verify("n2")
    desk.act("n2", "resume")
    for job in range(7, 12):
        desk.job(job, ["n2"])
    assert desk.actions()[-2:] == ["resumed", "probation-passed"]


def test_a_reboot_that_zeroes_the_counter_proves_nothing(desk):
    double_bit_error(desk)
    desk.act("n2")
    desk.fleet.machines["n2"].gpus[0].uncorrectable = 0
    desk.fleet.boot("n2")
    idle = desk.verify("n2")
    assert idle["outcome"] == "unproven" and "--burn-in" in idle["text"]
    on_the_cpu = [Measurement(test="gemm", value=1, loads_gpus=False)]
    assert desk.verify("n2", burn_in=on_the_cpu, load_began=desk.fleet.now)["outcome"] == "unproven"
    wrong = [Measurement(test="gpu-burn", device="gpu0", problem="7 wrong results")]
    assert desk.verify("n2", burn_in=wrong, load_began=desk.fleet.now)["outcome"] == "failed"
    assert desk.verify("n2", burn_in=BURN_IN, load_began=desk.fleet.now)["outcome"] == "passed"


def test_a_failed_burn_in_undoes_an_earlier_pass(desk):
    desk.narrow()
    desk.act("n2")
    desk.narrow(width=16)
    desk.verify("n2")
    desk.verify("n2", burn_in=[Measurement(test="gemm", problem="wrong results")], load_began=desk.fleet.now)
    assert desk.outlines() == [f"drained {NARROW}"] and desk.excluded() == "n2"


def test_a_fault_that_returns_under_load_fails_whatever_the_tools_say(desk):
    double_bit_error(desk)
    desk.act("n2")
    began = desk.fleet.now
    double_bit_error(desk, job=8)
    assert desk.verify("n2", burn_in=BURN_IN, load_began=began)["outcome"] == "failed"


def test_an_old_event_never_reopens(desk):
    double_bit_error(desk)
    desk.act("n2")
    desk.fleet.machines["n2"].gpus[0].uncorrectable = 0  # a reset, which leaves the kernel's log as it is
    desk.verify("n2", burn_in=BURN_IN, load_began=desk.fleet.now)
    desk.act("n2", "resume")
    desk.fleet.store.attempts.reopen_job(7)  # as late evidence or a new signature would
    desk.job(8, ["n2"])
    desk.fleet.run(600)
    assert [one.split()[0] for one in desk.outlines()] == ["closed"] and desk.incidents(id=1)[0]["jobs"] == ["7"]
    assert json.loads(desk.ask("nodes", FleetQuery(["n2"], json=True))["text"])[0]["state"] == "healthy"
    assert [one["id"] for one in double_bit_error(desk, job=9)] == [1]


def test_a_new_part_is_a_replacement_and_a_recurrence_points_at_the_slot(desk):
    desk.narrow()
    desk.act("n2")
    desk.fleet.machines["n2"].gpus[3].uuid = "GPU-11111111-2222-3333-4444-555555555555"
    desk.fleet.machines["n2"].gpus[3].width = 16
    desk.fleet.boot("n2")
    result = desk.verify("n2")
    assert result["outcome"] == "passed" and result["checks"][0]["replaced_by"].startswith("GPU-11111111")
    desk.act("n2", "resume")
    desk.narrow()
    (again,) = desk.incidents()
    assert again["fix"].startswith("The fault stayed with the slot") and desk.actions().count("replaced") == 1


def test_a_bad_gpu_keeps_its_record_in_another_node(desk):
    machines = desk.fleet.machines
    double_bit_error(desk)
    desk.act("n2")
    swap(machines["n2"].gpus[0], machines["n3"].gpus[0])
    machines["n2"].gpus[0].uncorrectable = 0
    for node in ("n2", "n3"):
        desk.fleet.boot(node)
    desk.fleet.run(200)
    assert desk.actions()[-1] == "moved"
    assert "Incident 1" in " ".join(desk.ask("nodes", FleetQuery(["n3"]))["text"].split())
    (incident,) = double_bit_error(desk, job=8, node="n3")
    assert (incident["id"], incident["state"], incident["jobs"]) == (1, "open", ["7", "8"])
    assert incident["fix"] == "The fault followed gpu0 to n3. Replace gpu0." and desk.excluded() == "n3"


def test_a_missing_gpu_or_another_fault_passes_no_node(desk):
    desk.narrow()
    desk.narrow(width=16)
    desk.fleet.machines["n2"].gpus[3].lost = "unplugged"
    desk.fleet.boot("n2")
    assert desk.verify("n2")["outcome"] == "failed"


def test_no_verification_on_an_old_snapshot(desk):
    desk.fleet.now += 5
    asked = desk.ask("snapshots", SnapshotWish(["n2"]))
    assert asked["waiting"] == ["n2"]
    with pytest.raises(Refused, match="no snapshot since"):
        desk.ask("verify", VerifyRequest(["n2"], asked=asked["asked"], last_try=True))


def test_a_dismissal_holds_while_the_fault_does(desk):
    desk.narrow()
    desk.ask("dismiss", Dismissal(1, "a known riser"))
    desk.job(7, ["n2"])
    desk.narrow()
    assert desk.outlines() == [f"dismissed {NARROW}"] and desk.excluded() == ""
    with pytest.raises(Refused, match="dismissed already"):
        desk.ask("dismiss", Dismissal(1, "again"))
    with pytest.raises(BadInput, match="no incident 2"):
        desk.ask("dismiss", Dismissal(2, "x"))
    desk.narrow(width=16)
    desk.narrow()
    assert desk.outlines() == [f"open {NARROW}"]


def test_a_drain_rechecks_the_evidence(desk):
    desk.narrow()
    desk.fleet.start(7, ["n2"])
    desk.fleet.run(10)
    grounds = desk.ask("drain-grounds", NodeQuery("n2"))
    assert (grounds["incidents"], grounds["affected"]) == ([1], ["7"])
    desk.narrow(width=16)
    grounds = desk.ask("drain-grounds", NodeQuery("n2"))
    assert (grounds["findings"], grounds["healed"]) == ([], [1])
    assert "Node n2 SUSPECT" in " ".join(desk.ask("nodes", FleetQuery(["n2"]))["text"].split())


def test_the_cap_counts_drains_that_are_under_way(desk):
    for node in ("n1", "n2"):
        desk.ask("drain-intent", DrainIntent(node, "words", 3, []))
    with pytest.raises(Refused, match="the cap is 2"):
        desk.act("n3")
    desk.act("n3", force=True)


def test_standing_approval_covers_only_what_it_names(tmp_path):
    settings = Settings(standing_approval=StandingApproval(("pcie-width-below-rated",)))
    desk = Desk(SimulatedFleet(tmp_path, ["n1", "n2", "n3"], settings))
    desk.fleet.run(1)
    double_bit_error(desk, node="n1")
    desk.narrow()
    assert desk.ask("drain-approved", FleetQuery()) == ["n2"]
    assert desk.ask("drain-grounds", NodeQuery("n1", approved=True))["findings"] == []
    for node, force in (("n1", False), ("n2", True)):
        with pytest.raises(Refused, match="no standing approval"):
            desk.act(node, "approved", force=force)
    desk.act("n2", "approved")
    assert desk.incidents(id=2)[0]["history"][-1]["who"] == "standing approval"
    desk.act("n2", "resume", force=True)  # a person has decided, and is not overruled
    desk.narrow()
    assert desk.outlines()[1] == f"open {NARROW}" and desk.ask("drain-approved", FleetQuery()) == []


def test_what_people_do_in_slurm_is_noticed(desk):
    def slurm_shows(**fields):
        desk.fleet.now += 200
        look = {"n2": NodeState("n2", **fields)}, []
        scheduler_watch.notice(desk.fleet.store, lambda: look, desk.fleet.service.clock, 5)

    desk.narrow()
    slurm_shows(drained=True, reason="riser", by="olga")
    assert desk.outlines() == [f"drained {NARROW}"] and "olga drained by hand in Slurm: riser" in desk.text(id=1)
    slurm_shows(drained=False, reason="")
    assert desk.outlines() == [f"open {NARROW}"] and desk.actions() == ["opened", "drained", "resumed-unverified"]


def test_maintenance_opens_nothing_and_lists_what_came_back_worse(desk):
    fleet, machine = desk.fleet, desk.fleet.machines["n2"]
    desk.ask("maintenance", MaintenanceRequest(["n1", "n2"], int(fleet.now + 3600), reason="driver"))
    fleet.run(5)
    machine.xid(1, 79, "GPU has fallen off the bus.")
    machine.gpus[2].correctable += 1_000_000
    desk.narrow()
    desk.narrow("n3")
    assert desk.outlines() == ["open pcie-width-below-rated n3 gpu3"]
    desk.ask("maintenance", MaintenanceRequest(["n1", "n2"], end=True))
    fleet.run(10)
    (window,) = desk.ask("maintenance", MaintenanceRequest(), uid=1234)["windows"]
    assert window["state"] == "ended" and len(window["worse"]) == 1 and window["worse"][0].startswith("n2: gpu3 ")
    assert desk.outlines()[1:] == [f"open {NARROW}"]


def test_a_fault_under_maintenance_stands_in_the_way_of_a_resume(desk):
    desk.ask("maintenance", MaintenanceRequest(["n2"], int(desk.fleet.now + 3600)))
    desk.act("n2")
    assert desk.verify("n2")["outcome"] == "passed"
    desk.narrow()
    with pytest.raises(Refused, match="since it was verified, gpu3 negotiated x4"):
        desk.act("n2", "resume")


def test_a_maintenance_reservation_does_the_same(desk):
    fleet = desk.fleet
    reservation = Reservation("switches", ["n2"], int(fleet.now), int(fleet.now) + 3600, maintenance=True)
    desk.narrow()  # before the reservation has been noticed
    windows.follow_reservations(fleet.store, fleet.service.judge, [reservation], fleet.now)
    desk.narrow()
    assert desk.incidents() == []
    windows.follow_reservations(fleet.store, fleet.service.judge, [], fleet.now)
    desk.narrow()
    assert desk.outlines() == [f"open {NARROW}"]


@pytest.mark.parametrize("seconds", [-5, 31 * 86_400])
def test_maintenance_ends_in_the_near_future(desk, seconds):
    with pytest.raises(BadInput, match="next 30 days"):
        desk.ask("maintenance", MaintenanceRequest(["n1"], int(desk.fleet.now + seconds)))


def test_a_dead_switch_is_one_incident_and_no_node_awaits_a_drain(full_fleet):
    desk, nodes = Desk(full_fleet), list(full_fleet.machines)
    full_fleet.run(1)
    for node in nodes:  # each tells of it in its turn
        full_fleet.machines[node].adapters[2].state = "down"
        full_fleet.run(2, [node])
        desk.incidents()
    full_fleet.run(10)
    (incident,) = desk.incidents()
    assert incident["finding"]["node"] is None and incident["next"] == f"harbor verify {incident['id']}"
    assert desk.verify(*nodes, shared=incident["id"])["outcome"] == "failed"
    for node in nodes:
        full_fleet.machines[node].adapters[2].state = "up"
    assert desk.verify(*nodes, shared=incident["id"])["outcome"] == "passed" and desk.incidents() == []


def test_an_ordinary_user_sees_no_ones_job_and_passes_no_gate(desk):
    double_bit_error(desk)
    seen = desk.incidents(uid=1234, id=1)[0]
    assert seen["jobs"] == [] and "job 7" not in json.dumps(seen) and "DBE" not in json.dumps(seen)
    assert desk.incidents(uid=1000)[0]["jobs"] == ["7"]
    for operation, request in {
        "incidents": IncidentQuery(listing="audit"),
        "dismiss": Dismissal(1, "x"),
        "drain-grounds": NodeQuery("n2"),
        "drain-approved": FleetQuery(),
        "drain-intent": DrainIntent("n2", "x", 3, []),
        "drain-outcome": DrainOutcome(1),
        "resume-grounds": NodeQuery("n2"),
        "snapshots": SnapshotWish(["n2"]),
        "verify": VerifyRequest(["n2"]),
        "maintenance": MaintenanceRequest(["n2"], end=True),
    }.items():
        with pytest.raises(Refused, match="only root"):
            desk.ask(operation, request, uid=1234)


@pytest.mark.parametrize("sql", ["delete from audit", "update audit set node = 'n1'"])
def test_the_audit_log_only_grows(desk, sql):
    desk.narrow()
    with pytest.raises(sqlite3.IntegrityError):
        desk.fleet.store.db.change(sql)
    assert desk.actions() == ["opened"]


def test_a_reason_stays_text(desk):
    desk.narrow()
    desk.ask("dismiss", Dismissal(1, "a\x1b[2J\nb"))
    for query in ({"id": 1}, {"listing": "audit", "since": 0}):
        assert r"a\x1b[2J\nb" in desk.text(**query)
