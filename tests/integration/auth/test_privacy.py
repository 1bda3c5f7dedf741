"""Harbor shows a user no more than the scheduler lets them see, and no neighbour's mount."""

from itertools import count
from types import SimpleNamespace

import msgspec
import pytest

from harbor_slurm.auth import privacy
from harbor_slurm.auth.privacy import Privacy
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.config.metrics import MetricsSettings
from harbor_slurm.features.doctor.api import DoctorQuery
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.nodes.api import ExcludeQuery, HealthQuery
from harbor_slurm.features.offenders.api import OffendersQuery
from harbor_slurm.features.operations import OPERATIONS
from harbor_slurm.schedulers.base import PrivacySetting
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.simulator.parts import NfsMount
from harbor_slurm.util.errors import BadInput, Refused, Unreachable
from tests.support.commands import harbor
from tests.support.faults import adapter, load
from tests.support.packs import export
from tests.support.panel import ANA, BO, SETTINGS, a_bad_day, browser, words

QUESTIONS = {
    "nodes": HealthQuery(),
    "a node": HealthQuery(["n2"]),
    "exclude": ExcludeQuery(),
    "incidents": IncidentQuery(),
    "an incident": IncidentQuery(1),
    "watch": IncidentQuery(listing="watch"),
    "maintenance": MaintenanceRequest([]),
    "offenders": OffendersQuery(),
    "own job": JobQuery(ids=["7001"]),
}
OF_INCIDENTS = {"incidents", "an incident", "watch", "maintenance", "offenders"}


@pytest.fixture(scope="module")
def bad_day(tmp_path_factory):
    return a_bad_day(tmp_path_factory.mktemp("day"))


@pytest.fixture
def day(bad_day):
    return hide(bad_day)


def hide(fleet, *kinds):
    fleet.scheduler.hidden = frozenset(kinds)
    fleet.context.privacy = Privacy(fleet.scheduler)
    return fleet


def refused(fleet, uid, how=Refused):
    names = set()
    for name, question in QUESTIONS.items():
        try:
            fleet.ask(question, uid)
        except how as error:
            assert "PrivateData" in str(error)
            names.add(name)
    return names


@pytest.mark.parametrize(
    ("private", "hidden"),
    [
        ("", set()),
        ("accounts users partitions", set()),
        ("jobs", {"watch", "offenders"}),
        ("usage", {"watch", "offenders"}),
        ("events", OF_INCIDENTS),
        ("nodes", QUESTIONS.keys() - {"own job"}),
    ],
)
def test_commands_follow_private_data(day, private, hidden):
    hide(day, *private.split())
    assert refused(day, ANA) == hidden and refused(day, 0) == set()


def test_it_is_decided_for_every_operation_who_may_ask():
    of_nodes = {"bundle", "heartbeat", "claim-output"}
    of_admins = {"accept", "dismiss", "snapshots", "verify", "resume-evidence"}
    of_admins |= {"summary", "summary-receipt", "verdicts", "failure-mail"}
    others = {name for name in OPERATIONS.keys() - of_nodes - of_admins if not name.startswith("drain-")}
    tested_apart = {"job-table", "background", "panel-link", "export", "doctor"}
    assert others - {"nodes"} == {question.operation for question in QUESTIONS.values()} | tested_apart


def test_private_jobs_leave_no_trace_of_anothers(day):
    def shows_jobs():
        (incident,) = day.ask(IncidentQuery(2), ANA).incidents
        return bool(incident.gpu_hours), "job-hit" in [entry.action for entry in incident.history]

    assert shows_jobs() == (True, True)
    hide(day, "jobs")
    assert shows_jobs() == (False, False)
    assert "knows no job 7002 of yours" in harbor(day, "job 7002 -P", ANA).err
    for job in ("7002", "9999"):
        with pytest.raises(BadInput, match=f"knows no job {job} of yours"):
            day.report(JobQuery(ids=[job]), ANA)


def test_private_events_leave_a_nodes_state_and_not_its_incidents(day):
    hide(day, "events")
    (node,) = day.ask(HealthQuery(["n2"]), ANA)
    assert (node.state, node.incidents) == ("faulty", [])
    client = browser(day, ANA)
    assert client.get("/incident/1").status_code == 403
    for page in ("/", "/?q=n", "/?q=1", "/node/n1", "/job/7001"):
        assert "/incident/" not in client.get(page).text


def test_private_nodes_leave_a_user_the_pages_of_their_jobs(day):
    client = browser(hide(day, "nodes"), ANA)
    assert "7001" in (front := words(client.get("/"))) and "n3" not in front
    assert "PCIe" in words(client.get("/job/7001"))
    for page in ("/node/n3", "/node/nowhere", "/incident/1", "/incident/9", "/?q=faulty"):
        assert "PrivateData=nodes" in words(client.get(page, follow_redirects=True), 403)
    report = day.ask(DoctorQuery(), ANA)
    assert report.coverage is None and "n[1-3]" not in repr(report)


def test_preflight_still_learns_of_the_nodes_of_its_own_job(fleet):
    fleet.machines["n2"].gpus[3].width = 4
    fleet.run(10)
    hide(fleet, "nodes", "events").start(1, ["n1", "n2"], uid=ANA)
    known = fleet.ask(HealthQuery(["n1", "n2"]), ANA)
    assert [len(node.incidents) for node in known] == [0, 1]
    for uid, nodes in ((ANA, ["n2", "n3"]), (BO, ["n2"])):
        with pytest.raises(Refused):
            fleet.ask(HealthQuery(nodes), uid)


