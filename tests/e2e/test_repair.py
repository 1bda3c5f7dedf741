"""From a fault to a verified fix, on real Slurm and with real mail. The hardware and the load tools are simulated."""

import json
from contextlib import contextmanager

import pytest

from harbor_slurm.model.diagnosis import epoch
from tests.e2e.conftest import INSTALLED, NEWER, only_on
from tests.support.cluster import ME
from tests.support.loads import simulated_load
from tests.support.mail import MailServer
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, pytest.mark.usefixtures("sound")]


def harbor(site, *words, status=0, **how):
    done = site.run("harbor", *words, check=False, **how)
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def history(site, incident):
    return [(entry["who"], entry["action"]) for entry in site.incidents(incident)[0]["history"]]


def set_width(site, node, gpu, width):
    site.machines[node].gpus[gpu].width = width
    site.machines[node].save()
    site.health_check(node)


@contextmanager
def mailing(site, *settings):
    with MailServer(cluster=site) as smtp:
        mail = {"smtp": smtp.address, "from": "harbor@example.org", "to": ["ops@example.org"]}
        with site.server_with(f"mail: {json.dumps(mail)}", *settings):
            yield smtp.messages


@only_on(NEWER)
def test_from_fault_to_probation(site):
    with mailing(site, "probation_jobs: 1") as messages, simulated_load(site):
        job = site.hold("-w", "node2", "--gres=gpu:8", "--requeue")
        set_width(site, "node2", 1, 4)
        (incident,) = until(site.incidents, 40, 0.5)
        number = str(incident["id"])
        (message,) = until(lambda: messages, 60)
        assert "node2" in message["Subject"] and "harbor drain node2" in message.get_body().get_content()
        assert harbor(site, "nodes", "--exclude-list", user="bob") == "node2"

        for words in (
            ["drain", number, "--yes"],
            ["verify", "node2"],
            ["resume", "node2", "--yes", "--force"],
            ["dismiss", number, "--reason", "x"],
            ["maintenance", "node2", "--until", "now+60"],
        ) * site.separate_users:
            assert "only root, SlurmUser and the `admins`" in harbor(site, *words, user="alice", status=1)
        assert "to be requeued" in harbor(site, "drain", number, "--requeue", "--dry-run")
        assert site.states()["node2"] == "mix"
        assert f"Job {job.id} is back in the queue" in harbor(site, "drain", "--requeue", input="y\n")
        until(lambda: site.states()["node2"] == "drain")
        assert job.slurm_state() == "PENDING"
        site.run("scancel", job.id)

        assert "x4 -> x4" in harbor(site, "verify", "node2", "--burn-in", status=1)
        assert "is not verified" in harbor(site, "resume", "node2", "--yes", status=1)
        set_width(site, "node2", 1, 16)
        passed = harbor(site, "verify", number, "--burn-in", "--seconds", "1")
        assert "PASSED" in passed and "x4 -> x16" in passed and "gpu-burn" in passed
        assert site.states()["node2"] == "drain" and "harbor" not in site.run("scontrol", "show", "res").stdout
        assert "on probation for its next 1 job" in harbor(site, "resume", "node2", input="y\n")
        site.submit("-w", "node2", "--gres=gpu:8").wait()
        until(lambda: history(site, number)[-1][1] == "probation-passed", 40, 0.5)
        assert len(messages) == 1
    steps = [action for _, action in history(site, number) if action != "job-hit"]
    expected = "opened alerted drained requeued verification-failed burn-in verified resumed probation-passed"
    assert steps == expected.split()
    assert "probation-passed" in harbor(site, "incidents", "--audit")


