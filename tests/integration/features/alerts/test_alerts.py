"""From the audit log to a real mail server, HTTP server and Alertmanager. The findings are the simulated fleet's."""

import json
import socket
import time

import msgspec
import pytest
from msgspec.structs import replace

from harbor_slurm.config import Settings
from harbor_slurm.config import alerts as alert_settings
from harbor_slurm.delivery import mail, slack
from harbor_slurm.features.alerts.service import Alerter
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.store.outbox import Outbox
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.diagnosis import Diagnosis, iso
from harbor_slurm.model.incident import Incident
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util import yamlfile
from harbor_slurm.util.errors import BadInput, Unreachable
from tests.support.mail import LocalAlertmanager, MailServer, WebhookServer, certificate
from tests.support.waiting import until

pytestmark = pytest.mark.real_peer
OPS = ["ops@example.org"]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    fleet = SimulatedFleet(tmp_path_factory.mktemp("fleet"), ["n1", "n2", "n3"])
    fleet.machines["n2"].gpus[3].width = 4
    narrow, lost = fleet.start(1, ["n2", "n3"]), fleet.start(2, ["n1"], name="private-name")
    fleet.run(60)
    fleet.machines["n1"].xid(4, 79, "pid=5, name=private-process, GPU has fallen off the bus.")
    fleet.run(10)
    fleet.end(narrow)
    fleet.end(lost, "FAILED", 1, output="RuntimeError: CUDA error: unspecified launch failure private-output\n")
    judged = msgspec.json.decode(fleet.report(JobQuery(ids=["1", "2"], json=True)), type=list[Diagnosis])
    return {
        diagnosis.cause.layer: (diagnosis, attempt) for diagnosis, attempt in zip(judged, (narrow, lost), strict=True)
    }


class OperatorClient:
    """A store, an alerter and a clock that the test moves."""

    def __init__(self, folder, faults):
        self.path, self.faults, self.now = str(folder / "store/harbor.db"), faults, time.time() - 7200
        self.store = Store(self.path)

    def configure(self, **settings):
        self.settings = yamlfile.convert(settings, Settings, "harbor.yaml")
        self.alerter = self.another_alerter()

    def another_alerter(self):
        return Alerter(self.settings, Store(self.path), lambda: self.now)

    def open(self, layer="pcie", **changes):
        diagnosis, attempt = self.faults[layer]
        finding, at = replace(diagnosis.cause, **changes), iso(self.now)
        incident = Incident(finding=finding, opened=at, last_seen=at, fix=finding.fix, chain=diagnosis.chain)
        tracked = IncidentRecord(incident, "tag", self.now, self.now, True, [finding.part])
        self.store.incidents.save(tracked)
        self.store.incidents.hit(incident.id, attempt, 12.5)
        self.store.audit.add(self.now, "harbor", "opened", finding.summary, incident.id, finding.node, [finding])
        return tracked

    def act(self, tracked, action, state, who="root", words=""):
        tracked.incident.state = state
        self.store.incidents.save(tracked)
        self.store.audit.add(self.now, who, action, words, tracked.incident.id, tracked.incident.finding.node)

    def wait(self, *spans):
        """A turn now, and one after each span."""
        for seconds in (0, *spans):
            self.now += seconds
            self.alerter.run_once()
            self.alerter.finish()

    def failures(self):
        return list(map(str, delivery_failures(self.settings, Outbox(self.store.db).failing())))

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
def operator(tmp_path, faults, smtp):
    operator = OperatorClient(tmp_path, faults)
    operator.plain = {"smtp": smtp.address, "from": "harbor@example.org", "to": OPS}
    operator.configure(mail=operator.plain)
    return operator


def words(message):
    return " ".join(message.get_content().split())


def test_a_new_incident_sends_one_mail_that_ends_in_the_next_command(operator, smtp):
    incident = operator.open().incident
    operator.wait(7)
    assert smtp.messages == [] and operator.alerter.has_pending()
    operator.wait(1, 1, 3600)
    [message] = smtp.messages
    assert (message["From"], message.recipients) == ("harbor@example.org", OPS)
    assert message["Subject"].startswith("[Harbor] Incident 1: ") and "n2" in message["Subject"]
    for part in ("Device gpu3", "Evidence x4", "Expected x16", "Chain job 1: COMPLETED", "Jobs hit 1 (job 1)"):
        assert part in words(message)
    for part in ("12.5 GPU-hours", incident.fix, "Owner provider", "Next harbor drain n2"):
        assert part in words(message)
    assert operator.logged() == [("alerted", 1)]
    assert not operator.alerter.has_pending() and operator.failures() == []


