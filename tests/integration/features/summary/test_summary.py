"""The summary of a simulated fleet, and its way to a real mail server."""

import json
import re

import msgspec
import pytest
from click.testing import CliRunner

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.config.panel import PanelSettings
from harbor_slurm.delivery import mail_retries
from harbor_slurm.features.summary import command, render, service
from harbor_slurm.features.summary.api import Receipt, SummaryQuery
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.render.display import Display
from harbor_slurm.signatures import library
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput, Refused, Unreachable
from tests.support.browser import chromium
from tests.support.commands import harbor, transport_to
from tests.support.mail import MailServer
from tests.support.operator_client import OperatorClient

HOUR, DAY = 3600, 86_400
ODD_NAME = "=cmd<script>alert(1)</script>\nBcc: x\x1b[2J"


def operator_of(folder, ago=20 * HOUR, nodes=("n1", "n2", "n3"), **more):
    fleet = SimulatedFleet(folder, nodes, config.Settings(**more), ago)
    fleet.context.correlator.poll()
    fleet.run(1)
    return OperatorClient(fleet)


@pytest.fixture
def operator(tmp_path):
    return operator_of(tmp_path)


def summary(operator, uid=0, reply=None):
    """Returns the summary's JSON, with its subject, text and HTML, and its text on one line as `words`."""
    fleet = operator.fleet
    fleet.store.attempts.put(fleet.scheduler.attempts)  # polls go by the real clock
    reply = reply or fleet.ask(SummaryQuery(), uid)
    report = render.report(reply, Display())
    fields = msgspec.to_builtins(render.with_gaps(reply, Display()))
    return fields | report._asdict() | {"words": " ".join(report.text.split())}


def job(operator, number, node, hours, state="COMPLETED", busy=range(8), during=lambda: None, output="", **fields):
    fleet = operator.fleet
    attempt = fleet.start(number, [node], **fields)
    for index, gpu in enumerate(fleet.machines[node].gpus):
        gpu.utilization = 97 * (index in busy)
    fleet.run(hours * HOUR / 2)
    during()
    fleet.run(hours * HOUR / 2 - 1)
    if state != "RUNNING":
        fleet.end(attempt, state, int(state == "FAILED"), output=output)


def test_a_quiet_night_is_three_lines(operator):
    job(operator, 1, "n1", 1)
    job(operator, 2, "n1", 0.25, "FAILED")
    answer = summary(operator)
    first, *rest = answer["text"].splitlines()
    assert answer["quiet"] and first.endswith(": a quiet night.") and "<h2" not in answer["html"]
    assert rest == [
        "3 nodes, none silent; no new incident; no drain to confirm.",
        "2 jobs ended, 1 failed; at most 2.0 GPU-hours lost; longest wait 0s.",
    ]
    assert harbor(operator.fleet, "summary").out.splitlines()[1:] == rest
    assert harbor(operator.fleet, "summary --json").json["quiet"]
    assert harbor(operator.fleet, "summary", uid=1000).status == 1
    with pytest.raises(Refused):
        operator.fleet.ask(Receipt(0, 1, True, False), uid=1000)


def test_not_knowing_is_not_quiet(operator, monkeypatch):
    def down(*_, **__):
        raise Unreachable("sacct did not answer")

    job(operator, 1, "n1", 1)
    fleet, now = operator.fleet, int(operator.fleet.now)
    fleet.store.attempts.put(fleet.scheduler.attempts)
    for method in ("attempts_between", "queue_stats", "nodes"):
        monkeypatch.setattr(fleet.scheduler, method, down)
    operator.fleet.store.facts.polled_until.set(operator.fleet.now - HOUR)
    answer = summary(operator, reply=service.summary_of(fleet.context, now - DAY, now, diagnose_for=0))
    assert not answer["quiet"] and len(answer["gaps"]) == 5 and answer["subject"].endswith("5 gaps")
    assert all(words in answer["words"] for words in ("not answered since", "sacct did not answer", "not counted: 1"))


@pytest.fixture(scope="module")
def bad_days_operator(tmp_path_factory):
    return operator_of(tmp_path_factory.mktemp("day"), panel=PanelSettings(url="https://panel.example.org/harbor/"))


@pytest.fixture(scope="module")
def bad_day(bad_days_operator):
    operator = bad_days_operator
    fleet, n2 = operator.fleet, operator.fleet.machines["n2"]
    fleet.machines["n1"].gpus[3].width = 4
    fleet.run(10)
    operator.incidents()
    operator.act("n1")
    fleet.machines["n1"].repair()
    assert operator.verify("n1")["outcome"] == "passed"
    job(operator, 7, "n2", 2, "FAILED", during=lambda: vars(n2.gpus[0]).update(uncorrectable=1), name=ODD_NAME)
    job(operator, 8, "n3", 1, "FAILED", output="Traceback (most recent call last):\nKeyError: 1\n")
    job(operator, 9, "n3", 0.5, "FAILED", submit=int(fleet.now) - 5 * HOUR, partition="gpu")
    fleet.power_off("n1")
    job(operator, 10, "n3", 3, "RUNNING", busy=[0, 1])
    return summary(operator)


