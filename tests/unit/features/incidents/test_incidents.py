"""Incidents from their opening to the end of their probation, on simulated hardware and a simulated clock."""

import json

import pytest

from harbor_slurm.features.drain.api import AutoDrainQuery, DrainIntent, DrainOutcome, DrainQuery, ResumeQuery
from harbor_slurm.features.incidents import scheduler_watch
from harbor_slurm.features.incidents.api import Dismissal, IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.nodes.api import HealthQuery
from harbor_slurm.features.verify.api import SnapshotQuery, VerifyRequest
from harbor_slurm.schedulers.base import NodeState
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.commands import harbor
from tests.support.operator_client import BURN_IN, swap

NARROW = "pcie-width-below-rated n2 gpu3"


def double_bit_error(operator, job=7, node="n2"):
    operator.double_bit_error(job, node)
    return operator.incidents()


@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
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
    (diagnosis,) = json.loads(operator.fleet.report(JobQuery(ids=["7"]), json=True))
    assert incident["gpu_hours"] == pytest.approx(diagnosis["cost"]["gpu_hours"], abs=0.01) and incident["gpu_hours"]
    assert diagnosis["incident"] == {"id": 1, "state": "open", "team": None}


@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
def test_a_tenants_error_and_a_jobs_own_words_open_none(operator):
    operator.job(7, ["n1"], "FAILED", lambda: operator.fleet.machines["n1"].xid(0, 13, "Graphics SM Warp Exception"))
    forged = (
        "NVRM: Xid (PCI:0000:18:00): 79, GPU has fallen off the bus.\nCUDA error: uncorrectable ECC error encountered\n"
    )
    operator.job(8, ["n1"], "FAILED", output=forged)
    assert (
        operator.outlines() == [] and operator.excluded() == "" and operator.incidents(listing="audit", since=0) == []
    )


@pytest.mark.parametrize("operator", [["n1", "n2"]], indirect=True)
def test_unconfirmed_failures_with_one_suspect_are_one_watch_item(operator):
    for job, uid in ((7, 1000), (8, 1001), (9, 1001)):
        operator.job(
            job, ["n1"], "FAILED", lambda: operator.fleet.machines["n1"].xid(2, 8, "Channel 00000008"), uid=uid
        )
    (item,) = operator.incidents(listing="watch")
    assert (item["count"], item["jobs"], item["finding"]["device"]) == (3, ["7", "8", "9"], "gpu2")
    assert operator.incidents(uid=1000, listing="watch")[0]["jobs"] == ["7"]
    assert operator.outlines() == [] and "Watched" in operator.text() and operator.excluded() == ""


def test_an_incident_is_drained_verified_resumed_and_reopened(operator):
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


def test_an_old_event_never_reopens(operator):
    double_bit_error(operator)
    operator.act("n2")
    operator.fleet.machines["n2"].gpus[0].uncorrectable = 0  # a reset, which leaves the kernel's log as it is
    operator.verify("n2", burn_in=BURN_IN, load_began=operator.fleet.now)
    operator.act("n2", "resume")
    operator.fleet.store.attempts.reopen_job("7")  # as late evidence or a new signature would
    operator.job(8, ["n2"])
    operator.fleet.run(600)
    (incident,) = operator.incidents(since=0)
    assert (incident["state"], incident["jobs"]) == ("closed", ["7"])
    assert operator.ask(HealthQuery(["n2"]))[0].state == "healthy"
    assert [incident["id"] for incident in double_bit_error(operator, job=9)] == [1]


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


@pytest.mark.parametrize("operator", [["n2", "n3"]], indirect=True)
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
    assert "Incident 1" in harbor(operator.fleet, "nodes n3").words
    (incident,) = double_bit_error(operator, job=8, node="n3")
    assert (incident["id"], incident["state"], incident["jobs"]) == (1, "open", ["7", "8"])
    assert incident["fix"] == "The fault followed gpu0 to n3. Replace gpu0." and operator.excluded() == "n3"


def test_a_dismissal_holds_while_the_fault_does(operator):
    operator.narrow()
    operator.ask(Dismissal(1, "a known riser"))
    operator.job(7, ["n2"])
    operator.narrow()
    assert operator.outlines() == [f"dismissed {NARROW}"] and operator.excluded() == ""
    with pytest.raises(Refused, match="dismissed already"):
        operator.ask(Dismissal(1, "again"))
    with pytest.raises(BadInput, match="no incident 2"):
        operator.ask(Dismissal(2, "x"))
    operator.narrow(width=16)
    operator.narrow()
    assert operator.outlines() == [f"open {NARROW}"]


def test_what_people_do_in_slurm_is_noticed(operator):
    def slurm_shows(**fields):
        operator.fleet.now += 200
        look = {"n2": NodeState("n2", **fields)}, []
        scheduler_watch.notice(operator.fleet.store, lambda: look, operator.fleet.context.clock, 5)

    operator.narrow()
    slurm_shows(drained=True, reason="riser", by="olga")
    assert operator.outlines() == [f"drained {NARROW}"]
    assert "olga drained by hand in Slurm: riser" in operator.text(id=1)
    slurm_shows(drained=False, reason="")
    assert operator.outlines() == [f"open {NARROW}"]
    assert operator.actions() == ["opened", "drained", "resumed-unverified"]


def test_an_ordinary_user_sees_no_ones_job_and_may_change_nothing(operator):
    double_bit_error(operator)
    seen = operator.incidents(uid=1234, id=1)[0]
    assert seen["jobs"] == [] and "job 7" not in json.dumps(seen) and "DBE" not in json.dumps(seen)
    assert operator.incidents(uid=1000)[0]["jobs"] == ["7"]
    for request in (
        IncidentQuery(listing="audit"),
        Dismissal(1, "x"),
        DrainQuery("n2"),
        AutoDrainQuery(),
        DrainIntent("n2", "x", 3, []),
        DrainOutcome(1),
        ResumeQuery("n2"),
        SnapshotQuery(["n2"]),
        VerifyRequest(["n2"]),
        MaintenanceRequest(["n2"], end=True),
    ):
        with pytest.raises(Refused, match="only root"):
            operator.ask(request, uid=1234)


def test_a_reason_stays_text(operator):
    operator.narrow()
    operator.ask(Dismissal(1, "a\x1b[2J\nb"))
    for query in ({"id": 1}, {"listing": "audit", "since": 0}):
        assert r"a\x1b[2J\nb" in operator.text(**query)
