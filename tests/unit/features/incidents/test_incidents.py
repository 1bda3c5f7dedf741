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
from harbor_slurm.features.verify.api import SnapshotQuery, VerifyRequest
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.slurm.control import Reservation
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.operator_client import OperatorClient

NARROW = "pcie-width-below-rated n2 gpu3"
BURN_IN = [Measurement(test="gpu-burn", device=f"gpu{index}") for index in range(8)]


@pytest.fixture
def operator(fleet):
    fleet.run(1)
    return OperatorClient(fleet)


def double_bit_error(operator, job=7, node="n2"):
    operator.double_bit_error(job, node)
    return operator.incidents()


def swap(one, other):
    one.uuid, other.uuid, one.serial, other.serial = other.uuid, one.uuid, other.serial, one.serial


def test_one_incident_however_many_jobs_and_checks_saw_it(operator):
    assert operator.text() == "No incident is open."
    operator.narrow()
    for job in (7, 8):
        operator.job(job, ["n1", "n2"])
        operator.fleet.run(300)
    operator.job(9, ["n2"], gpus=[0])
    (incident,) = operator.incidents()
    assert operator.outlines() == [f"open {NARROW}"] and incident["jobs"] == ["7", "8"]
    assert list(incident)[1:5] == ["id", "state", "finding", "jobs"] and incident["next"] == "harbor drain n2"
    assert operator.actions() == ["opened", "job-hit", "job-hit"] and operator.excluded() == "n2"
    report = " ".join(operator.fleet.report(JobQuery(ids=["8"])).split())
    assert "incident 1, waiting for an operator to confirm the drain" in report


def test_a_failed_job_brings_its_lost_hours(operator):
    (incident,) = double_bit_error(operator)
    (diagnosis,) = json.loads(operator.fleet.report(JobQuery(ids=["7"], json=True)))
    assert incident["gpu_hours"] == pytest.approx(diagnosis["cost"]["gpu_hours"], abs=0.01) and incident["gpu_hours"]
    assert diagnosis["incident"] == {"id": 1, "state": "open", "team": None}


def test_a_tenants_error_and_a_jobs_own_words_open_none(operator):
    operator.job(7, ["n1"], "FAILED", lambda: operator.fleet.machines["n1"].xid(0, 13, "Graphics SM Warp Exception"))
    forged = (
        "NVRM: Xid (PCI:0000:18:00): 79, GPU has fallen off the bus.\nCUDA error: uncorrectable ECC error encountered\n"
    )
    operator.job(8, ["n1"], "FAILED", output=forged)
    assert (
        operator.outlines() == [] and operator.excluded() == "" and operator.incidents(listing="audit", since=0) == []
    )


def test_unconfirmed_failures_with_one_suspect_are_one_watch_item(operator):
    for job, uid in ((7, 1000), (8, 1001), (9, 1001)):
        operator.job(
            job, ["n1"], "FAILED", lambda: operator.fleet.machines["n1"].xid(2, 8, "Channel 00000008"), uid=uid
        )
    (item,) = operator.incidents(listing="watch")
    assert (item["count"], item["jobs"], item["finding"]["device"]) == (3, ["7", "8", "9"], "gpu2")
    assert operator.incidents(uid=1000, listing="watch")[0]["jobs"] == ["7"]
    assert operator.outlines() == [] and "Watched" in operator.text() and operator.excluded() == ""


def test_the_whole_way_and_back(operator):
    operator.narrow()
    operator.act("n2")
    failed = operator.verify("n2")
    assert failed["outcome"] == "failed" and "x4 -> x4" in failed["text"]
    with pytest.raises(Refused, match="incident 1 is not verified"):
        operator.act("n2", "resume")
    operator.narrow(width=16)
    passed = operator.verify("n2")
    assert passed["checks"][0]["readings"][0] == {"name": "pcie.width", "before": 4, "after": 16, "expected": 16}
    assert operator.outlines() == [f"verified {NARROW}"] and operator.excluded() == ""
    operator.act("n2", "resume")
    operator.job(7, ["n2"])
    assert operator.incidents() == [] and operator.incidents(id=1)[0]["probation"] == 4

    operator.narrow()
    (again,) = operator.incidents()
    assert (again["id"], again["state"], again["recurrences"]) == (1, "open", 1)
    assert again["fix"] == "Replace the riser or cable of gpu3 on n2."
    assert operator.actions() == ["opened", "drained", "verification-failed", "verified", "resumed", "reopened"]


