"""From the audit log to a real mail server, HTTP server and Alertmanager. The findings are the simulated fleet's."""

import json
import time

import msgspec
import pytest
from msgspec.structs import replace

from harbor_slurm.config import Settings
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.alerts.service import Alerter
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.diagnosis import Diagnosis, iso
from harbor_slurm.model.incident import Incident
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.backend import store_in
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.util import yamlfile
from tests.support.mail import LocalAlertmanager, MailServer, WebhookServer, certificate
from tests.support.raw_store import rows
from tests.support.waiting import until

pytestmark = pytest.mark.real_peer
OPS = ["ops@example.org"]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    fleet = SimulatedFleet(tmp_path_factory.mktemp("fleet"), ["n1", "n2"])
    fleet.machines["n2"].gpus[3].width = 4
    narrow, lost = fleet.start(1, ["n2"]), fleet.start(2, ["n1"], name="private-name")
    fleet.run(60)
    fleet.machines["n1"].xid(4, 79, "pid=5, name=private-process, GPU has fallen off the bus.")
    fleet.run(10)
    fleet.end(narrow)
    fleet.end(lost, "FAILED", 1, output="RuntimeError: CUDA error: unspecified launch failure private-output\n")
    diagnoses = msgspec.json.decode(fleet.report(JobQuery(ids=["1", "2"]), json=True), type=list[Diagnosis])
    return {
        diagnosis.cause.layer: (diagnosis, attempt)
        for diagnosis, attempt in zip(diagnoses, (narrow, lost), strict=True)
    }


class Site:
    """A store, an alerter and a clock that the test moves."""

    def __init__(self, folder, faults):
        self.folder, self.faults, self.now = str(folder), faults, time.time() - 7200
        self.store = store_in(self.folder, durable=False)

    def configure(self, **settings):
        self.settings = yamlfile.convert(settings, Settings, "harbor.yaml")
        self.alerter = self.another_alerter()

    def another_alerter(self):
        return Alerter(self.settings, store_in(self.folder, durable=False), lambda: self.now)

    def open(self, layer="pcie", **changes):
        diagnosis, attempt = self.faults[layer]
        finding, at = replace(diagnosis.cause, **changes), iso(self.now)
        incident = Incident(finding=finding, opened=at, last_seen=at, fix=finding.fix, chain=diagnosis.chain)
        record = IncidentRecord(incident, "tag", self.now, self.now, True, [finding.part])
        self.store.incidents.save(record)
        self.store.incidents.hit(incident.id, attempt, 12.5)
        self.store.audit.add(self.now, "harbor", "opened", finding.summary, incident.id, finding.node, [finding])
        return record

    def act(self, record, action, state, who="root", words=""):
        record.incident.state = state
        self.store.incidents.save(record)
        self.store.audit.add(self.now, who, action, words, record.incident.id, record.incident.finding.node)

    def wait(self, *spans):
        """Runs the alerter now, and again after each of these spans."""
        for seconds in (0, *spans):
            self.now += seconds
            self.alerter.run_once()
            self.alerter.finish()

    def failures(self):
        return list(map(str, delivery_failures(self.settings, self.store.outbox.failing())))

    def logged(self):
        return [
            (entry.action, entry.incident) for entry in self.store.audit.after(0) if entry.action.startswith("alert")
        ]


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture
def hooks():
    with WebhookServer() as server:
        yield server


@pytest.fixture
def site(tmp_path, faults, smtp):
    site = Site(tmp_path, faults)
    site.plain = {"smtp": smtp.address, "from": "harbor@example.org", "to": OPS}
    site.configure(mail=site.plain)
    return site


def words(message):
    return " ".join(message.get_content().split())


def test_a_new_incident_sends_one_mail_that_ends_in_the_next_command(site, smtp):
    incident = site.open().incident
    site.wait(7)
    assert smtp.messages == [] and site.alerter.has_pending()
    site.wait(1, 1, 3600)
    [message] = smtp.messages
    assert (message["From"], message.recipients) == ("harbor@example.org", OPS)
    assert message["Subject"].startswith("[Harbor] Incident 1: ") and "n2" in message["Subject"]
    for part in ("Device gpu3", "Evidence x4", "Expected x16", "Chain job 1: COMPLETED", "Jobs hit 1 (job 1)"):
        assert part in words(message)
    for part in ("12.5 GPU-hours", incident.fix, "Owner provider", "Next harbor drain n2"):
        assert part in words(message)
    assert site.logged() == [("alerted", 1)]
    assert not site.alerter.has_pending() and site.failures() == []


