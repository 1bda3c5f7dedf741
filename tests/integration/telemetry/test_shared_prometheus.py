"""Two clusters with the same node names in one real Prometheus. Only the other cluster's GPUs fail."""

import time

import pytest

from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.telemetry import origins
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.telemetry.selectors import NodeMap, selector
from harbor_slurm.util import web
from tests.support.accounting_server import HarborServer, findings, reasons
from tests.support.exporters import Exporters, steps
from tests.support.prometheus import LocalPrometheus

START, LENGTH = int(time.time()) - 86_400, 900
XID = {"XID_ERRORS": steps(0, (880, 79))}
SPELLINGS = {  # by node: how a cluster's series are labelled, and the `match` that picks one
    "domain": (lambda name: {"instance": f"domain.{name}.example.org:9400"}, "instance", r".*\.{}\.example\.org:\d+"),
    "label": (lambda name: {"instance": "label:9400", "cluster": name}, "cluster", "{}"),
    "address": (lambda name: {"instance": f"10.{len(name)}.0.7:9400", "Hostname": "address", "job": name}, "job", "{}"),
}


def _simulate():
    def series(node, labels, **changed):
        made = Exporters(START, LENGTH)
        made.gpus(node, 2, **changed)
        return [(own | {"Hostname": "unused"} | labels, points) for own, points in made.all()]

    every, made = [], Exporters(START, LENGTH)
    for node, (labels, _, _) in SPELLINGS.items():
        every += series(f"{node}-alpha", labels("alpha")) + series(f"{node}-beta", labels("beta"), **XID)
    for replica in "ab":
        every += series("alone", {"instance": "alone.ib.alpha.example.org:9400", "replica": replica}, **XID)
    every += series("split", {"instance": "split.beta.example.org:9400"}, **XID)
    for node in ("alone", "split"):
        made.host(f"{node}.alpha.example.org")
    made.add("ipmi_fan_speed_rpm", {"instance": "alone.bmc.example.org", "id": "1", "name": "Fan1"}, 9000)
    for host in ("alone.alpha", "split.beta"):
        made.add("served", {"instance": f"{host}.example.org:8000"}, 1)
    return every + made.all()


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    with LocalPrometheus(tmp_path_factory.mktemp("prometheus")) as local:
        local.backfill(_simulate())
        yield local


def diagnose(folder, url, nodes, **settings):
    server = HarborServer(folder, prometheus=PrometheusSettings(url, timeout=120, **settings))
    server.ran(1, nodes, START, START + LENGTH, gpus=2)
    return server.diagnosis(1)


@pytest.mark.real_peer
def test_a_node_that_two_hosts_fit_is_a_gap_and_the_others_are_read(tmp_path, prometheus):
    diagnosis = diagnose(tmp_path, prometheus.url, [*SPELLINGS, "split", "alone"])
    assert findings(diagnosis) == ["gpu-off-the-bus alone gpu1"]
    for node in (*SPELLINGS, "split"):
        assert f"two hosts in Prometheus fit {node} " in reasons(diagnosis)
    assert "(alpha.example.org and beta.example.org)" in reasons(diagnosis) and "fit alone" not in reasons(diagnosis)


@pytest.mark.real_peer
@pytest.mark.parametrize("node", SPELLINGS)
def test_match_picks_one_cluster(tmp_path, prometheus, node):
    _, label, pattern = SPELLINGS[node]
    for cluster, expected in (("alpha", []), ("beta", [f"gpu-off-the-bus {node} gpu1"])):
        diagnosis = diagnose(tmp_path / cluster, prometheus.url, [node], match={label: pattern.format(cluster)})
        assert findings(diagnosis) == expected and "Prometheus" not in reasons(diagnosis)


@pytest.mark.real_peer
def test_a_server_on_the_other_clusters_host_is_left_out(prometheus):
    client = Prometheus(PrometheusSettings(prometheus.url, timeout=120))
    nodes = NodeMap(client.settings, ["alone", "split"])
    served = client.samples(selector(["served"], nodes.matcher), START, START + LENGTH, client.deadline())
    kept, (gap,) = origins.of_one_host(client, nodes, served, client.deadline())
    assert [nodes.node_of(series.labels) for series in kept] == ["alone"] and "fit split" in gap


def test_an_answer_that_victoriametrics_calls_partial_is_a_gap(tmp_path, monkeypatch):
    body = b'{"status": "success", "isPartial": true, "data": {"result": []}}'
    monkeypatch.setattr(web, "post", lambda *_: web.Reply(200, body))
    assert "answered only in part" in reasons(diagnose(tmp_path, "http://127.0.0.1:1", ["n1"]))
