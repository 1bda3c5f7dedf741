"""The panel's pages, as each kind of user gets them, on a simulated fleet."""

import math
import os
import re
from html import unescape

import pytest

from harbor_slurm.features.incidents.api import Dismissal
from harbor_slurm.features.nodes import overview
from harbor_slurm.features.nodes.health import health
from harbor_slurm.features.operations import OPERATIONS
from harbor_slurm.features.panel import job_page
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.store.node_states import StoredStatus
from tests.support.operator_client import OperatorClient
from tests.support.panel import ANA, BO, HOSTILE, SETTINGS, a_bad_day, browser, words
from tests.support.raw_store import add_silent_nodes

PAGES = ["/", "/?q=n", "/node/n1", "/node/n2", "/job/7001", "/job/7002", "/job/7003", "/incident/1", "/incident/2"]
ADMIN = os.geteuid()


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    return a_bad_day(tmp_path_factory.mktemp("day"))


def test_nothing_before_sign_in(day):
    client = browser(day)
    client.set_cookie("harbor_session", "a-guess")
    pages = {client.get(page, headers={"X-Forwarded-User": "daemon"}).text for page in [*PAGES, "/job/9", "/nowhere"]}
    assert len(pages) == 1 and "harbor panel" in words(client.get("/"), 401)
    assert {client.post(f"/v1/{operation}").status_code for operation in OPERATIONS} == {403}
    rules = {rule.rule for rule in client.application.url_map.iter_rules()} - {"/metrics"}
    assert {client.get(re.sub("<.*>", "1", rule)).status_code for rule in rules} == {401}


def test_never_one_users_job_to_another(day):
    anas, bos = ["7001", "anas-run", "samples/s"], ["7002", "7003", "bos-secret", "slurm-700", "alert(1)"]
    for uid, own, others in ((ANA, anas, bos), (BO, bos, anas), (4321, [], anas + bos), (ADMIN, anas + bos, [])):
        client = browser(day, uid)
        pages = [client.get(page) for page in PAGES]
        refused = [page.request.path for page in pages if page.status_code != 200]
        assert refused == [f"/job/{job}" for job in others if job.isdigit()]
        seen = " ".join(page.text for page in pages if page.status_code == 200)
        assert [word for word in own + others if re.search(rf"\b{re.escape(word)}", seen)] == own
    assert "anas-run" not in words(browser(day, BO).get("/job/7001.batch"), 403)


def test_a_hostile_name_stays_text(day):
    client = browser(day, BO)
    for page in ("/", "/node/n3", "/job/7003", f"/?q={HOSTILE[:25]}", "/node/<script>", "/job/<script>"):
        response = client.get(page)
        assert "&lt;script&gt;" in response.text and not re.search("<script|\x1b|\u202e", response.text)
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'sha256-")
    assert r"\n\x1b[31m=cmd" in words(client.get("/job/7003"))


def test_the_proof_of_a_slow_job(day):
    response = browser(day, ANA).get("/job/7001")
    text = words(response)
    for part in (
        "-31%",
        "gpu3 on n1: x4 to x16",
        "15 peers: x16",
        "Throughput, samples/s",
        "fault seen",
        "Reseat gpu3",
    ):
        assert part in text
    assert "provider (hardware)" in text and "harbor drain n1" in text and "sbatch --exclude=n1" in text
    links = [unescape(url) for url in re.findall(r'href="(https:[^"]*)"', response.text)]
    assert links[0] == "https://n1-bmc.example.org/" and len(links) == 2  # no switch is to blame
    assert re.fullmatch(r"https://grafana.example.org/d/x\?node=n1&from=\d{13}&to=\d{13}", links[1])


def test_what_was_not_the_cause_is_folded_away(day):
    folded = re.search(
        r'<details class="card" id="rejected">(.*?)</details>', browser(day, BO).get("/job/7002").text, re.S
    )
    assert "Considered, and not the cause" in folded[1] and "It follows from another finding" in folded[1]


def test_peers_are_only_the_jobs_own_gpus(day):
    assert "2 GPUs: " in words(browser(day, BO).get("/job/7003"))


def test_a_wide_job_is_drawn_from_the_culprits_node_first(day, monkeypatch):
    monkeypatch.setattr(job_page, "MOST_NODES", 1)
    assert "gpu3 on n1: x4 to x16 7 peers: x16" in words(browser(day, ANA).get("/job/7001"))


def test_a_node_shows_negotiated_beside_rated(day):
    text = words(browser(day, 4321).get("/node/n1"))
    assert "gpu3 faulty 0000:4a:00.0 x4 32 GT/s x16 32 GT/s" in text and "The last day" in text


@pytest.mark.parametrize(
    ("query", "nodes"),
    [("n[1,3]", ["n1", "n3"]), ("FAULTY", ["n1", "n2"]), ("off the bus", ["n2"]), ("n[", []), ("1", ["n1"])],
)
def test_search(day, query, nodes):
    page = browser(day, ANA).get("/", query_string={"q": query})
    assert re.findall(r'class="tile [^>]*/node/(\w+)', page.text) == nodes