def test_no_channel_gets_what_a_tenant_wrote(operator, smtp, hooks):
    channels = {name: {"url": hooks.url} for name in ("slack", "webhook", "alertmanager")}
    operator.configure(mail=operator.plain, teams={"all": {"mail": OPS, **channels}})
    known = msgspec.json.encode(operator.open("gpu").incident).decode()
    assert "private-process" in known and "private-output" in known
    operator.wait(8)
    sent = [smtp.messages[0].as_string(), *(json.dumps(body) for _, _, body in hooks.posts)]
    assert len(sent) == 4
    for text in sent:
        assert "Xid 79" in text and "private" not in text and "slurm-2.out" not in text


def test_what_is_over_or_a_tenants_pages_nobody(operator, smtp):
    operator.open("gpu", owner="tenant")
    tracked = operator.open()
    operator.wait(3)
    operator.act(tracked, "dismissed", "dismissed")
    operator.wait(60)
    assert smtp.messages == [] and not operator.alerter.has_pending()


@pytest.mark.parametrize("had_turns", [True, False])
def test_turning_alerts_on_tells_what_is_still_open(operator, smtp, had_turns):
    operator.configure()
    operator.act(operator.open(), "dismissed", "dismissed")
    operator.open("gpu")
    if had_turns:
        operator.wait()
    else:
        operator.now += 3600
    operator.configure(mail=operator.plain)
    operator.open()
    operator.wait(60)
    operator.configure(mail=operator.plain)  # a restart repeats nothing
    operator.wait(60)
    assert [message["Subject"].partition(":")[0] for message in smtp.messages] == [
        f"[Harbor] Incident {n}" for n in (2, 3)
    ]


def test_a_new_address_or_destination_is_told_and_no_old_one_again(operator, smtp, hooks):
    operator.open()
    operator.wait(8)
    both = operator.plain | {"to": [*OPS, "new@example.org"]}
    for _ in range(2):
        operator.configure(mail=both)
        operator.wait(8)
    assert [message.recipients for message in smtp.messages] == [OPS, ["new@example.org"]]
    for path in ("/a", "/a", "/b"):
        operator.configure(mail=both, teams={"ops": {"webhook": {"url": hooks.url + path}}})
        operator.wait(8)
    assert [(path, body["news"][0]["incident"]["id"]) for path, _, body in hooks.posts] == [("/a", 1), ("/b", 1)]


def test_each_turn_of_an_incidents_life_that_needs_a_person(operator, smtp):
    tracked = operator.open()
    operator.wait(2)
    operator.act(tracked, "drained", "drained", "standing approval")
    operator.wait(8)
    operator.act(tracked, "resumed-unverified", "open", "ana", "resumed by hand in Slurm")
    operator.wait(8)
    for action, state in (("drained", "drained"), ("verified", "verified"), ("resumed", "closed")):
        operator.act(tracked, action, state)
        operator.wait(60)
    tracked.incident.fix = "Replace the riser."
    operator.act(tracked, "reopened", "open", "harbor")
    operator.wait(8)
    drained, resumed, reopened = map(words, smtp.messages)
    assert "Harbor drained n2 under the standing approval" in drained and "Next harbor verify n2" in drained
    assert "ana returned n2 to service with no verified fix: resumed by hand" in resumed
    assert "has come back" in reopened and "Fix Replace the riser." in reopened


def test_a_graver_cause_is_told_and_a_cleared_job_is_not(operator, smtp):
    finding = operator.open().incident.finding
    for evidence in ([], [finding]):
        operator.wait(8, 3600)
        operator.store.audit.add(operator.now, "harbor", "revised", "words", 1, finding.node, evidence)
    operator.wait(8)
    assert ["has changed its cause" in words(message) for message in smtp.messages] == [False, True]


def test_maintenance_is_told_only_if_something_came_back_worse(operator, smtp):
    operator.configure(mail=operator.plain | {"to": []}, teams={"gpus": {"layers": ["gpu"], "mail": OPS}})
    for changes in ([], [f"n{i}: gpu3 runs x4" for i in range(500)]):
        operator.store.audit.add(operator.now, "harbor", "maintenance-ended", "driver upgrade", changes=changes)
    operator.wait(8)
    [message] = smtp.messages
    assert "500 things came back worse" in message["Subject"]
    assert "Worse n0: gpu3 runs x4" in words(message) and "and 480 more" in words(message)


