"""The summary of a simulated fleet, and its way to a real mail server."""

import json
import re
import shutil

import msgspec
import pytest
from click.testing import CliRunner

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.config.panel import PanelSettings
from harbor_slurm.delivery import mail_retries
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.summary import command, demand
from harbor_slurm.features.summary import gather as gathering
from harbor_slurm.features.summary import render as rendering
from harbor_slurm.features.summary.api import SummaryQuery
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.render.display import Display
from harbor_slurm.schedulers.slurm.demand import Booking, Request
from harbor_slurm.signatures import library
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store import attempts
from harbor_slurm.util.errors import BadInput, Refused, Unreachable
from tests.support.mail import MailServer
from tests.support.operator_client import OperatorClient

HOUR, DAY = 3600, 86_400
ODD_NAME = "=cmd<script>alert(1)</script>\nBcc: x\x1b[2J"


def open_desk(folder, ago=20 * HOUR, **more):
    fleet = SimulatedFleet(folder, ["n1", "n2", "n3"], config.Settings(**more), ago)
    fleet.context.correlator.poll()
    fleet.run(1)
    return OperatorClient(fleet)


@pytest.fixture
def operator(tmp_path):
    return open_desk(tmp_path, panel=PanelSettings(url="https://panel.example.org/harbor/"))


def summary(operator, uid=0):
    answer = operator.ask("summary", SummaryQuery(), uid)
    return answer | json.loads(answer["json"]) | {"words": " ".join(answer["text"].split())}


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
    found = summary(operator)
    first, *rest = found["text"].splitlines()
    assert found["quiet"] and first.endswith(": a quiet night.") and "<h2" not in found["html"]
    assert rest == [
        "3 nodes, none silent; no new incident; no drain to confirm.",
        "2 jobs ended, 1 failed; at most 2.0 GPU-hours lost; longest wait 0s.",
    ]
    with pytest.raises(Refused):
        summary(operator, uid=1000)


def test_not_knowing_is_not_quiet(operator, monkeypatch):
    def down(*_):
        raise Unreachable("sacct did not answer")

    job(operator, 1, "n1", 1)
    monkeypatch.setattr(operator.fleet.context, "catch_up", lambda: None)
    monkeypatch.setattr(operator.fleet.context.correlator, "fetch_history", down)
    monkeypatch.setattr(gathering, "JUDGE_FOR", 0)
    operator.fleet.store.db.set_fact("polled_until", operator.fleet.now - HOUR)
    found = summary(operator)
    assert not found["quiet"] and len(found["gaps"]) == 3 and found["subject"].endswith("3 gaps")
    assert all(words in found["words"] for words in ("not answered since", "sacct did not answer", "not counted: 1"))


@pytest.fixture
def bad_day(operator):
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


def test_a_bad_day(bad_day, operator, monkeypatch):
    jobs = bad_day["jobs"]
    assert [one["next"] for one in bad_day["awaiting_drain"]] == ["harbor drain n2"]
    assert [incident["next"] for incident in bad_day["verified_incidents"]] == ["harbor resume n1"]
    assert len(bad_day["new_incidents"]) == 2 and [one["node"] for one in bad_day["silent"]] == ["n1"]
    assert [(loss["signature"], loss["owner"], loss["gpu_hours"]) for loss in jobs["losses"]] == [
        ("ecc-uncorrectable", "provider", 16),
        ("exception", "tenant", 8),
        (None, None, 4),
    ]
    assert [one["id"] for one in jobs["costly"]] == ["7", "8", "9"] and jobs["lost_gpu_hours"] == 28
    assert [(one["id"], one["idle_gpus"], one["gpu_hours"]) for one in jobs["idle"]] == [("10", 6, 18)]
    assert bad_day["subject"].endswith(
        ": 1 drain to confirm, 2 new incidents, 1 silent node, at most 28 GPU-hours lost"
    )
    for words in (
        "By owner: provider at most 16, tenant at most 8.0, unproven at most 4.0.",
        "gpu: 1 job started; median wait 5h 00m",
    ):
        assert words in bad_day["words"]
    assert r"=cmd<script>alert(1)</script>\nBcc: x\x1b[2J" in bad_day["words"] and "\x1b" not in bad_day["text"]

    monkeypatch.setattr(attempts, "PAGE", 1)
    assert summary(operator)["jobs"] == jobs
    operator.fleet.run(DAY + 1)
    later = summary(operator)
    assert later["awaiting_drain"] and later["jobs"]["losses"] == later["new_incidents"] == []


@pytest.mark.real_peer
def test_the_html_in_a_browser(bad_day):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    assert not re.search(r"<(style|link|script|img)\b| class=", bad_day["html"])  # mail clients drop or block these
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 360, "height": 700})
        page.set_content(bad_day["html"])
        assert "=cmd<script>alert(1)</script>" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        links = set(page.eval_on_selector_all("a", "links => links.map(link => link.href)"))
    assert links >= {f"https://panel.example.org/harbor/{path}" for path in ("incident/2", "node/n1", "job/7")}


