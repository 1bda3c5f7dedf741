"""`/metrics` of a simulated fleet, and the shipped rules and dashboard under a real Prometheus and promtool."""

import json
import re
import shutil
import subprocess
import threading
import urllib.parse
import urllib.request
import zipfile

import flask
import pytest
import yaml
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families
from werkzeug.serving import make_server

from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.metrics import counters, render, routes
from harbor_slurm.features.metrics.service import CACHE_FOR
from harbor_slurm.model import bundle
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util import resources, yamlfile
from tests.support.manual import page
from tests.support.operator_client import OperatorClient
from tests.support.prometheus import LocalPrometheus
from tests.support.raw_store import drop_table
from tests.support.waiting import until

DAY = 86_400
MONITORING = resources.folder("monitoring")
RULES = yaml.safe_load((MONITORING / "rules.yaml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
PRIVATE = {"name": "private-name", "user": "private-user", "uid": 54321, "account": "private-account"}


class Scraped(OperatorClient):
    def __init__(self, fleet, cache_for=CACHE_FOR):
        super().__init__(fleet)
        self.cache_for = cache_for
        fleet.run(1)
        self.restart()

    def restart(self):
        self.app = flask.Flask(__name__)
        routes.register(self.app, self.fleet.context, self.cache_for)

    def scrape(self):
        self.incidents()
        self.fleet.now += CACHE_FOR
        reply = self.app.test_client().get("/metrics")
        assert reply.status_code == 200
        return reply.text

    def samples(self):
        return [sample for family in text_string_to_metric_families(self.scrape()) for sample in family.samples]

    def read(self, name):
        """Those that are not 0, by their labels' values in the order of the labels' names."""
        return {
            " ".join(value for _, value in sorted(sample.labels.items()) if value): sample.value
            for sample in self.samples()
            if sample.name == f"harbor_{name}" and sample.value
        }

    def totals(self):
        ours = (sample for sample in self.samples() if re.fullmatch("harbor_.*_total", sample.name))
        return {(sample.name, *sample.labels.values()): sample.value for sample in ours}

    def lose_a_job(self, number=987654, node="n1"):
        return self.double_bit_error(
            number, node, "pid=5, name=private-process, ", output="private-output\n", **PRIVATE
        )

    def settle(self):
        self.fleet.run(counters.COUNTED_AFTER)


@pytest.fixture
def operator(fleet):
    return Scraped(fleet)


def promtool(*words, **options):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not installed")
    done = subprocess.run(["promtool", *words], cwd=MONITORING, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_fault_from_its_opening_to_its_return(operator):
    assert operator.read("nodes") == {"reporting": 3} and not operator.read("node_state") | operator.read("incidents")
    operator.narrow()
    opened = operator.fleet.now
    assert operator.read("node_state") == {"n2 faulty": 1} and operator.read("incidents") == {"node pcie open": 1}
    assert operator.read("incident_id") == {"node gpu3 pcie n2 pcie-width-below-rated open": 1}
    assert operator.read("nodes_waiting") == {"drain": 1}
    assert operator.read("nodes_waiting_since_timestamp_seconds") == {"drain": pytest.approx(opened, abs=0.01)}
    operator.act("n2")
    assert operator.read("nodes") == {"reporting": 2, "drained": 1} and not operator.read("nodes_waiting")
    operator.narrow(width=16)
    operator.verify("n2")
    assert operator.read("nodes_waiting") == {"resume": 1} and operator.read("incidents") == {"node pcie verified": 1}
    operator.act("n2", "resume")
    assert operator.read("nodes") == {"reporting": 3}
    assert not operator.read("incident_id") | operator.read("nodes_waiting_since_timestamp_seconds")
    operator.narrow()
    assert operator.read("incidents_opened_total") == operator.read("incidents_reopened_total") == {"node pcie": 1}


def test_silence_planned_work_and_retirement(operator):
    fleet = operator.fleet
    operator.narrow("n3")
    operator.ask(MaintenanceRequest(["n3"], until=int(fleet.now) + 3600))
    beat = bundle.Bundle("recorded", "boot", fleet.now + 5000, 1, recording_since=0)  # its clock is wrong
    fleet.store.intake.add_heartbeat(bundle.encode(beat), fleet.now)
    assert operator.read("node_state") == {"n3 maintenance": 1} and not operator.read("nodes_waiting")
    fleet.run(70, ["n2"])
    assert operator.read("node_state") == {"n3 maintenance": 1, "recorded silent": 1}  # hooks alone speak more rarely
    fleet.run(900, ["n2"])
    assert operator.read("nodes") == {"reporting": 1, "maintenance": 1, "silent": 2}
    fleet.run(7 * DAY, ["n2", "n3"])
    assert operator.read("node_state") == {"n1 absent": 1, "recorded absent": 1, "n3 faulty": 1}


def test_each_job_counts_once_and_pruning_takes_nothing_away(operator):
    fleet = operator.fleet
    operator.job(1, ["n2"])
    operator.job(2, ["n2"], "FAILED", lambda: fleet.machines["n2"].xid(0, 13, "Graphics SM Warp Exception"))
    operator.lose_a_job()
    operator.settle()
    assert operator.read("jobs_total") == {"cleared clean": 1, "cleared asserted": 1, "faulty asserted": 1}
    assert operator.read("job_causes_total") == {"gpu gpu": 1, "job workload": 1}
    (diagnosis,) = json.loads(fleet.report(JobQuery(ids=["987654"]), json=True))
    assert operator.read("lost_gpu_seconds_total")["gpu gpu"] == pytest.approx(diagnosis["cost"]["gpu_hours"] * 3600)

    before = operator.totals()
    fleet.store.attempts.reopen_job("987654")
    assert operator.totals() == before
    for step in (-3600, 3600):
        fleet.now += step
        assert operator.totals() == before
    fleet.scheduler.attempts.clear()
    fleet.store.retention.prune(fleet.now + 400 * DAY, 30, 365)
    assert not fleet.store.attempts.of_family("987654") and operator.totals() == before


def test_a_restart_keeps_incidents_and_counts_no_job_again(operator):
    operator.lose_a_job()
    operator.settle()
    assert operator.read("jobs_total")
    operator.restart()
    assert operator.read("incidents_opened_total") == {"gpu gpu": 1} and not operator.read("jobs_total")


def test_jobs_still_count_after_the_clock_was_far_ahead(operator):
    for step in (400 * DAY, -400 * DAY):
        operator.fleet.now += step
        operator.scrape()
    operator.job(1, ["n2"])
    operator.settle()
    assert operator.read("jobs_total") == {"cleared clean": 1}


def test_jobs_that_accounting_tells_of_late_and_in_a_burst_all_count(operator):
    fleet, in_twos = operator.fleet, counters.Counters(operator.fleet.store, operator.fleet.now, at_once=2)
    attempt = operator.job(1, ["n2"])
    fleet.run(3600)
    assert operator.read("jobs_total") == {"cleared clean": 1}
    never_ran = replace(attempt, id="9", raw_id=9, start=None, state="CANCELLED", nodes=[], steps=[])
    fleet.store.attempts.put([never_ran, *(replace(attempt, id=str(n), raw_id=n) for n in range(2, 6))])
    fleet.now += CACHE_FOR
    assert "\nharbor_jobs_undiagnosed 5.0\n" in operator.app.test_client().get("/metrics").text
    assert sum(operator.read("jobs_total").values()) == 5 and not operator.read("jobs_undiagnosed")
    counts = [in_twos.update(fleet.now) or in_twos.jobs.total() for _ in range(4)]
    assert counts[0] <= 2 and counts[2:] == [5, 5]


def test_it_names_no_user_or_job(operator):
    operator.lose_a_job()
    operator.settle()
    (record,) = operator.incidents() and operator.fleet.store.incidents.live()
    mount = {"layer": "storage", "part": "n1/mount/home/private-user", "device": "/home/private-user", "pci": None}
    record.incident = replace(record.incident, id=0, finding=replace(record.incident.finding, **mount))
    operator.fleet.store.incidents.save(record)
    assert len(operator.read("incident_id")) == 2 and "private" not in operator.scrape()
    words = {value for sample in operator.samples() for value in sample.labels.values()}
    assert not [word for word in words if re.search(r"987654|54321|\s", word)]


def test_a_storm_is_counted_in_full_and_listed_in_part(operator):
    operator.narrow()
    store = operator.fleet.store
    (record,) = store.incidents.live()
    first, odd = record.incident, 'leaf "7"\\\n# x'
    with store.transaction():
        for node in (None, *(f"n{number}" for number in range(10, 610))):
            finding = replace(first.finding, node=node, device="gpu3" if node else odd)
            record.incident = replace(first, id=0, finding=finding)
            store.incidents.save(record)
    assert operator.read("incidents") == {"node pcie open": 602}
    listed = [sample for sample in operator.samples() if sample.name == "harbor_incident_id"]
    assert len(listed) == render.MOST_LISTED and (listed[0].labels["device"], listed[0].value) == (odd, 2)


def test_failing_destinations(tmp_path):
    settings = yamlfile.convert({"teams": {"hardware": {"mail": ["ops@example.org"]}}}, Settings, "harbor.yaml")
    operator = Scraped(SimulatedFleet(tmp_path, ["n1"], settings))
    outbox = operator.fleet.store.outbox
    for team in ("hardware", "no-longer-configured"):
        outbox.add(team, "mail", operator.fleet.now, b"{}", 1, "refused ops@example.org")
    assert operator.read("alert_destinations_failing") == {"mail": 1} and "example" not in operator.scrape()
    outbox.conclude(outbox.latest("hardware", "mail"), None, operator.fleet.now, "all but one address took it")
    assert not operator.read("alert_destinations_failing")


def test_close_scrapes_share_an_answer_and_a_broken_store_gives_none(operator):
    first, client = operator.scrape(), operator.app.test_client()
    drop_table(operator.fleet.store, "incidents")
    assert client.get("/metrics").text == first
    operator.fleet.now += CACHE_FOR
    reply = client.get("/metrics")
    assert (reply.status_code, reply.text) == (503, "the store cannot be read; see the server's log\n")


def test_the_manual_names_every_metric_and_rule(operator):
    manual = page("metrics")
    names = set(re.findall(r"^# TYPE (harbor_\w+)", operator.scrape(), re.M))
    assert set(re.findall(r"`(harbor_\w+)`", manual)) == names
    assert [rule["alert"] for rule in RULES if rule["annotations"]["objective"] not in manual] == []


def test_the_wheel_holds_the_rules_and_the_dashboard(wheel):
    with zipfile.ZipFile(wheel) as archive:
        for path in MONITORING.iterdir():
            assert archive.read(f"harbor_slurm/data/monitoring/{path.name}") == path.read_bytes()


@pytest.mark.real_peer
def test_the_rules_pass_promtool_and_each_is_seen_firing_and_silent():
    assert f"{len(RULES)} rules found" in promtool("check", "rules", "rules.yaml")
    assert "SUCCESS" in promtool("test", "rules", "rules-test.yaml")
    groups = yaml.safe_load((MONITORING / "rules-test.yaml").read_text())["tests"]
    tested = {(test["alertname"], bool(test["exp_alerts"])) for group in groups for test in group["alert_rule_test"]}
    assert tested == {(rule["alert"], fires) for rule in RULES for fires in (True, False)}
    assert all({"summary", "objective", "remedy"} == set(rule["annotations"]) for rule in RULES)


@pytest.fixture
def watched(full_fleet, tmp_path):
    """The real route on loopback, and a function that asks the Prometheus that scrapes it."""
    operator = Scraped(full_fleet, cache_for=0)  # the simulated clock stands still
    server = make_server("127.0.0.1", 0, operator.app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    instance, opener = f"127.0.0.1:{server.port}", urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with LocalPrometheus(tmp_path / "prometheus", [instance]) as prometheus:

            def query(text, node=".*"):
                text = text.replace("$instance", instance).replace("$node", node).replace("$__range", "1h")
                with opener.open(f"{prometheus.url}/api/v1/query?{urllib.parse.urlencode({'query': text})}") as reply:
                    return [(row["metric"], float(row["value"][1])) for row in json.load(reply)["data"]["result"]]

            yield operator, query
    finally:
        server.shutdown()
        server.server_close()


@pytest.mark.real_peer
def test_the_dashboard_tells_the_gpu_from_the_node_and_the_fabric(watched):
    operator, query = watched
    fleet = operator.fleet
    until(lambda: query("harbor_build_info"), 60)  # the counters' zeros come first
    operator.lose_a_job(node="n1")
    operator.narrow("n2")
    for machine in fleet.machines.values():
        machine.adapters[2].state = "down"
    operator.settle()
    ids = {incident["finding"]["node"]: incident["id"] for incident in operator.incidents()}
    assert promtool("check", "metrics", input=operator.scrape()) == ""
    fleet.store.facts.polled_until.set(fleet.now)  # last, so a scrape that has this has it all
    until(lambda: query("harbor_accounting_polled_timestamp_seconds > 0"), 60)

    panels = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
    shown = {title: query(target["expr"]) for title, panel in panels.items() for target in panel["targets"]}
    assert [title for title in panels if not shown.get(title)] == []
    tiles = ("GPU faults", "Node faults", "Fabric faults", "Storage faults", "To drain", "To resume", "Silent nodes")
    assert [value for title in tiles for _, value in shown[title]] == [1, 1, 1, 0, 2, 0, 0]
    rows = {(row["area"], row["node"], row["device"]): value for row, value in shown["Incidents on nodes"]}
    assert rows == {("gpu", "n1", "gpu0"): ids["n1"], ("node", "n2", "gpu3"): ids["n2"]}
    assert [(row["area"], value) for row, value in shown["Incidents on shared parts"]] == [("fabric", ids[None])]
    states = {row["node"]: row["state"] for row, _ in shown["Nodes to look at"]}
    assert states == {"n1": "faulty", "n2": "faulty", "n3": "affected", "n4": "affected"}
    for title in ("GPU-hours lost, at most", "Jobs failed or slowed"):
        assert [row["area"] for row, value in shown[title] if value] == ["gpu"]
    assert [row["node"] for row, _ in query(panels["Incidents on nodes"]["targets"][0]["expr"], "n2")] == ["n2"]

    for title, panel in panels.items():  # what a legend or a column names, the query gives
        named = set(re.findall(r"\{\{(\w+)", panel["targets"][0].get("legendFormat", "")))
        named |= {name for step in panel.get("transformations", ()) for name in step["options"]["indexByName"]}
        assert named - {"Value"} == set(shown[title][0][0]), title
    for variable in (item for item in DASHBOARD["templating"]["list"] if item["type"] == "query"):
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert {row[label] for row, _ in query(selector)}

    # promtool's series are typed in, so only this shows that the rules read what the server writes.
    selectors = {selector for rule in RULES for selector in re.findall(r"harbor_\w+(?:\{.*?\})?", rule["expr"])}
    assert [selector for selector in selectors if not query(selector)] == []
    assert query(next(rule["expr"] for rule in RULES if rule["alert"] == "HarborCapacityLow"))[0][1] == 1