@only_on(INSTALLED)
def test_a_fault_on_every_node_drains_no_more_than_the_cap_and_sends_one_message(site):
    with mailing(site, "standing_approval: {signatures: [gpu-off-the-bus], requeue: true}") as messages:
        job = site.hold("-N3", "--gres=gpu:8", "--requeue")
        site.daemon("head", "approved", "harbor", "drain", "--approved", "--every", "1")
        try:
            for machine in map(site.machines.get, site.nodes):
                machine.xid(7, 79, "GPU has fallen off the bus.")
            (message,) = until(lambda: messages, 120)
        finally:
            site.signal("head", "approved", "TERM")
        states = [incident["state"] for incident in site.incidents()]
        assert sorted(states) == ["drained", "drained", "open"] and job.slurm_state() == "PENDING"
        assert sorted(site.states().values()) == ["drain", "drain", "idle"]
        assert "the cap is 2" in harbor(site, "drain", "--approved", status=1)
        assert len(messages) == 1 and all(node in message.get_body().get_content() for node in site.nodes)
    drained = next(incident for incident in site.incidents() if incident["state"] == "drained")
    assert ("standing approval", "drained") in history(site, drained["id"])


@only_on(INSTALLED)
def test_what_is_done_in_slurm_itself(site):
    set_width(site, "node3", 6, 8)
    (incident,) = until(site.incidents, 40, 0.5)
    site.run("scontrol", "update", "nodename=node3", "state=drain", "reason=NHC: check_hw_gpu failed")
    until(lambda: history(site, incident["id"])[-1][1] == "drained", 30, 0.5)
    harbor(site, "drain", "node3", "--yes")
    reason = site.run("sinfo", "-h", "-n", "node3", "-p", "gpu", "-o", "%E").stdout.strip()
    assert reason.startswith("harbor: gpu6") and reason.endswith(" | was: NHC: check_hw_gpu failed")
    set_width(site, "node3", 6, 16)
    harbor(site, "verify", "node3")
    assert "someone else took node3 out of service (NHC" in harbor(site, "resume", "node3", "--yes", status=1)
    site.run("scontrol", "update", "nodename=node3", "state=resume")
    until(lambda: history(site, incident["id"])[-1] == ("someone", "resumed"), 30, 0.5)


@only_on(NEWER)
def test_a_maintenance_reservation_covers_an_idle_node_and_not_a_job(site):
    def windows():
        return json.loads(site.run("harbor", "maintenance", "node3", "--json", user="bob").stdout)

    machine = site.machines["node3"]
    reserve = f"reservationname=pool nodes=node3 users={ME} starttime=now duration=infinite flags=maint,ignore_jobs"
    site.run("scontrol", "create", "reservation", *reserve.split())
    try:
        (window,) = until(lambda: [window for window in windows() if window["reservation"] == "pool"], 60, 0.5)
        assert epoch(window["until"]) - epoch(window["since"]) == 30 * 86_400
        set_width(site, "node3", 2, 4)
        assert "negotiated x4" in harbor(site, "verify", "node3", status=1) and site.incidents() == []
        set_width(site, "node3", 2, 16)
        job = site.hold("--reservation=pool", "--gres=gpu:8", then="exit 1", user=None)
        until(machine.open_gpus)
        machine.xid(1, 79, "GPU has fallen off the bus.")
        job.release()
        job.wait().expect("FAILED asserted faulty gpu-off-the-bus node3 gpu1")
        assert [incident["jobs"] for incident in site.incidents()] == [[job.id]]
    finally:
        site.run("scancel", "--reservation=pool")
        until(lambda: site.succeeds("scontrol", "delete", "reservationname=pool"))
    (worse,) = until(lambda: windows()[-1]["worse"], 60, 0.5)
    assert worse.startswith("node3: gpu1")


@only_on(INSTALLED)
def test_maintenance_by_command_and_a_node_that_does_not_answer(site):
    site.signal("node3", "recorder", "TERM")
    site.run("scontrol", "update", "nodename=node3", "state=down", "reason=no health check runs")
    assert "node3 sent no snapshot within 1 s" in harbor(site, "verify", "node3", "--wait", "1", status=3)
    assert "ACTIVE node1" in harbor(site, "maintenance", "node1", "--until", "now+10minutes", "--reason", "firmware")
    assert "nothing came back worse" in harbor(site, "maintenance", "node1", "--end")