def test_no_channel_gets_what_a_tenant_wrote(site, smtp, hooks):
    channels = {name: {"url": hooks.url} for name in ("slack", "webhook", "alertmanager")}
    site.configure(mail=site.plain, teams={"all": {"mail": OPS, **channels}})
    known = msgspec.json.encode(site.open("gpu").incident).decode()
    assert "private-process" in known and "private-output" in known
    site.wait(8)
    sent = [smtp.messages[0].as_string(), *(json.dumps(body) for _, _, body in hooks.posts)]
    assert len(sent) == 4
    for text in sent:
        assert "Xid 79" in text and "private" not in text and "slurm-2.out" not in text


def test_what_is_over_or_a_tenants_pages_nobody(site, smtp):
    site.open("gpu", owner="tenant")
    record = site.open()
    site.wait(3)
    site.act(record, "dismissed", "dismissed")
    site.wait(60)
    assert smtp.messages == [] and not site.alerter.has_pending()


@pytest.mark.parametrize("had_run", [True, False])
def test_turning_alerts_on_tells_what_is_still_open(site, smtp, had_run):
    site.configure()
    site.act(site.open(), "dismissed", "dismissed")
    site.open("gpu")
    if had_run:
        site.wait()
    else:
        site.now += 3600
    site.configure(mail=site.plain)
    site.open()
    site.wait(60)
    site.configure(mail=site.plain)  # a restart repeats nothing
    site.wait(60)
    assert [message["Subject"].partition(":")[0] for message in smtp.messages] == [
        f"[Harbor] Incident {n}" for n in (2, 3)
    ]


def test_a_new_address_or_destination_is_alerted_and_no_old_one_again(site, smtp, hooks):
    site.open()
    site.wait(8)
    both = site.plain | {"to": [*OPS, "new@example.org"]}
    for _ in range(2):
        site.configure(mail=both)
        site.wait(8)
    assert [message.recipients for message in smtp.messages] == [OPS, ["new@example.org"]]
    for path in ("/a", "/a", "/b"):
        site.configure(mail=both, teams={"ops": {"webhook": {"url": hooks.url + path}}})
        site.wait(8)
    assert [(path, body["news"][0]["incident"]["id"]) for path, _, body in hooks.posts] == [("/a", 1), ("/b", 1)]


def test_each_stage_of_an_incidents_life_that_needs_a_person(site, smtp):
    record = site.open()
    site.wait(2)
    site.act(record, "drained", "drained", "standing approval")
    site.wait(8)
    site.act(record, "resumed-unverified", "open", "ana", "resumed by hand in Slurm")
    site.wait(8)
    for action, state in (("drained", "drained"), ("verified", "verified"), ("resumed", "closed")):
        site.act(record, action, state)
        site.wait(60)
    record.incident.fix = "Replace the riser."
    site.act(record, "reopened", "open", "harbor")
    site.wait(8)
    drained, resumed, reopened = map(words, smtp.messages)
    assert "Harbor drained n2 under the standing approval" in drained and "Next harbor verify n2" in drained
    assert "ana returned n2 to service with no verified fix: resumed by hand" in resumed
    assert "has come back" in reopened and "Fix Replace the riser." in reopened


def test_a_graver_cause_is_sent_and_a_cleared_job_is_not(site, smtp):
    finding = site.open().incident.finding
    for evidence in ([], [finding]):
        site.wait(8, 3600)
        site.store.audit.add(site.now, "harbor", "revised", "words", 1, finding.node, evidence)
    site.wait(8)
    assert ["has changed its cause" in words(message) for message in smtp.messages] == [False, True]


def test_maintenance_is_announced_only_if_something_came_back_worse(site, smtp):
    site.configure(mail=site.plain | {"to": []}, teams={"gpus": {"layers": ["gpu"], "mail": OPS}})
    for changes in ([], [f"n{i}: gpu3 runs x4" for i in range(500)]):
        site.store.audit.add(site.now, "harbor", "maintenance-ended", "driver upgrade", changes=changes)
    site.wait(8)
    [message] = smtp.messages
    assert "500 things came back worse" in message["Subject"]
    assert "Worse n0: gpu3 runs x4" in words(message) and "and 480 more" in words(message)


