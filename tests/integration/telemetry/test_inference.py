"""Reading simulated and recorded inference servers from a real Prometheus."""

import re
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler

import msgspec
import pytest

from harbor_slurm.analysis.serving import assess
from harbor_slurm.analysis.serving_figures import figures
from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.model.case import Job
from harbor_slurm.model.serving import MAX_INTERVALS, Serving
from harbor_slurm.telemetry import inference
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.util import web
from tests.support.loopback import WebServer, reserved_port
from tests.support.prometheus import LocalPrometheus, exposition_name
from tests.support.vllm import change, simulate
from tests.support.waiting import until

START = 1_700_000_000
END = START + 600
WEEK = 7 * 86_400


def triton(node, seconds, every, slow_from, summaries=False):
    """Ten requests a second that take 20 ms, and later 50 ms."""

    def microseconds(at):
        return 10 * (20_000 * at + 30_000 * max(0, at - slow_from))

    figures = {
        "request_success": lambda at: 10 * at,
        "request_failure": lambda at: 0,
        "count": lambda at: 10 * at,
        "request_duration_us": microseconds,
        "queue_duration_us": lambda at: 10 * at * 1000,
    }
    if summaries:
        figures["request_summary_us_count"], figures["request_summary_us_sum"] = figures["count"], microseconds
        figures["request_summary_us"] = lambda at: 90_000 if at > slow_from else 40_000
    for name, value in figures.items():
        labels = {"__name__": f"nv_inference_{name}", "instance": f"{node}:8002", "model": "simulated", "version": "1"}
        quantile = {"quantile": "0.99"} if name == "request_summary_us" else {}
        yield labels | quantile, [(START + at, value(at)) for at in range(0, seconds + 1, every)]


def two_lives(node, first, second, profile):
    earlier, later = simulate([node], *first, every=10), simulate([node], *second, profile, every=10)
    return [(labels, old + new) for (labels, old), (_, new) in zip(earlier, later, strict=True)]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    slows = change(300, slowdown=2)
    series = [
        *simulate(["a1.example.org", "a2"], START, END, change(300, only=["a2"], slowdown=2)),
        *simulate(["old-vllm"], START, END, slows, generation="old-vllm", every=15),
        *simulate(["nim"], START, END, slows, generation="nim", every=15),
        *simulate(["brief"], START, START + 120, change(60, slowdown=2), every=1),
        *simulate(["engines"], START, END, every=30, labels={"engine": "0"}),
        *simulate(["engines"], START, END, every=30, labels={"engine": "1"}, seed=1),
        *simulate(["shared"], START, END, every=30, port=8000, labels={"slurm_job": "7"}),
        *simulate(["shared"], START, END, every=30, port=8001, labels={"slurm_job": "8"}),
        *simulate(["resident"], START - 900, END, every=30, port=9000),
        *simulate(["resident"], START + 90, END, every=30),
        *two_lives("restarts", (START, START + 300), (START + 330, END), change(0, until=15, slowdown=5)),
        *two_lives("reused", (START - 400, START), (START + 40, END), slows),
        *triton("triton", 600, 10, 300),
        *triton("summaries", 600, 10, 300, summaries=True),
        *triton("week", WEEK, 120, 5 * 86_400),
    ]
    with LocalPrometheus(tmp_path_factory.mktemp("prometheus")) as server:
        server.backfill(series)
        yield server


def read(url, nodes, start=START, end=END, now=START + 2 * WEEK, others=(), **settings):
    job = Job("7", "serve", "ana", "COMPLETED", nodes, 7, start, end)
    return inference.read(Prometheus(PrometheusSettings(url, timeout=60, **settings)), job, now, lambda _: others)


def whole(serving):
    (server,) = serving.servers
    return figures(server, server.intervals)


def test_the_slow_node_is_found_and_the_evidence_can_be_replayed(store):
    serving, gaps = read(store.url, ["a1", "a2", "a3"])
    assessment = assess(serving, {})
    assert (assessment.degraded, assessment.unaffected, gaps) == (["a2"], ["a1"], [])
    assert assessment.before.request_rate == pytest.approx(6, rel=0.1)
    assert assessment.before.prompt_tokens == pytest.approx(500, rel=0.1)
    assert assess(msgspec.json.decode(msgspec.json.encode(serving), type=Serving), {}) == assessment


@pytest.mark.parametrize(("node", "kind"), [("old-vllm", "vLLM"), ("nim", "NIM")])
def test_older_names(store, node, kind):
    serving, _ = read(store.url, [node])
    assessment = assess(serving, {})
    assert (serving.servers[0].kind, assessment.speed.slow, assessment.after.success_rate) == (kind, True, 1)
    assert (
        assessment.after.per_token > 2 * assessment.before.per_token
        and assessment.after.cache > assessment.before.cache
    )


@pytest.mark.parametrize(
    ("node", "unit", "figures"), [("triton", "s on average", (0.02, 0.05)), ("summaries", "s at p99", (0.04, 0.09))]
)
def test_triton(store, node, unit, figures):
    speed = assess(read(store.url, [node])[0], {}).speed
    assert (speed.slow, speed.unit) == (True, unit)
    assert (speed.baseline, speed.now) == pytest.approx(figures)


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize(("node", "seconds", "slow_from"), [("brief", 120, 60), ("week", WEEK, 5 * 86_400)])
def test_two_minutes_and_a_week(store, node, seconds, slow_from, running):
    serving, gaps = read(store.url, [node], end=None if running else START + seconds, now=START + seconds)
    assert len(serving.servers[0].intervals) <= MAX_INTERVALS and not gaps
    speed = assess(serving, {}).speed
    assert speed.slow and speed.began[0] <= START + slow_from <= speed.began[1]