def test_wear_and_repeat_offenders(tmp_path):
    operator = open_desk(tmp_path, ago=4 * DAY)
    fleet = operator.fleet
    for _ in range(4):
        fleet.machines["n2"].gpus[3].correctable += 9
        fleet.run(3 * HOUR)
        fleet.run(20 * HOUR)
    for number in range(1, 601):
        node, start = f"c{number % 20}", int(fleet.now) - 2 * DAY + 200 * number
        state = "FAILED" if node == "c7" else "COMPLETED"
        fleet.accounting.attempts.append(
            Attempt("simulated", str(number), number, "job", "u", number % 7, state, start, start, start + 60, [node])
        )
    found = summary(operator)
    assert [(finding["signature"], finding["device"]) for finding in found["trending"]] == [
        ("ecc-correctable-rising", "gpu3")
    ]
    assert [offender["nodes"] for offender in found["offenders"]] == [["c7"]]
    assert "PARTS TRENDING TOWARD FAILURE n2 gpu3" in found["words"] and "c7 30 of 30 jobs failed" in found["words"]
    assert {signature.effect for signature in library.signatures() if not signature.wear} == {"warns"}


def test_waits_and_reservations(operator):
    until = int(operator.fleet.now)
    since = until - DAY

    def run(start, end, node, reservation="big"):
        return Request(
            "gpu", since + start * HOUR - 60, since + start * HOUR, end and since + end * HOUR, reservation, (node,)
        )

    bookings = [
        Booking("big", since - DAY, since + 10 * HOUR, ["n1", "n2"]),
        Booking("full", since, until + DAY, ["n3"]),
    ]
    requests = [
        run(-2, 2, "n1"),
        run(1, 3, "n1"),
        run(9, 20, "n2"),
        run(4, 8, "n2", "other"),
        run(0, None, "n3", "full"),
    ]
    requests += [Request("gpu", until - 600, None, None), Request("gpu", until + 600, None, None)]
    assert msgspec.to_builtins(demand.queues(requests, since, until)) == [
        {"partition": "gpu", "started": 4, "median_wait": 60, "longest_wait": 60, "waiting": 1, "waiting_for": 600}
    ]
    slurm = gathering.FromSlurm(requests, bookings, nodes=["n1", "n2"])
    found = gathering.summarise(operator.fleet.store, operator.fleet.context.diagnoser, slurm, since, until)
    assert [
        (reservation_use.node_hours, reservation_use.unused_node_hours) for reservation_use in found.reservations
    ] == [(20, 16), (24, 0)]
    text = rendering.render(found, Display(), None).text
    assert "n[1-2]: empty for 80% of the time held" in text and "full" not in text and found.nodes == 2


@pytest.fixture
def mailer(operator, monkeypatch, tmp_path):
    """Runs `harbor summary --mail` against the simulated fleet. `pause` stands for each wait between tries."""

    def run(smtp, *to, pause=lambda: None, more=""):
        path = tmp_path / "harbor.yaml"
        path.write_text(f"mail: {json.dumps({'smtp': smtp.address, 'to': to})}\n{more}")
        monkeypatch.setenv("HARBOR_CONFIG", str(path))
        monkeypatch.setattr(connection, "ask", lambda _, operation, request, *__: operator.ask(operation, request))
        monkeypatch.setattr(mail_retries, "sleep", lambda _: pause())
        return CliRunner().invoke(command.summary, ["--mail"], catch_exceptions=False).output

    return run


def test_a_night_that_was_not_delivered_is_in_the_next_mail(operator, mailer):
    job(operator, 7, "n2", 2, "FAILED", name=ODD_NAME)
    smtp = MailServer()
    with pytest.raises(Unreachable, match=r"not delivered: .*refused"):
        mailer(smtp, "ops@example.org")
    assert "did not reach all its recipients" in summary(operator)["words"]
    operator.fleet.run(DAY + HOUR)
    operator.fleet.store.db.set_fact("polled_until", operator.fleet.now)  # polls go by the real clock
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


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("=cmd|x", r"\x3dcmd\x7cx"),
        (" +1", r" \x2b1"),
        ("-2", r"\x2d2"),
        ("@a", r"\x40a"),
        ("\t=a", r"\t=a"),
        ("a=b", "a=b"),
    ],
)
def test_a_name_is_no_formula_in_parsable_output(fleet, name, shown):
    fleet.end(fleet.start(1, ["n1"], name=name))
    assert fleet.report(JobQuery(ids=["1"], columns="JobName", parsable=True, header=False)) == f"{shown}\n"