def test_search_goes_straight_to_what_is_named(day):
    client = browser(day, ANA)
    for query, path in {"n2": "/node/n2", "7001": "/job/7001", "Incident 2": "/incident/2"}.items():
        assert client.get("/", query_string={"q": query}).location == path
    assert "1 node for" in words(client.get(f"/?q={day.machines['n3'].gpus[5].uuid}"))


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("/node/n9", "knows a node 'n9'"),
        ("/node/%00", "knows a node"),
        ("/job/9", "knows no job 9"),
        ("/job/7001?attempt=2", "no attempt '2'"),
        ("/incident/99", "no incident 99"),
        ("/incident/" + "9" * 30, "not an incident's number"),
        ("/?q=" + "x" * 3000, "at most 2,000"),
        ("/nowhere", "no such page"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_there(day, path, why):
    assert why in words(browser(day, ANA).get(path), 404)


def test_an_incident_keeps_its_proof_to_the_end(tmp_path):
    fleet = a_bad_day(tmp_path)
    operator, client = OperatorClient(fleet), browser(fleet, ADMIN)
    operator.act("n1")
    fleet.machines["n1"].repair()
    assert operator.verify("n1")["outcome"] == "passed"
    assert "Return it to service harbor resume n1" in words(client.get("/"))
    fleet.store.retention.prune(fleet.now + 40 * 86_400, 30, 365)
    for page in ("/incident/1", "/job/7001"):
        text = words(client.get(page))
        assert "gpu3 on n1: x4 to x16" in text and "passed on n1" in text and "Link width x4 x16 x16" in text


def test_jobs_that_have_no_proven_cause(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2"], SETTINGS)
    fleet.machines["n1"].gpus[7].width = 4
    failed = fleet.start(1, ["n1"], [0])
    fleet.run(60)
    fleet.end(failed, "FAILED", 1, output="loading\n<b>last words</b>\n")
    fleet.start(2, ["n2"])
    fleet.start(3, [], state="PENDING", start=None)
    fleet.run(60)
    fleet.store.attempts.put(fleet.scheduler.attempts)
    first, running, pending = (words(browser(fleet, ADMIN).get(f"/job/{job}")) for job in (1, 2, 3))
    for part in ("To settle:", "Timeline", "<b>last words</b>", "Also found", "The job did not use it"):
        assert part in first
    assert "Nothing has gone wrong" in running and "It has not started" in pending


def test_tiles_agree_with_harbor_nodes_without_diagnosing(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3"], SETTINGS)
    store, context = fleet.store, fleet.context
    store.node_states.sync_with_scheduler([*fleet.machines, "n4"])

    def states():
        context.monitor.evaluate_pending(math.inf)
        overview.refresh(store, context.diagnoser, math.inf)
        assert not store.node_states.outdated(fleet.now, 900, 9)
        tiles = {status.node: status.state for status in overview.fleet(store, fleet.now)}
        assert tiles == {node.node: node.state for node in health(store, context.diagnoser, list(tiles))}
        return [tiles[node] for node in sorted(tiles)]

    fleet.run(1)
    assert {status.state for status in overview.fleet(store, fleet.now)} == {"unknown"}  # none is evaluated yet
    assert states() == ["healthy", "healthy", "healthy", "unknown"]
    fleet.machines["n1"].xid(0, 79, "GPU has fallen off the bus.")
    fleet.run(70, ["n1", "n2"])
    assert states() == ["faulty", "healthy", "unknown", "unknown"]
    assert "2 nodes are silent n[3-4]" in words(browser(fleet, ADMIN).get("/"))
    assert "unknown Never heard from" in words(browser(fleet, ANA).get("/node/n4"))
    assert "The proof cause gpu0 fell off the bus" in words(browser(fleet, ANA).get("/incident/1"))
    OperatorClient(fleet).ask(Dismissal(1, "a test"))
    assert states()[0] == "healthy"
    fleet.run(5)
    assert states() == ["healthy", "healthy", "healthy", "unknown"]
    store.node_states.sync_with_scheduler([])
    fleet.now += 70
    assert states() == ["unknown"] * 3


def test_four_thousand_nodes(tmp_path):
    fleet = SimulatedFleet(tmp_path, [], SETTINGS)
    add_silent_nodes(fleet.store, [f"g{number}" for number in range(1, 4001)], fleet.now)
    with fleet.store.transaction():
        for number in range(1, 4001):
            state = "healthy" if number % 100 else "faulty"
            fleet.store.node_states.save(f"g{number}", fleet.now, StoredStatus(65, state, "", state), "")
    client = browser(fleet, ANA)
    page = client.get("/")
    assert page.text.count('tabindex="-1" href="/node/') == 4000 and len(page.data) < 500_000
    assert "40 faulty 3,960 healthy" in words(page) and "The worst 12 of 40" in words(page)
    block = re.search(r'href="([^"]*)">g\[101-200\]', page.text)[1]
    assert client.get(block).text.count('class="tile ') == 100