def test_engines_are_added_up(store):
    assert whole(read(store.url, ["engines"])[0]).request_rate == pytest.approx(12, rel=0.05)


def test_a_restart_resets_the_counters_and_warms_up_again(store):
    serving, _ = read(store.url, ["restarts"])
    assert serving.servers[0].starts == [START, START + 330]
    assert whole(serving).request_rate == pytest.approx(6, rel=0.05)
    assert not assess(serving, {}).speed.slow


def test_two_servers_on_a_node_need_a_job_label(store):
    serving, (gap,) = read(store.url, ["shared"])
    assert serving is None and "2 inference servers ran on shared" in gap.reason
    serving, gaps = read(store.url, ["shared", "a2"], job_label="slurm_job")
    assert ([server.address for server in serving.servers], gaps) == (["a2:8000", "shared:8000"], [])


@pytest.mark.parametrize("settings", [{}, {"job_label": "slurm_job"}])
@pytest.mark.parametrize(("ours", "theirs"), [(START - 120, START - 90), (START - 90, START - 120)])
def test_a_server_that_another_job_spans_is_neithers(store, ours, theirs, settings):
    serving, (gap,) = read(store.url, ["a2"], start=ours, others=[(theirs, END)], **settings)
    assert serving is None and "may be another job's" in gap.reason


def test_a_job_that_came_later_or_left_sooner_did_not_run_the_server(store):
    assert read(store.url, ["a2"], others=[(START + 30, END), (START - 60, START + 200)])[0]
    assert read(store.url, ["shared"], others=[(START - 60, END)], job_label="slurm_job")[0]


def test_each_start_of_a_server_is_assessed_apart(store):
    serving, _ = read(store.url, ["restarts"], others=[(START + 310, END)])
    assert serving.servers[0].starts == [START]


def test_a_server_that_outlives_the_job_is_anothers(store):
    serving, gaps = read(store.url, ["resident"])
    assert ([server.address for server in serving.servers], gaps) == (["resident:8000"], [])
    assert read(store.url, ["resident"], start=START - 300, end=START) == (None, [])
    assert read(store.url, ["a2"], end=START + 200) == (None, [])


def test_a_port_that_the_previous_job_used(store):
    assert read(store.url, ["reused"])[0].servers[0].starts == [START + 40]


def test_a_job_that_serves_nothing_costs_one_query(store, monkeypatch):
    asked, post = [], web.post
    monkeypatch.setattr(web, "post", lambda *arguments: asked.append(arguments) or post(*arguments))
    assert read(store.url, ["trainer", "a."], end=START + WEEK) == (None, [])
    assert len(asked) == 1


def test_one_scrape_is_a_gap(store):
    serving, (gap,) = read(store.url, ["shared"], end=START + 10, job_label="slurm_job")
    assert serving is None and "too few samples" in gap.reason


def test_a_store_that_is_down_is_a_gap():
    serving, (gap,) = read(f"http://127.0.0.1:{reserved_port()}", ["a2"])
    assert (serving, gap.since, gap.until) == (None, START, END) and "cannot be reached" in gap.reason


def test_recorded_scrapes(samples, tmp_path):
    series = []
    for node in ("nim", "vllm-2024"):
        text = (samples / f"prometheus/{node}-latency-excerpt.txt").read_text()
        for name, labels, value in re.findall(r"^([\w:]+)\{(.*)\} (\S+)$", text, re.M):
            labels = {"__name__": name, "instance": node, **dict(re.findall(r'(\w+)="(.*?)"', labels))}
            series.append((labels, [(START, 0), (START + 15, value)]))
    with LocalPrometheus(tmp_path) as server:
        server.backfill(series)
        (nim, (gap,)), (vllm, _) = read(server.url, ["nim"]), read(server.url, ["vllm-2024"])
    assert (whole(nim).requests, whole(nim).first_token, whole(nim).per_token) == pytest.approx((5, 0.122, 0.011), 0.01)
    assert whole(vllm).first_token == pytest.approx(0.313, 0.01)
    assert assess(nim, {}) is None and assess(vllm, {}) is None
    assert "no sizes" in gap.reason


def test_a_live_scrape_of_a_simulated_exporter(tmp_path):
    series, steps = simulate(["simulated"], 0, 600), iter(range(120))

    class SimulatedExporter(BaseHTTPRequestHandler):
        def do_GET(self):
            step = next(steps)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write("".join(f"{exposition_name(key)} {row[step][1]}\n" for key, row in series).encode())

    start = int(time.time())
    with (
        closing(WebServer(SimulatedExporter)) as exporter,
        LocalPrometheus(tmp_path, [f"127.0.0.1:{exporter.server_port}"], every="500ms") as server,
    ):
        names = {"127.0.0.1": "n1"}
        serving = until(lambda: read(server.url, ["n1"], start, None, time.time(), node_names=names)[0])
    assert serving.servers[0].node == "n1"
    assert whole(serving).per_token == pytest.approx(0.014, rel=0.2)