def test_a_storm_is_one_digest_and_its_stragglers_one_follow_up(site, smtp):
    for node, gap in (("n1", 5), ("n2", 20), ("n3", 19)):
        site.open(node=node)
        site.wait(gap)
    site.open("gpu")
    site.wait(24)
    assert smtp.messages == []
    site.wait(1)
    [digest] = smtp.messages
    assert "4 incidents on 3 nodes" in digest["Subject"] and "Nodes n[1-3] Incidents 1-3" in words(digest)
    assert "Xid 79" in words(digest) and "Chain job 2: FAILED" in words(digest)
    for node in ("n4", "n5"):
        site.open(node=node)
        site.wait(200)
    site.open("gpu", node="n9")
    site.wait(8)
    assert len(smtp.messages) == 2 and "Incident 7" in smtp.messages[1]["Subject"]
    site.wait(500)
    assert len(smtp.messages) == 3 and "Nodes n[4-5]" in words(smtp.messages[2])
    site.wait(901)
    site.open(node="n6")
    site.wait(8)
    assert len(smtp.messages) == 4


def test_a_storm_that_does_not_end_is_sent_all_the_same(site, smtp):
    for number in range(30):
        assert smtp.messages == []
        site.open(node=f"n{number}")
        site.wait(5)
    [digest] = smtp.messages
    assert "30 incidents on 30 nodes" in digest["Subject"]


def test_a_fault_on_4096_nodes_is_one_small_message(site, smtp, hooks):
    site.configure(mail=site.plain, teams={"all": {"mail": OPS, "webhook": {"url": hooks.url}}})
    with site.store.transaction():
        for number in range(4096):
            site.open(node=f"rack{number // 8}-n{number % 8}")
    site.wait(25)
    [message], [(_, _, body)] = smtp.messages, hooks.posts
    assert "4,096 incidents on 4,096 nodes" in message["Subject"] and len(message.as_bytes()) < 4000
    assert body["groups"][0]["incidents"] == "1-4096" and "rack511-n[0-7]" in body["groups"][0]["nodes"]
    assert len(json.dumps(body)) < 100_000


def test_teams_take_their_layers_and_plain_mail_the_rest(site, smtp):
    teams = {"boards": {"layers": ["pcie"], "mail": ["Boards <boards@example.org>"]}, "quiet": {"layers": ["gpu"]}}
    site.configure(mail=site.plain, teams=teams)
    site.open(), site.open("gpu")
    site.wait(8)
    received = {message.recipients[0]: words(message) for message in smtp.messages}
    assert len(smtp.messages) == 2
    assert "Owner provider (boards)" in received["boards@example.org"] and "Owner provider (quiet)" in received[OPS[0]]


def test_a_failed_delivery_is_retried_after_a_restart_and_logged_once(site):
    server = MailServer()
    site.configure(mail=site.plain | {"smtp": server.address})
    site.open()
    site.wait(8, 10, 20, 40)
    assert site.failures() == [f"mail: the mail server {server.address}: Connection refused (1 message to retry)"]
    site.alerter = site.another_alerter()
    with server:
        site.wait(79)
        assert server.messages == [] and site.alerter.has_pending()
        site.wait(1, 600)
    assert len(server.messages) == 1 and site.failures() == []
    assert site.logged() == [("alert-failed", 1), ("alerted", 1)]


def test_only_a_reader_who_was_put_off_is_tried_again(site, smtp):
    site.configure(mail=site.plain | {"to": [*OPS, "late@example.org", "nobody@example.org"]})
    smtp.busy.add("late@example.org")
    site.open()
    site.wait(8, 10)
    assert "late@example.org (450 try later) (1 message to retry)" in site.failures()[0]
    smtp.busy.clear()
    site.wait(20, 600)
    assert [message.recipients for message in smtp.messages] == [
        OPS,
        ["late@example.org"],
    ] and not site.alerter.has_pending()


def test_a_hung_destination_delays_no_other_and_two_processes_send_once(site, smtp, hooks):
    site.configure(mail=site.plain, teams={"a": {"webhook": {"url": hooks.url}}, "b": {"mail": OPS}})
    alerters = [site.alerter, site.another_alerter()]
    hooks.answering.clear()
    site.open()
    for seconds in (0, 8, 1):
        site.now += seconds
        for alerter in alerters:
            alerter.run_once()
    until(lambda: smtp.messages and hooks.posts)
    hooks.answering.set()
    for alerter in alerters:
        alerter.finish()
    assert len(smtp.messages) == len(hooks.posts) == 1


