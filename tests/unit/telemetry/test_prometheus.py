"""The Prometheus client's settings, its time limit and its labels, with no server."""

import pytest

from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.telemetry.prometheus import Prometheus
from harbor_slurm.telemetry.selectors import NodeMap
from harbor_slurm.util import web, yamlfile
from harbor_slurm.util.errors import BadInput, NoAnswer


@pytest.mark.parametrize(
    ("settings", "value", "node"),
    [
        ({}, "n1:8000", "n1"),
        ({}, "n1.example.org:8000", "n1"),
        ({}, "n10:8000", None),
        ({"node_format": "{node}-ib"}, "n1-ib:8000", "n1"),
        ({"node_names": {"192.0.2.1": "n1"}}, "192.0.2.1:8000", "n1"),
        ({"node_names": {"n1.other.org": "far1"}}, "n1.other.org:8000", None),
    ],
)
def test_a_label_is_mapped_to_a_node(settings, value, node):
    assert NodeMap(PrometheusSettings("http://store", **settings), ["n1"]).node_of({"instance": value}) == node


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{url: 'store:9090'}", "should look like"),
        ("{url: 'http://store:port'}", "should look like"),
        ("{url: 'http://ana:sesame@store'}", "no password"),
        ("{url: 'http://store', user: ana}", "go together"),
        ("{url: 'http://store', token_file: token}", "absolute path"),
        ("{url: 'http://store', job_label: 'a b'}", "not a label"),
        ("{url: 'http://store', node_format: ib}", "should hold"),
    ],
)
def test_bad_settings_are_explained(tmp_path, text, problem):
    (tmp_path / "settings.yaml").write_text(text)
    with pytest.raises(BadInput, match=problem):
        yamlfile.load(tmp_path / "settings.yaml", PrometheusSettings)


@pytest.mark.parametrize(("match", "words"), [({"a b": "x"}, "not a label's name"), ({"cluster": "("}, "no RE2")])
def test_a_bad_match_is_named(match, words):
    with pytest.raises(BadInput, match=words):
        yamlfile.convert({"url": "http://localhost:9090", "match": match}, PrometheusSettings, "harbor.yaml")


def test_one_report_waits_for_a_slow_server_no_longer_than_the_timeout_in_all(monkeypatch):
    clock = [0.0]

    def four_seconds(*_):
        clock[0] += 4
        return web.Reply(200, b'{"status": "success", "data": {"result": []}}')

    monkeypatch.setattr(web, "post", four_seconds)
    server = Prometheus(PrometheusSettings("http://127.0.0.1:1", timeout=10), lambda: clock[0])
    report = server.for_one_report()
    for _ in range(3):
        report.samples("up", 0, 1, report.deadline())
    with pytest.raises(NoAnswer, match="within 10 s"):
        report.samples("up", 0, 1, report.deadline())
    assert (report.failures, server.for_one_report().samples("up", 0, 1, server.deadline())) == (1, [])