def test_a_storm_is_one_digest_and_its_stragglers_one_follow_up(operator, smtp):
    for node, gap in (("n1", 5), ("n2", 20), ("n3", 19)):
        operator.open(node=node)
        operator.wait(gap)
    operator.open("gpu")
    operator.wait(24)
    assert smtp.messages == []
    operator.wait(1)
    [digest] = smtp.messages
    assert "4 incidents on 3 nodes" in digest["Subject"] and "Nodes n[1-3] Incidents 1-3" in words(digest)
    assert "Xid 79" in words(digest) and "Chain job 2: FAILED" in words(digest)
    for node in ("n4", "n5"):
        operator.open(node=node)
        operator.wait(200)
    operator.open("gpu", node="n9")
    operator.wait(8)
    assert len(smtp.messages) == 2 and "Incident 7" in smtp.messages[1]["Subject"]
    operator.wait(500)
    assert len(smtp.messages) == 3 and "Nodes n[4-5]" in words(smtp.messages[2])
    operator.wait(901)
    operator.open(node="n6")
    operator.wait(8)
    assert len(smtp.messages) == 4


def test_a_storm_that_does_not_end_is_told_all_the_same(operator, smtp):
    for number in range(30):
        assert smtp.messages == []
        operator.open(node=f"n{number}")
        operator.wait(5)
    [digest] = smtp.messages
    assert "30 incidents on 30 nodes" in digest["Subject"]


def test_a_fault_on_4096_nodes_is_one_small_message(operator, smtp, hooks):
    operator.configure(mail=operator.plain, teams={"all": {"mail": OPS, "webhook": {"url": hooks.url}}})
    with operator.store.db.writing():
        for number in range(4096):
            operator.open(node=f"rack{number // 8}-n{number % 8}")
    operator.wait(25)
    [message], [(_, _, body)] = smtp.messages, hooks.posts
    assert "4,096 incidents on 4,096 nodes" in message["Subject"] and len(message.as_bytes()) < 4000
    assert body["groups"][0]["incidents"] == "1-4096" and "rack511-n[0-7]" in body["groups"][0]["nodes"]
    assert len(json.dumps(body)) < 100_000


def test_teams_take_their_layers_and_plain_mail_the_rest(operator, smtp):
    teams = {"boards": {"layers": ["pcie"], "mail": ["Boards <boards@example.org>"]}, "quiet": {"layers": ["gpu"]}}
    operator.configure(mail=operator.plain, teams=teams)
    operator.open(), operator.open("gpu")
    operator.wait(8)
    got = {message.recipients[0]: words(message) for message in smtp.messages}
    assert len(smtp.messages) == 2
    assert "Owner provider (boards)" in got["boards@example.org"] and "Owner provider (quiet)" in got[OPS[0]]


def test_the_owner_is_the_team_that_names_the_layer():
    team = alert_settings.Team
    teams = {"any": team(), "fabric": team(layers=("network",)), "support": team(owner="tenant", layers=("workload",))}
    asked = [("provider", "network"), ("provider", "gpu"), ("tenant", "workload"), ("tenant", "network")]
    assert [alert_settings.team_of(teams, *one) for one in asked] == ["fabric", "any", "support", None]


def test_a_failed_delivery_is_retried_after_a_restart_and_logged_once(operator):
    server = MailServer()
    operator.configure(mail=operator.plain | {"smtp": server.address})
    operator.open()
    operator.wait(8, 10, 20, 40)
    assert operator.failures() == [
        f"mail: the mail server {server.address}: Connection refused (1 message to retry)"
    ]
    operator.alerter = operator.another_alerter()
    with server:
        operator.wait(79)
        assert server.messages == [] and operator.alerter.has_pending()
        operator.wait(1, 600)
    assert len(server.messages) == 1 and operator.failures() == []
    assert operator.logged() == [("alert-failed", 1), ("alerted", 1)]


def test_only_a_reader_who_was_put_off_is_tried_again(operator, smtp):
    operator.configure(mail=operator.plain | {"to": [*OPS, "late@example.org", "nobody@example.org"]})
    smtp.busy.add("late@example.org")
    operator.open()
    operator.wait(8, 10)
    assert "late@example.org (450 try later) (1 message to retry)" in operator.failures()[0]
    smtp.busy.clear()
    operator.wait(20, 600)
    assert [message.recipients for message in smtp.messages] == [
        OPS,
        ["late@example.org"],
    ] and not operator.alerter.has_pending()