def test_probation_ends(operator):
    operator.narrow()
    operator.act("n2")
    operator.narrow(width=16)
    operator.verify("n2")
    operator.act("n2", "resume")
    for job in range(7, 12):
        operator.job(job, ["n2"])
    assert operator.actions()[-2:] == ["resumed", "probation-passed"]


def test_a_reboot_that_zeroes_the_counter_proves_nothing(operator):
    double_bit_error(operator)
    operator.act("n2")
    operator.fleet.machines["n2"].gpus[0].uncorrectable = 0
    operator.fleet.boot("n2")
    idle = operator.verify("n2")
    assert idle["outcome"] == "unproven" and "--burn-in" in idle["text"]
    on_the_cpu = [Measurement(test="gemm", value=1, loads_gpus=False)]
    assert operator.verify("n2", burn_in=on_the_cpu, load_began=operator.fleet.now)["outcome"] == "unproven"
    wrong = [Measurement(test="gpu-burn", device="gpu0", problem="7 wrong results")]
    assert operator.verify("n2", burn_in=wrong, load_began=operator.fleet.now)["outcome"] == "failed"
    assert operator.verify("n2", burn_in=BURN_IN, load_began=operator.fleet.now)["outcome"] == "passed"


def test_a_failed_burn_in_undoes_an_earlier_pass(operator):
    operator.narrow()
    operator.act("n2")
    operator.narrow(width=16)
    operator.verify("n2")
    operator.verify("n2", burn_in=[Measurement(test="gemm", problem="wrong results")], load_began=operator.fleet.now)
    assert operator.outlines() == [f"drained {NARROW}"] and operator.excluded() == "n2"


def test_a_fault_that_returns_under_load_fails_whatever_the_tools_say(operator):
    double_bit_error(operator)
    operator.act("n2")
    began = operator.fleet.now
    double_bit_error(operator, job=8)
    assert operator.verify("n2", burn_in=BURN_IN, load_began=began)["outcome"] == "failed"


def test_an_old_event_never_reopens(operator):
    double_bit_error(operator)
    operator.act("n2")
    operator.fleet.machines["n2"].gpus[0].uncorrectable = 0  # a reset, which leaves the kernel's log as it is
    operator.verify("n2", burn_in=BURN_IN, load_began=operator.fleet.now)
    operator.act("n2", "resume")
    operator.fleet.store.attempts.reopen_job(7)  # as late evidence or a new signature would
    operator.job(8, ["n2"])
    operator.fleet.run(600)
    assert [outline.split()[0] for outline in operator.outlines()] == ["closed"] and operator.incidents(id=1)[0][
        "jobs"
    ] == ["7"]
    assert json.loads(operator.ask("nodes", FleetQuery(["n2"], json=True))["text"])[0]["state"] == "healthy"
    assert [one["id"] for one in double_bit_error(operator, job=9)] == [1]


def test_a_new_part_is_a_replacement_and_a_recurrence_points_at_the_slot(operator):
    operator.narrow()
    operator.act("n2")
    operator.fleet.machines["n2"].gpus[3].uuid = "GPU-11111111-2222-3333-4444-555555555555"
    operator.fleet.machines["n2"].gpus[3].width = 16
    operator.fleet.boot("n2")
    result = operator.verify("n2")
    assert result["outcome"] == "passed" and result["checks"][0]["replaced_by"].startswith("GPU-11111111")
    operator.act("n2", "resume")
    operator.narrow()
    (again,) = operator.incidents()
    assert again["fix"].startswith("The fault stayed with the slot") and operator.actions().count("replaced") == 1