def test_a_webhook_with_a_secret_address_over_tls(site, tmp_path, hooks, monkeypatch):
    ca_file, context = certificate(tmp_path)
    monkeypatch.setenv("https_proxy", hooks.url)
    with WebhookServer(context) as server:
        (tmp_path / "url").write_text(f"\ufeff{server.url}/hook?key=secret\r\n")
        (tmp_path / "token").write_text("abc\n")
        for name in ("url", "token"):
            (tmp_path / name).chmod(0o600)
        endpoint = {"url_file": str(tmp_path / "url"), "token_file": str(tmp_path / "token"), "ca_file": ca_file}
        site.configure(teams={"ops": {"webhook": endpoint}})
        site.open()
        for server.status, reason in ((307, "redirects elsewhere"), (404, "HTTP 404")):
            site.wait(10)
            [trouble] = site.failures()
            assert reason in trouble and "secret" not in trouble
        server.status = 204
        site.wait(20)
    assert [path for path, _, _ in server.posts] == ["/hook?key=secret"] * 3 and hooks.posts == []
    _, headers, body = server.posts[-1]
    assert headers["Authorization"] == "Bearer abc" and body == server.posts[0][2]
    assert (body["schema"], body["count"], body["news"][0]["incident"]["next"]) == (1, 1, "harbor drain n2")


def test_a_message_waits_for_as_long_as_its_incident_is_open(site, hooks):
    site.configure(teams={"ops": {"slack": {"url": hooks.url}}})
    hooks.status = 500
    site.open()
    site.wait(8, 3 * 86_400, 30 * 86_400)
    hooks.status = 200
    site.alerter = site.another_alerter()
    site.wait(600, 600)
    assert site.logged() == [("alert-failed", 1), ("alerted", 1)] and site.failures() == []


def test_a_message_of_what_is_over_is_given_up_after_days_and_then_pruned(site, hooks):
    site.configure(teams={"ops": {"slack": {"url": hooks.url}}})
    hooks.status = 500
    record = site.open()
    site.wait(8)
    site.act(record, "closed", "closed")
    site.wait(3 * 86_400, 600)
    assert site.failures() == ["slack of team ops: HTTP 500 (1 given up)"] and not site.alerter.has_pending()
    site.wait(5 * 86_400)
    assert rows(site.store, "outbox") == [] and len(hooks.posts) == 2


def test_a_devices_label_stays_text(site, smtp, hooks):
    site.configure(mail=site.plain, teams={"ops": {"mail": OPS, "slack": {"url": hooks.url}}})
    site.open(summary="<!channel> @here ``` é\r\nBcc: x@example.org =?utf-8?q?=0AX:_y?=", model="\x1b[2J")
    site.wait(8)
    [message], [(_, _, body)] = smtp.messages, hooks.posts
    assert message.recipients == OPS and not message["Bcc"] and not message["X"] and "\n" not in message["Subject"]
    assert "é" in message["Subject"] and "\x1b" not in message.get_content()
    assert "<" not in body["text"] and "@here" not in body["text"] and body["text"].count("```") == 2


def test_alertmanager_fires_while_the_incident_is_live(site, tmp_path):
    manager = LocalAlertmanager(tmp_path)
    site.configure(teams={"ops": {"alertmanager": {"url": manager.url + "/"}}})
    first, second = site.open(), site.open("gpu")

    def firing():
        return sorted((alert["labels"]["incident"], alert["labels"]["node"]) for alert in manager.firing())

    with manager:
        site.wait(8)
        assert firing() == [("1", "n2"), ("2", "n1")]
        site.act(first, "drained", "drained")
        site.act(second, "dismissed", "dismissed")
        site.wait(10, 10)
        [alert] = manager.firing()
        assert alert["annotations"]["next"] == "harbor verify n2" and "x16" in alert["annotations"]["description"]
        assert not site.alerter.has_pending()
    with manager:
        site.wait(120)
        assert firing() == [("1", "n2")]
        first.incident.finding.node = "n3"
        site.act(first, "moved", "open")
        site.wait(10)
        assert firing() == [("1", "n3")]
        site.act(first, "closed", "closed")
        site.wait(10)
        assert firing() == []
    assert sorted(site.logged()) == [("alerted", 1), ("alerted", 2)]


def test_a_resolution_outlives_alertmanagers_outage(site, hooks):
    site.configure(teams={"ops": {"alertmanager": {"url": hooks.url}}})
    record = site.open()
    site.wait(8)
    hooks.status = 503
    site.act(record, "closed", "closed")
    site.open("gpu")
    site.wait(10, 10, 20)
    hooks.status = 200
    site.wait(40)
    ended = {alert["labels"]["incident"]: alert["endsAt"] <= iso(site.now) for alert in hooks.posts[-1][2]}
    assert ended == {"1": True, "2": False}
    assert site.logged() == [("alerted", 1), ("alert-failed", 2), ("alerted", 2)]