def test_a_hung_destination_delays_no_other_and_two_processes_send_once(operator, smtp, hooks):
    operator.configure(mail=operator.plain, teams={"a": {"webhook": {"url": hooks.url}}, "b": {"mail": OPS}})
    alerters = [operator.alerter, operator.another_alerter()]
    hooks.answering.clear()
    operator.open()
    for seconds in (0, 8, 1):
        operator.now += seconds
        for alerter in alerters:
            alerter.run_once()
    until(lambda: smtp.messages and hooks.posts)
    hooks.answering.set()
    for alerter in alerters:
        alerter.finish()
    assert len(smtp.messages) == len(hooks.posts) == 1


def test_a_webhook_with_a_secret_address_over_tls(operator, tmp_path, hooks, monkeypatch):
    ca_file, context = certificate(tmp_path)
    monkeypatch.setenv("https_proxy", hooks.url)
    with WebhookServer(context) as server:
        (tmp_path / "url").write_text(f"\ufeff{server.url}/hook?key=secret\r\n")
        (tmp_path / "token").write_text("abc\n")
        for name in ("url", "token"):
            (tmp_path / name).chmod(0o600)
        endpoint = {"url_file": str(tmp_path / "url"), "token_file": str(tmp_path / "token"), "ca_file": ca_file}
        operator.configure(teams={"ops": {"webhook": endpoint}})
        operator.open()
        for server.status, said in ((307, "redirects elsewhere"), (404, "HTTP 404")):
            operator.wait(10)
            [trouble] = operator.failures()
            assert said in trouble and "secret" not in trouble
        server.status = 204
        operator.wait(20)
    assert [path for path, _, _ in server.posts] == ["/hook?key=secret"] * 3 and hooks.posts == []
    _, headers, body = server.posts[-1]
    assert headers["Authorization"] == "Bearer abc" and body == server.posts[0][2]
    assert (body["schema"], body["count"], body["news"][0]["incident"]["next"]) == (1, 1, "harbor drain n2")


def test_a_message_waits_for_as_long_as_its_incident_is_open(operator, hooks):
    operator.configure(teams={"ops": {"slack": {"url": hooks.url}}})
    hooks.status = 500
    operator.open()
    operator.wait(8, 3 * 86_400, 30 * 86_400)
    hooks.status = 200
    operator.alerter = operator.another_alerter()
    operator.wait(600, 600)
    assert operator.logged() == [("alert-failed", 1), ("alerted", 1)] and operator.failures() == []


def test_a_message_of_what_is_over_is_given_up_after_days_and_then_pruned(operator, hooks):
    operator.configure(teams={"ops": {"slack": {"url": hooks.url}}})
    hooks.status = 500
    tracked = operator.open()
    operator.wait(8)
    operator.act(tracked, "closed", "closed")
    operator.wait(3 * 86_400, 600)
    assert (
        operator.failures() == ["slack of team ops: HTTP 500 (1 given up)"] and not operator.alerter.has_pending()
    )
    operator.wait(5 * 86_400)
    assert operator.store.db.rows("select * from outbox") == [] and len(hooks.posts) == 2


def test_a_devices_label_stays_text(operator, smtp, hooks):
    operator.configure(mail=operator.plain, teams={"ops": {"mail": OPS, "slack": {"url": hooks.url}}})
    operator.open(summary="<!channel> @here ``` é\r\nBcc: x@example.org =?utf-8?q?=0AX:_y?=", model="\x1b[2J")
    operator.wait(8)
    [message], [(_, _, body)] = smtp.messages, hooks.posts
    assert message.recipients == OPS and not message["Bcc"] and not message["X"] and "\n" not in message["Subject"]
    assert "é" in message["Subject"] and "\x1b" not in message.get_content()
    assert "<" not in body["text"] and "@here" not in body["text"] and body["text"].count("```") == 2
    long = json.loads(slack.body("subject", "a & b\n" * 2000))["text"]
    assert len(long) < 4000 and long.endswith("harbor incidents\n```")


def test_alertmanager_fires_while_the_incident_is_live(operator, tmp_path):
    manager = LocalAlertmanager(tmp_path)
    operator.configure(teams={"ops": {"alertmanager": {"url": manager.url + "/"}}})
    first, second = operator.open(), operator.open("gpu")

    def firing():
        return sorted((one["labels"]["incident"], one["labels"]["node"]) for one in manager.firing())

    with manager:
        operator.wait(8)
        assert firing() == [("1", "n2"), ("2", "n1")]
        operator.act(first, "drained", "drained")
        operator.act(second, "dismissed", "dismissed")
        operator.wait(10, 10)
        [alert] = manager.firing()
        assert alert["annotations"]["next"] == "harbor verify n2" and "x16" in alert["annotations"]["description"]
        assert not operator.alerter.has_pending()
    with manager:
        operator.wait(120)
        assert firing() == [("1", "n2")]
        first.incident.finding.node = "n3"
        operator.act(first, "moved", "open")
        operator.wait(10)
        assert firing() == [("1", "n3")]
        operator.act(first, "closed", "closed")
        operator.wait(10)
        assert firing() == []
    assert sorted(operator.logged()) == [("alerted", 1), ("alerted", 2)]