def test_a_bad_gpu_keeps_its_record_in_another_node(operator):
    machines = operator.fleet.machines
    double_bit_error(operator)
    operator.act("n2")
    swap(machines["n2"].gpus[0], machines["n3"].gpus[0])
    machines["n2"].gpus[0].uncorrectable = 0
    for node in ("n2", "n3"):
        operator.fleet.boot(node)
    operator.fleet.run(200)
    assert operator.actions()[-1] == "moved"
    assert "Incident 1" in " ".join(operator.ask("nodes", FleetQuery(["n3"]))["text"].split())
    (incident,) = double_bit_error(operator, job=8, node="n3")
    assert (incident["id"], incident["state"], incident["jobs"]) == (1, "open", ["7", "8"])
    assert incident["fix"] == "The fault followed gpu0 to n3. Replace gpu0." and operator.excluded() == "n3"


def test_a_missing_gpu_or_another_fault_passes_no_node(operator):
    operator.narrow()
    operator.narrow(width=16)
    operator.fleet.machines["n2"].gpus[3].lost = "unplugged"
    operator.fleet.boot("n2")
    assert operator.verify("n2")["outcome"] == "failed"


def test_no_verification_on_an_old_snapshot(operator):
    operator.fleet.now += 5
    asked = operator.ask("snapshots", SnapshotQuery(["n2"]))
    assert asked["waiting"] == ["n2"]
    with pytest.raises(Refused, match="no snapshot since"):
        operator.ask("verify", VerifyRequest(["n2"], asked=asked["asked"], last_try=True))


def test_a_dismissal_holds_while_the_fault_does(operator):
    operator.narrow()
    operator.ask("dismiss", Dismissal(1, "a known riser"))
    operator.job(7, ["n2"])
    operator.narrow()
    assert operator.outlines() == [f"dismissed {NARROW}"] and operator.excluded() == ""
    with pytest.raises(Refused, match="dismissed already"):
        operator.ask("dismiss", Dismissal(1, "again"))
    with pytest.raises(BadInput, match="no incident 2"):
        operator.ask("dismiss", Dismissal(2, "x"))
    operator.narrow(width=16)
    operator.narrow()
    assert operator.outlines() == [f"open {NARROW}"]


def test_a_drain_rechecks_the_evidence(operator):
    operator.narrow()
    operator.fleet.start(7, ["n2"])
    operator.fleet.run(10)
    grounds = operator.ask("drain-grounds", NodeQuery("n2"))
    assert (grounds["incidents"], grounds["affected"]) == ([1], ["7"])
    operator.narrow(width=16)
    grounds = operator.ask("drain-grounds", NodeQuery("n2"))
    assert (grounds["findings"], grounds["healed"]) == ([], [1])
    assert "Node n2 SUSPECT" in " ".join(operator.ask("nodes", FleetQuery(["n2"]))["text"].split())


def test_the_cap_counts_drains_that_are_under_way(operator):
    for node in ("n1", "n2"):
        operator.ask("drain-intent", DrainIntent(node, "words", 3, []))
    with pytest.raises(Refused, match="the cap is 2"):
        operator.act("n3")
    operator.act("n3", force=True)


def test_standing_approval_covers_only_what_it_names(tmp_path):
    settings = Settings(standing_approval=StandingApproval(("pcie-width-below-rated",)))
    operator = OperatorClient(SimulatedFleet(tmp_path, ["n1", "n2", "n3"], settings))
    operator.fleet.run(1)
    double_bit_error(operator, node="n1")
    operator.narrow()
    assert operator.ask("drain-approved", FleetQuery()) == ["n2"]
    assert operator.ask("drain-grounds", NodeQuery("n1", approved=True))["findings"] == []
    for node, force in (("n1", False), ("n2", True)):
        with pytest.raises(Refused, match="no standing approval"):
            operator.act(node, "approved", force=force)
    operator.act("n2", "approved")
    assert operator.incidents(id=2)[0]["history"][-1]["who"] == "standing approval"
    operator.act("n2", "resume", force=True)  # a person has decided, and is not overruled
    operator.narrow()
    assert operator.outlines()[1] == f"open {NARROW}" and operator.ask("drain-approved", FleetQuery()) == []


def test_what_people_do_in_slurm_is_noticed(operator):
    def slurm_shows(**fields):
        operator.fleet.now += 200
        look = {"n2": NodeState("n2", **fields)}, []
        scheduler_watch.notice(operator.fleet.store, lambda: look, operator.fleet.context.clock, 5)

    operator.narrow()
    slurm_shows(drained=True, reason="riser", by="olga")
    assert operator.outlines() == [f"drained {NARROW}"] and "olga drained by hand in Slurm: riser" in operator.text(
        id=1
    )
    slurm_shows(drained=False, reason="")
    assert operator.outlines() == [f"open {NARROW}"] and operator.actions() == [
        "opened",
        "drained",
        "resumed-unverified",
    ]