def test_a_bad_day(bad_day, bad_days_operator):
    operator, jobs = bad_days_operator, bad_day["jobs"]
    assert [item["next"] for item in bad_day["awaiting_drain"]] == ["harbor drain n2"]
    assert [incident["next"] for incident in bad_day["verified_incidents"]] == ["harbor resume n1"]
    assert len(bad_day["new_incidents"]) == 2 and [item["node"] for item in bad_day["silent"]] == ["n1"]
    assert [(loss["signature"], loss["owner"], loss["gpu_hours"]) for loss in jobs["losses"]] == [
        ("ecc-uncorrectable", "provider", 16),
        ("exception", "tenant", 8),
        (None, None, 4),
    ]
    assert [item["id"] for item in jobs["costly"]] == ["7", "8", "9"] and jobs["lost_gpu_hours"] == 28
    assert [(item["id"], item["idle_gpus"], item["gpu_hours"]) for item in jobs["idle"]] == [("10", 6, 18)]
    assert bad_day["subject"].endswith(
        ": 1 drain to confirm, 2 new incidents, 1 silent node, at most 28 GPU-hours lost"
    )
    for words in (
        "By owner: provider at most 16, tenant at most 8.0, unproven at most 4.0.",
        "gpu: 1 job started; median wait 5h 00m",
    ):
        assert words in bad_day["words"]
    assert r"=cmd<script>alert(1)</script>\nBcc: x\x1b[2J" in bad_day["words"] and "\x1b" not in bad_day["text"]

    operator.fleet.store.attempts.page_size = 1
    assert summary(operator)["jobs"] == jobs
    operator.fleet.run(DAY + 1)
    later = summary(operator)
    assert later["awaiting_drain"] and later["jobs"]["losses"] == later["new_incidents"] == []


@pytest.mark.real_peer
def test_the_html_in_a_browser(bad_day):
    assert not re.search(r"<(style|link|script|img)\b| class=", bad_day["html"])  # mail clients drop or block these
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_content(bad_day["html"])
        assert "=cmd<script>alert(1)</script>" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        links = set(page.eval_on_selector_all("a", "links => links.map(link => link.href)"))
    assert links >= {f"https://panel.example.org/harbor/{path}" for path in ("incident/2", "node/n1", "job/7")}


def test_wear_and_repeat_offenders(tmp_path):
    operator = operator_of(tmp_path, ago=4 * DAY, nodes=["n2"])
    fleet = operator.fleet
    for _ in range(4):
        fleet.machines["n2"].gpus[3].correctable += 9
        fleet.run(3 * HOUR)
        fleet.run(20 * HOUR)
    for number in range(1, 601):
        node, start = f"c{number % 20}", int(fleet.now) - 2 * DAY + 200 * number
        state = "FAILED" if node == "c7" else "COMPLETED"
        fleet.scheduler.attempts.append(
            Attempt("simulated", str(number), number, "job", "u", number % 7, state, start, start, start + 60, [node])
        )
    answer = summary(operator)
    assert [(finding["signature"], finding["device"]) for finding in answer["trending"]] == [
        ("ecc-correctable-rising", "gpu3")
    ]
    assert [offender["nodes"] for offender in answer["offenders"]] == [["c7"]]
    assert "PARTS TRENDING TOWARD FAILURE n2 gpu3" in answer["words"] and "c7 30 of 30 jobs failed" in answer["words"]
    assert {signature.effect for signature in library.signatures() if not signature.wear} == {"warns"}


@pytest.fixture
def mailer(operator, monkeypatch, tmp_path):
    """Runs `harbor summary --mail` against the simulated fleet. `pause` stands for each wait between tries."""

    def run(smtp, *to, pause=lambda: None, more=""):
        path = tmp_path / "harbor.yaml"
        path.write_text(f"mail: {json.dumps({'smtp': smtp.address, 'to': to})}\n{more}")
        monkeypatch.setenv("HARBOR_CONFIG", str(path))
        monkeypatch.setattr(mail_retries, "sleep", lambda _: pause())
        operator.fleet.store.attempts.put(operator.fleet.scheduler.attempts)
        with connection.through(transport_to(operator.fleet)):
            return CliRunner().invoke(command.summary, ["--mail"], catch_exceptions=False).output

    return run


def test_a_night_that_was_not_delivered_is_in_the_next_mail(operator, mailer):
    job(operator, 7, "n2", 2, "FAILED", name=ODD_NAME)
    smtp = MailServer()
    with pytest.raises(Unreachable, match=r"not delivered: .*refused"):
        mailer(smtp, "ops@example.org")
    assert "did not reach all its recipients" in summary(operator)["words"]
    operator.fleet.run(DAY + HOUR)
    operator.fleet.store.facts.polled_until.set(operator.fleet.now)  # polls go by the real clock
    with smtp:
        assert mailer(smtp, "ops@example.org") == ""
        mailer(smtp, "ops@example.org")
    late, next_one = smtp.messages
    text, html = (late.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "Job 7" in text and "did not reach" in text and "&lt;script&gt;" in html and "Bcc" not in late
    assert next_one["Subject"].endswith("a quiet night")


def test_only_who_was_missed_is_tried_again(mailer):
    with MailServer() as smtp:
        smtp.busy.add("b@example.org")
        with pytest.raises(Refused, match=r"did not reach nobody@example.org: 550"):
            mailer(smtp, "a@example.org", "B <b@example.org>", "nobody@example.org", pause=smtp.busy.clear)
        mailer(smtp, "a@example.org", more="summary: {team: leads}\nteams: {leads: {mail: [c@example.org]}}")
        for more, message in (("", "names nobody to mail"), ("summary: {team: leads}", "no team 'leads'")):
            with pytest.raises(BadInput, match=message):
                mailer(smtp, more=more)
    assert [message.recipients for message in smtp.messages] == [
        ["a@example.org"],
        ["b@example.org"],
        ["c@example.org"],
    ]