def test_a_resolution_outlives_alertmanagers_outage(operator, hooks):
    operator.configure(teams={"ops": {"alertmanager": {"url": hooks.url}}})
    tracked = operator.open()
    operator.wait(8)
    hooks.status = 503
    operator.act(tracked, "closed", "closed")
    operator.open("gpu")
    operator.wait(10, 10, 20)
    hooks.status = 200
    operator.wait(40)
    ended = {one["labels"]["incident"]: one["endsAt"] <= iso(operator.now) for one in hooks.posts[-1][2]}
    assert ended == {"1": True, "2": False}
    assert operator.logged() == [("alerted", 1), ("alert-failed", 2), ("alerted", 2)]


@pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")
@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_mail_with_tls_and_a_login(tmp_path, tls):
    ca_file, context = certificate(tmp_path)
    password = tmp_path / "password"
    password.write_text("right\n")
    password.chmod(0o600)
    with MailServer(**{tls: context}, login=("harbor", "right")) as server:
        settings = alert_settings.Mail(server.address, None, (), tls, ca_file, "harbor", str(password))
        refused = mail.send(settings, [*OPS, "nobody@example.org"], "Día", "plain é\n", "<p>" + "rich " * 400)
        with pytest.raises(Unreachable, match="certificate verify failed"):
            mail.send(replace(settings, ca_file=None), OPS, "s", "t")
        password.write_text("wrong")
        with pytest.raises(Unreachable, match="535"):
            mail.send(settings, OPS, "s", "t")
    [message] = server.messages
    assert refused == [("nobody@example.org", 550, "no such user")] and message["Subject"] == "Día"
    assert [part.get_content()[:7] for part in message.iter_parts()] == ["plain é", "<p>rich"]


def test_mail_never_falls_back_to_plain_text_or_waits_for_ever(smtp):
    with pytest.raises(Unreachable, match="STARTTLS"):
        mail.send(alert_settings.Mail(smtp.address, tls="starttls"), OPS, "s", "t")
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(Unreachable, match=r"no answer|timed out"):
        mail.send(alert_settings.Mail(f"127.0.0.1:{mute.getsockname()[1]}"), OPS, "s", "t", timeout=0.1)
    assert smtp.messages == []


def test_mail_greets_and_signs_with_the_hosts_full_name(smtp, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "head")
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "head.example.org")
    mail.send(alert_settings.Mail(smtp.address), OPS, "s", "t")
    assert (smtp.messages[0].greeting, smtp.messages[0]["From"]) == ("head.example.org", "harbor@head.example.org")


def test_mail_through_a_program(tmp_path):
    program = tmp_path / "sendmail"
    program.write_text('#!/bin/sh\n{ echo "$@"; cat; } >"$0.got"\n[ "$5" != full ] || { echo no room; exit 75; }\n')
    program.chmod(0o755)
    settings = alert_settings.Mail(sender="Harbor <h@example.org>", sendmail=str(program))
    mail.send(settings, OPS, "s", "text\n")
    got = (tmp_path / "sendmail.got").read_text()
    assert got.startswith("-i -f h@example.org -- ops@example.org\nFrom: Harbor <h@") and got.endswith("\n\ntext\n")
    with pytest.raises(Unreachable, match="status 75: no room"):
        mail.send(settings, ["full"], "s", "text")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"mail": {"smtp": "host:port"}}, "should look like mail.example.org:25"),
        ({"mail": {"to": ["a@example.org, b@example.org"]}}, "not one mail address"),
        ({"mail": {"to": ["-oQ/tmp"]}}, "not one mail address"),
        ({"mail": {"user": "u", "password_file": "/p"}}, "user needs tls"),
        ({"teams": {"a": {"layers": ["gpus"]}}}, "'gpus' is not one of its choices"),
        ({"teams": {"a": {"slack": {}}}}, "one of url and url_file"),
        ({"teams": {"a": {"webhook": {"url": "https://u:p@host/"}}}}, "no password"),
        ({"teams": {"a": {"owner": "tenant", "mail": OPS}}}, "pages nobody"),
    ],
)
def test_bad_settings_are_named(settings, said):
    with pytest.raises(BadInput, match=said):
        yamlfile.convert(settings, Settings, "harbor.yaml")