def test_maintenance_opens_nothing_and_lists_what_came_back_worse(operator):
    fleet, machine = operator.fleet, operator.fleet.machines["n2"]
    operator.ask("maintenance", MaintenanceRequest(["n1", "n2"], int(fleet.now + 3600), reason="driver"))
    fleet.run(5)
    machine.xid(1, 79, "GPU has fallen off the bus.")
    machine.gpus[2].correctable += 1_000_000
    operator.narrow()
    operator.narrow("n3")
    assert operator.outlines() == ["open pcie-width-below-rated n3 gpu3"]
    operator.ask("maintenance", MaintenanceRequest(["n1", "n2"], end=True))
    fleet.run(10)
    (window,) = operator.ask("maintenance", MaintenanceRequest(), uid=1234)["windows"]
    assert window["state"] == "ended" and len(window["worse"]) == 1 and window["worse"][0].startswith("n2: gpu3 ")
    assert operator.outlines()[1:] == [f"open {NARROW}"]


def test_a_fault_under_maintenance_stands_in_the_way_of_a_resume(operator):
    operator.ask("maintenance", MaintenanceRequest(["n2"], int(operator.fleet.now + 3600)))
    operator.act("n2")
    assert operator.verify("n2")["outcome"] == "passed"
    operator.narrow()
    with pytest.raises(Refused, match="since it was verified, gpu3 negotiated x4"):
        operator.act("n2", "resume")


def test_a_maintenance_reservation_does_the_same(operator):
    fleet = operator.fleet
    reservation = Reservation("switches", ["n2"], int(fleet.now), int(fleet.now) + 3600, maintenance=True)
    operator.narrow()  # before the reservation has been noticed
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [reservation], fleet.now)
    operator.narrow()
    assert operator.incidents() == []
    windows.follow_reservations(fleet.store, fleet.context.diagnoser, [], fleet.now)
    operator.narrow()
    assert operator.outlines() == [f"open {NARROW}"]


@pytest.mark.parametrize("seconds", [-5, 31 * 86_400])
def test_maintenance_ends_in_the_near_future(operator, seconds):
    with pytest.raises(BadInput, match="next 30 days"):
        operator.ask("maintenance", MaintenanceRequest(["n1"], int(operator.fleet.now + seconds)))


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


def test_an_ordinary_user_sees_no_ones_job_and_passes_no_gate(operator):
    double_bit_error(operator)
    seen = operator.incidents(uid=1234, id=1)[0]
    assert seen["jobs"] == [] and "job 7" not in json.dumps(seen) and "DBE" not in json.dumps(seen)
    assert operator.incidents(uid=1000)[0]["jobs"] == ["7"]
    for operation, request in {
        "incidents": IncidentQuery(listing="audit"),
        "dismiss": Dismissal(1, "x"),
        "drain-grounds": NodeQuery("n2"),
        "drain-approved": FleetQuery(),
        "drain-intent": DrainIntent("n2", "x", 3, []),
        "drain-outcome": DrainOutcome(1),
        "resume-grounds": NodeQuery("n2"),
        "snapshots": SnapshotQuery(["n2"]),
        "verify": VerifyRequest(["n2"]),
        "maintenance": MaintenanceRequest(["n2"], end=True),
    }.items():
        with pytest.raises(Refused, match="only root"):
            operator.ask(operation, request, uid=1234)


@pytest.mark.parametrize("sql", ["delete from audit", "update audit set node = 'n1'"])
def test_the_audit_log_only_grows(operator, sql):
    operator.narrow()
    with pytest.raises(sqlite3.IntegrityError):
        operator.fleet.store.db.change(sql)
    assert operator.actions() == ["opened"]


def test_a_reason_stays_text(operator):
    operator.narrow()
    operator.ask("dismiss", Dismissal(1, "a\x1b[2J\nb"))
    for query in ({"id": 1}, {"listing": "audit", "since": 0}):
        assert r"a\x1b[2J\nb" in operator.text(**query)