def test_private_nodes_are_not_named_as_peers(full_fleet):
    attempt = full_fleet.start(1, ["n1", "n2"], uid=ANA)
    full_fleet.work(120, ["n1", "n2", "n3", "n4"])
    for name in ("n2", "n3", "n4"):
        adapter(state="down")(full_fleet.machines[name])
    full_fleet.run(30)
    full_fleet.end(attempt, "FAILED", 1)
    query = JobQuery(ids=["1"])
    assert "n3, n4" in full_fleet.report(query, ANA, json=True)
    report = hide(full_fleet, "nodes").report(query, ANA, json=True)
    assert "switch-dropped-links" in report and "n3" not in report
    with pytest.raises(Refused, match="rests on other nodes"):
        export(full_fleet, 1, ANA)


def test_all_is_private_until_the_scheduler_has_answered_and_its_last_answer_holds(day):
    def read():
        if is_down:
            raise Unreachable("scontrol did not answer")
        return frozenset()

    is_down = True
    scheduler = SimpleNamespace(
        privacy_settings=lambda: [PrivacySetting(read, privacy.ANY)], nodes_held_by=lambda _: set()
    )
    day.context.privacy = Privacy(scheduler, count(step=privacy.RETRY_AFTER).__next__)
    assert refused(day, ANA, Unreachable) == QUESTIONS.keys() - {"own job"} and refused(day, 0) == set()
    assert browser(day).get("/metrics").status_code == 503
    for is_down in (False, True):  # noqa: B007
        assert refused(day, ANA) == set() and browser(day).get("/metrics").status_code == 200


def test_metrics_are_closed_and_a_token_or_the_sites_word_opens_them(day, tmp_path, monkeypatch):
    def status(token=None, **settings):
        changed = msgspec.structs.replace(day.context.settings, metrics=MetricsSettings(**settings))
        monkeypatch.setattr(day.context, "settings", changed)
        reply = browser(day).get("/metrics", headers={"Authorization": f"Bearer {token}"} if token else {})
        assert ("n2" in reply.text) == (reply.status_code == 200)
        return reply.status_code

    (path := tmp_path / "token").write_text("a token of enough letters\n")
    path.chmod(0o600)
    assert (status(), status(token_file=str(path))) == (200, 401)
    hide(day, "users")
    assert (status(), status(ignore_private_data=True)) == (403, 200)
    assert [status(token, token_file=str(path)) for token in (None, "é", path.read_text().strip())] == [401, 401, 200]
    path.chmod(0o644)
    assert status(path.read_text().strip(), token_file=str(path)) == 503


@pytest.mark.parametrize(
    ("source", "path"), [("filer:/home/stranger", "/home/stranger"), ("filer:/stranger", "/stranger")]
)
def test_a_report_names_no_neighbours_mount(tmp_path, source, path):
    fleet = SimulatedFleet(tmp_path, ["n1"], SETTINGS, fitted_out=True)
    machine = fleet.machines["n1"]
    machine.mounts.append(NfsMount(source, path))
    jobs = [fleet.start(1, ["n1"], [0], uid=ANA), fleet.start(2, ["n1"], [1], uid=BO, workdir=f"{path}/run")]
    machine.mounts[-1].read(500)
    fleet.work(60, ["n1"])
    machine.mounts[-1].timeouts += 9
    fleet.work(60, ["n1"])
    for job in jobs:
        fleet.end(job, "FAILED", 1)
    assert path in fleet.report(JobQuery(ids=["1"]), json=True) and path in fleet.report(JobQuery(ids=["2"]), BO)
    client = browser(fleet, ANA)
    seen = [fleet.report(JobQuery(ids=["1"]), ANA, json=as_json) for as_json in (False, True)]
    seen += [client.get(page).text for page in ("/", "/job/1", "/node/n1")]
    seen += [export(fleet, 1, ANA).everything, harbor(fleet, "nodes n1 --json", ANA).out]
    assert ["stranger" in text for text in seen] == [False] * len(seen)


def test_the_mount_that_a_job_read_alone_is_named(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=True)
    fleet.machines["n1"].mounts[0] = mount = NfsMount("tank01:/sets/c4", "/sets/c4")
    job = fleet.start(1, ["n1"], uid=ANA)
    load(fleet, ["n1"])
    fleet.work(180, ["n1"])
    mount.latency = 8
    load(fleet, ["n1"], utilization=15)
    fleet.work(300, ["n1"])
    fleet.end(job)
    assert "reads of /sets/c4" in " ".join(fleet.report(JobQuery(ids=["1"]), ANA).split())


def test_every_kind_of_mount_is_cut_and_a_longer_name_is_not():
    mounts = [("n1/mount/f:/home/bo", "/home/bo"), ("n1/mount///nas/bo", "/mnt/bo"), ("fs/10.0.0.1:6789:/vol/bo", None)]
    text = "f:/home/bo /home/bob //nas/bo /mnt/bo/x 10.0.0.1:6789:/vol/bo /scratch"
    assert shorten_mounts(text, [*mounts, ("n1/mount/t:/scratch", "/scratch")]) == (
        "f:/home/... /home/bob //nas/... /mnt/.../x 10.0.0.1:6789:/vol/... /scratch"
    )
