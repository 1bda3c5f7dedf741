"""Jobs diagnosed from a real Prometheus, backfilled with simulated exporters and with real ones' recorded output."""

import gzip
import socket
import time

import pytest

from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.simulator.parts import Adapter
from harbor_slurm.telemetry import exporters, mapping
from harbor_slurm.util import web
from tests.conftest import CHECKOUT
from tests.support.accounting_server import HarborServer, findings, reasons
from tests.support.exporters import Exporters, steps
from tests.support.prometheus import LocalPrometheus
from tests.support.site import outline

START, LENGTH, LONG = int(time.time()) - 5 * 86_400, 900, 30_000
END = START + LENGTH
SAMPLES = CHECKOUT.parent / "shared/samples"
BLANK = 9223372036854775794

# By node: what its gpu1 shows.
GPUS = {
    "healthy": {},
    "xid": {"XID_ERRORS": steps(None, (880, 79))},
    "xid-after-another": {"XID_ERRORS": steps(13, (880, 79))},
    "xid-seen-late": {"XID_ERRORS": steps(0, (LENGTH + 20, 79))},
    "xid-at-the-start": {"XID_ERRORS": steps(0, (5, 79))},
    "ecc": {"ECC_DBE_VOL_TOTAL": steps(2, (800, 3))},
    "ecc-seen-late": {"ECC_DBE_VOL_TOTAL": steps(0, (LENGTH + 20, 1))},
    "narrow": {"PCIE_LINK_WIDTH": 4},
    "slow-link": {"PCIE_LINK_GEN": steps(5, (300, 1))},
    "hot": {"CLOCK_THROTTLE_REASONS": steps(0, (300, 0x48)), "GPU_TEMP": steps(62, (300, 92))},
}
INNOCENT = {
    "old-xid": {"XID_ERRORS": 79},
    "old-xid-flickers": {"XID_ERRORS": steps(79, (200, None), (300, 0), (400, 79))},
    "xid-just-before": {"XID_ERRORS": steps(0, (-60, 79))},
    "xid-well-after": {"XID_ERRORS": steps(0, (LENGTH + 95, 79))},
    "blank": {"ECC_DBE_VOL_TOTAL": steps(0, (300, BLANK)), "MEMORY_TEMP": BLANK, "XID_ERRORS": steps(0, (99, BLANK))},
    "blank-32": {"PCIE_REPLAY_COUNTER": steps(0, (300, 0x7FFFFFF2)), "CLOCK_THROTTLE_REASONS": float(BLANK)},
    "not-a-number": {"GPU_TEMP": "NaN", "ECC_DBE_VOL_TOTAL": steps(0, (300, "+Inf"))},
    "old-errors": {"ECC_DBE_VOL_TOTAL": 7},
    "reset": {"ECC_DBE_VOL_TOTAL": steps(7, (300, 0))},
    "dropout": {"ECC_DBE_VOL_TOTAL": steps(7, (300, 0), (400, 7))},
    "idle": {"GPU_UTIL": steps(97, (99, 0)), "PCIE_LINK_GEN": steps(5, (99, 1)), "PCIE_LINK_WIDTH": steps(16, (99, 8))},
    "load-lags": {"GPU_UTIL": steps(97, (360, 0)), "PCIE_LINK_GEN": steps(5, (330, 1))},
    "narrow-slot": {"PCIE_LINK_WIDTH": 8, "PCIE_MAX_LINK_WIDTH": 8},
    "power-capped": {"CLOCK_THROTTLE_REASONS": 0x4},
}  # fmt: skip


def _simulate():
    made = Exporters(START, LENGTH)
    for node, changed in (GPUS | INNOCENT).items():
        made.gpus(node, **changed)
    made.gpus("mapped", labels=lambda t: {"hpc_job": "1"} if 0 < t < LENGTH else {}, **GPUS["ecc"])
    made.gpus("sliced", labels=lambda t: {"GPU_I_ID": "3"}, **GPUS["xid"])
    made.gpus("stale", times=range(-290, 400, 30))
    made.gpus("gone-before", times=range(-290, -100, 30), CLOCK_THROTTLE_REASONS=0x48)
    made.gpus("long", 2, times=range(-290, LONG + 200, 60), XID_ERRORS=steps(0, (9_000, 48)))
    for node, changed in {
        "a": {},
        "b": {},
        "erring": {"symbol_error_total": lambda t: 40 + 5 * max(t - 300, 0)},
        "half-rate": {"rate_bytes_per_second": 2.5e10},
        "spare-port": {"state_id": 1, "rate_bytes_per_second": 1.25e9, "port_data_transmitted_bytes_total": 0},
        "rebooted": {"boot": steps(1e9, (700, START + 680)), "state_id": steps(4, (700, 2))},
        "snmp": {},
        "pausing": {},
    }.items():
        made.gpus(node)
        made.host(node, **changed)
    for port, alias in (("swp1", "to snmp mlx5_1"), ("swp2", "snmp-2 mlx5_0")):
        labels = {"instance": "leaf9.example.org", "ifName": port, "ifAlias": alias}
        made.add("dot3StatsFCSErrors", labels, lambda t: 9 * max(t, 0))
    for port, node in enumerate(("a", "b", "pausing")):
        for priority in "03":
            labels = {
                "net_host_name": "leaf9",
                "interface": f"swp{port}",
                "peer_node": f"{node} mlx5_0",
                "sp": priority,
            }
            fraction = 0.6 if (node, priority) == ("pausing", "3") else 0.001
            made.add(
                "nvswitch_interface_sp_rx_pause_duration",
                labels,
                lambda t, fraction=fraction: fraction * 1e6 * (t + 999),
            )
    made.gpus("fan", **GPUS["hot"])
    for node, speed in (("fan", 0), ("hot", 21_000)):
        labels = {"instance": f"{node}:9290", "id": "12", "name": "Fan1A"}
        made.add("ipmi_fan_speed_rpm", labels, steps(9000, (240, speed)))
        made.add("ipmi_fan_speed_state", labels, steps(0, (240, 2)))
    made.add("array_offline", {"client": "healthy", "volume": "tank"}, steps(0, (500, 1)))
    made.add("ipmi_temperature_celsius", {"instance": "healthy-bmc", "id": "1", "name": "Inlet Temp"}, 24)
    if SAMPLES.is_dir():
        host = gzip.decompress((SAMPLES / "prometheus/node-exporter-scrape.txt.gz").read_bytes()).decode()
        wanted = ("node_infiniband", "node_edac", "node_pressure", "node_disk_read", "node_mountstats_nfs_operations")
        made.scrape("\n".join(line for line in host.splitlines() if line.startswith(wanted)), "recorded")
        for name in ("prometheus/ipmi-exporter-doc-lines.txt", "gpu/dcgm-exporter/t4-load.prom"):
            made.scrape((SAMPLES / name).read_text(), "recorded")
    return made.all()


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    local = LocalPrometheus(tmp_path_factory.mktemp("prometheus"))
    try:
        local.backfill(_simulate())
        yield local
    finally:
        local.stop()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("HARBOR_CONFIG", str(tmp_path / "harbor.yaml"))
    (tmp_path / mapping.FOLDER).mkdir()
    return tmp_path / mapping.FOLDER


@pytest.fixture
def harbor_server(tmp_path, prometheus, site):
    return HarborServer(tmp_path, prometheus=PrometheusSettings(prometheus.url, timeout=120))


def diagnose(harbor_server, nodes, state="FAILED", number=1, **fields):
    harbor_server.ran(number, nodes.split(), START, END, state, **fields)
    return harbor_server.diagnosis(number)


def columns(harbor_server, attempt):
    return {(series.part, series.name): series for series in harbor_server.diagnoser.case_of(attempt, None).series}


@pytest.mark.real_peer
class TestWithNoHooks:
    @pytest.mark.parametrize(
        ("nodes", "state", "expected"),
        [
            ("healthy xid", "FAILED", "asserted faulty gpu-off-the-bus xid gpu1"),
            ("xid-after-another", "FAILED", "asserted faulty gpu-off-the-bus xid-after-another gpu1"),
            ("xid-seen-late", "FAILED", "asserted faulty gpu-off-the-bus xid-seen-late gpu1"),
            ("xid-seen-late", "COMPLETED", "clean unobserved"),
            ("xid-at-the-start", "FAILED", "unconfirmed suspect gpu-off-the-bus xid-at-the-start gpu1"),
            ("xid-at-the-start", "COMPLETED", "clean unobserved"),
            ("ecc", "FAILED", "asserted faulty ecc-uncorrectable ecc gpu1"),
            ("ecc-seen-late", "FAILED", "asserted faulty ecc-uncorrectable ecc-seen-late gpu1"),
            ("narrow", "COMPLETED", "asserted faulty pcie-width-below-rated narrow gpu1"),
            ("slow-link", "COMPLETED", "asserted faulty pcie-speed-below-rated slow-link gpu1"),
            ("hot", "COMPLETED", "asserted faulty gpu-overheated hot gpu1"),  # its fan is critical for running fast
            ("fan", "COMPLETED", "asserted faulty fan-failed fan Fan1A"),
            ("a b erring", "COMPLETED", "asserted faulty link-errors erring mlx5_1"),
            ("a b half-rate", "COMPLETED", "asserted faulty port-below-rate half-rate mlx5_1"),
            ("spare-port", "COMPLETED", "clean unobserved"),
        ],
    )
    def test_the_same_signatures_apply(self, harbor_server, nodes, state, expected):
        assert outline(diagnose(harbor_server, nodes, state)) == f"{state} {expected}"

    @pytest.mark.parametrize("state", ["FAILED", "COMPLETED"])
    def test_no_trap_blames_a_healthy_gpu(self, harbor_server, state):
        attempt = harbor_server.ran(1, ["healthy", *INNOCENT, "gone-before"], START, END, state)
        diagnosis = harbor_server.diagnosis(1)
        assert (findings(diagnosis), diagnosis["hardware"]) == ([], "unobserved")
        assert {(f"{node}/pci/0000:4b:00", "gpu.power") for node in INNOCENT} <= columns(harbor_server, attempt).keys()
        gaps = {(gap["node"], gap["reason"]) for gap in diagnosis["gaps"]}
        assert ("reset", "the counter was reset") in gaps
        assert ("gone-before", "Prometheus has no samples of this node from that time") in gaps
        assert any(node == "old-xid" and "Xid 79 that is not known to be of this run" in why for node, why in gaps)

    @pytest.mark.parametrize(("node", "gpus"), [("xid", 2), ("sliced", 4)])
    def test_a_gpu_that_the_job_only_may_have_had_is_a_suspect(self, harbor_server, node, gpus):
        diagnosis = diagnose(harbor_server, node, gpus=gpus)
        assert outline(diagnosis) == f"FAILED unconfirmed suspect gpu-off-the-bus {node} gpu1"
        assert not diagnosis["suspects"][0]["drain"] and "which of the node's GPUs" in reasons(diagnosis)

    def test_the_exporters_job_label_tells_the_gpus(self, harbor_server):
        assert (
            outline(diagnose(harbor_server, "mapped", gpus=1)) == "FAILED asserted faulty ecc-uncorrectable mapped gpu1"
        )
        assert diagnose(harbor_server, "mapped", gpus=1, number=2)["verdict"] == "unconfirmed"

    @pytest.mark.parametrize("node", ["xid-seen-late", "ecc-seen-late"])
    def test_a_fault_seen_only_once_the_next_job_had_begun_is_a_suspect(self, harbor_server, node):
        harbor_server.ran(2, [node], END + 2, END + 150)
        assert outline(diagnose(harbor_server, node)).startswith("FAILED unconfirmed suspect")

    def test_series_that_end_are_a_gap_and_are_not_carried_on(self, harbor_server):
        attempt = harbor_server.ran(1, ["stale"], START, END)
        assert max(column.points[-1][0] for column in columns(harbor_server, attempt).values()) == START + 370
        assert "no samples for part of the run" in reasons(harbor_server.diagnosis(1))

    def test_a_running_job_is_fetched_again_only_after_some_minutes(self, harbor_server):
        harbor_server.fleet.now = START + 250
        harbor_server.ran(1, ["slow-link"], START, None, "RUNNING")
        assert findings(harbor_server.diagnosis(1)) == []
        harbor_server.fleet.now += 290
        assert findings(harbor_server.diagnosis(1)) == []
        harbor_server.fleet.now += 20
        assert findings(harbor_server.diagnosis(1)) == ["pcie-speed-below-rated slow-link gpu1"]

    def test_a_job_is_diagnosed_again_once_the_scrape_after_its_end_is_in(self, harbor_server):
        harbor_server.fleet.now = END + 5
        assert diagnose(harbor_server, "xid-seen-late")["cause"] is None
        harbor_server.fleet.now = END + 130
        harbor_server.fleet.context.job_monitor.diagnose_ended(60)
        assert harbor_server.stored(1)["cause"]["signature"] == "gpu-off-the-bus"

    def test_a_restart_is_not_the_fault_of_the_ports_that_it_takes_down(self, harbor_server):
        assert findings(diagnose(harbor_server, "a rebooted", "NODE_FAIL", down="rebooted")) == ["node-died rebooted"]

    def test_a_node_that_was_scraped_all_along_did_not_die(self, harbor_server):
        assert "node-died a" not in findings(diagnose(harbor_server, "a b", "NODE_FAIL", down="a"))

    def test_a_switch_port_that_only_its_description_ties_to_the_node_is_never_the_cause(self, harbor_server):
        diagnosis = diagnose(harbor_server, "a snmp", "COMPLETED")
        assert (diagnosis["cause"], findings(diagnosis)) == (None, ["switch-port-errors snmp leaf9 port swp1"])

    def test_the_pauses_that_a_switch_receives_are_its_adapters(self, harbor_server):
        assert findings(diagnose(harbor_server, "a b pausing", "COMPLETED")) == ["port-pausing pausing mlx5_0"]

    def test_a_long_run_is_thinned_in_the_middle_and_loses_no_fault(self, harbor_server, monkeypatch):
        monkeypatch.setattr(exporters, "NODE_STEPS", 20)
        attempt = harbor_server.ran(1, ["long"], START, START + LONG, gpus=2)
        diagnosis = harbor_server.diagnosis(1)
        assert findings(diagnosis) == ["ecc-uncorrectable long gpu1"]
        assert "read only every 9 min" in reasons(diagnosis) and "no samples" not in reasons(diagnosis)
        assert len(columns(harbor_server, attempt)["long/pci/0000:4a:00", "gpu.power"].points) < 0.75 * LONG / 60

    def test_real_exporters_output_reads_in_harbors_units(self, harbor_server, samples):
        attempt = harbor_server.ran(1, ["recorded"], START, END, "COMPLETED", gpus=1)
        read = {key: series.points[-1][1] for key, series in columns(harbor_server, attempt).items()}
        expected = {
            ("/pci/0000:37:00", "gpu.temperature"): 74,
            ("/pci/0000:37:00", "gpu.power"): 68.244,
            ("/pci/0000:37:00", "gpu.memory_temperature"): None,
            ("/nic/mlx4_0", "ib.rate"): 40,
            ("/nic/mlx4_0", "net.sent_bytes"): 14_933_760,
            ("/nic/mlx4_0:2", "ib.up"): 1,
            ("/drive/nvme0", "storage.read_ms"): 21_650,
            ("/mount/192.168.1.1:/srv/test", "storage.read_ms"): 79_386,
            ("", "host.memory_uncorrected"): 5,
            ("", "host.io_stalled_ms"): 159_886.802,
            ("/sensor/Inlet Temp", "sensor.temperature"): 24,
            ("/sensor/Fan1A", "sensor.fan_speed"): 4560,
            ("/sensor/Fan 1 DutyCycle", "sensor.fan_duty"): 21.95,
        }
        assert {key: read.get((f"recorded{key[0]}", key[1])) for key in expected} == expected
        assert findings(harbor_server.diagnosis(1)) == []

    def test_a_sites_mappings_are_followed_and_a_mistake_keeps_the_last_good_ones(self, harbor_server, site):
        assert findings(diagnose(harbor_server, "healthy")) == []
        (site / "bmc.yaml").write_text('id: ipmi-exporter\nnode_format: "{node}-bmc"\n')
        (site / "array.yaml").write_text(
            "id: array\nnode_labels: [client]\nparts:\n- on: mount\n  labels: {name: volume}\n"
            "  readings: [{metric: array_offline, reading: storage.hung}]\n"
        )
        assert findings(harbor_server.diagnosis(1)) == ["mount-hung healthy tank"]
        (site / "array.yaml").write_text("id: [")
        assert findings(harbor_server.diagnosis(1)) == ["mount-hung healthy tank"]
        assert ("healthy/sensor/Inlet Temp", "sensor.temperature") in columns(
            harbor_server, harbor_server.fleet.scheduler.attempts[0]
        )


@pytest.mark.real_peer
def test_beside_the_collectors_it_adds_only_what_they_lack(tmp_path, site, monkeypatch):
    def without_switch_counters(adapter, only_port, answers=Adapter.answers):
        """The collector finds the cables, and may read no switch."""
        return {line: "" if "perfquery" in line else text for line, text in answers(adapter, only_port).items()}

    monkeypatch.setattr(Adapter, "answers", without_switch_counters)
    with LocalPrometheus(tmp_path / "prometheus") as prometheus:
        settings = PrometheusSettings(prometheus.url, timeout=120)
        harbor_server = HarborServer(tmp_path, ["n1", "n2"], 12 * 3600, fitted_out=True, prometheus=settings)
        fleet, machine = harbor_server.fleet, harbor_server.fleet.machines["n1"]
        made = Exporters(int(fleet.now), 300)
        made.host("n1", symbol_error_total=lambda t: 999 * (t + 999))  # the recorder saw none of these
        for port, errors in ((machine.adapters[0].switch_port, 5), (39, 500)):
            labels = {"node_guid": f"{0x200000 + machine.adapters[0].switch:012x}", "port_num": str(port)}
            made.add("SymbolErrorCounterExtended", labels, lambda t, errors=errors: errors * (t + 999))
        prometheus.backfill(made.all())
        attempt = fleet.start(1, ["n1", "n2"])
        fleet.work(300, ["n1", "n2"])
        fleet.end(attempt)
        fleet.now += 200
        assert {series.source for series in harbor_server.diagnoser.case_of(attempt, None).series} & {
            "node-exporter",
            "ufm",
        } == {"ufm"}
        cable = f"n1 leaf0 port {machine.adapters[0].switch_port}"
        assert outline(harbor_server.diagnosis(1)) == f"COMPLETED asserted faulty switch-port-errors {cable}"


@pytest.mark.real_peer
def test_with_hooks_alone_it_fills_in_the_middle_and_overrules_nothing(tmp_path, site):
    with LocalPrometheus(tmp_path / "prometheus") as prometheus:
        harbor_server = HarborServer(
            tmp_path, ["n1"], 12 * 3600, prometheus=PrometheusSettings(prometheus.url, timeout=120)
        )
        fleet, made = harbor_server.fleet, Exporters(int(harbor_server.fleet.now), 600)
        fleet.boot("n1", resident=False)
        attempt = fleet.start(1, ["n1"])
        fleet.now += 600
        fleet.end(attempt)
        fleet.now += 200
        labels = {"instance": "n1:9400", "gpu": "2", "UUID": fleet.machines["n1"].gpus[2].uuid}
        made.add("DCGM_FI_DEV_CLOCKS_EVENT_REASONS", labels, steps(0, (200, 0x40), (400, 0)))
        made.add("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", labels, steps(0, (200, 1)))
        made.add("DCGM_FI_DEV_XID_ERRORS", labels, steps(0, (200, 79)))
        prometheus.backfill(made.all())
        assert findings(harbor_server.diagnosis(1)) == ["gpu-overheated n1 gpu2"]


@pytest.mark.real_peer
def test_a_diagnosis_that_missed_prometheus_is_made_again_and_then_outlasts_it(tmp_path, site):
    made = Exporters(START, LENGTH)
    made.gpus("xid", **GPUS["xid"])
    with LocalPrometheus(tmp_path / "prometheus") as prometheus:
        settings = PrometheusSettings(prometheus.url, timeout=120)
        harbor_server = HarborServer(tmp_path, ago=time.time() - END - 600, prometheus=settings)
        assert "Prometheus has no samples of this node" in reasons(diagnose(harbor_server, "xid"))
        assert harbor_server.store.attempts.awaiting_diagnosis(time.time(), 9) == []
        prometheus.backfill(made.all())
        harbor_server.fleet.context.job_monitor.retry_missed_sources()
        assert harbor_server.stored(1)["cause"] is None
        harbor_server.fleet.now += 700
        harbor_server.fleet.context.job_monitor.retry_missed_sources()
        assert harbor_server.stored(1)["cause"]["signature"] == "gpu-off-the-bus"
    harbor_server.store.attempts.reopen_job("1")
    assert harbor_server.diagnosis(1)["cause"]["signature"] == "gpu-off-the-bus"
    assert [record.incident.state for record in harbor_server.store.incidents.live()] == ["open"]


def test_a_partial_answer_is_a_gap(tmp_path, site, monkeypatch):
    """As a store that spans several says when one of them is away."""
    body = b'{"status": "success", "data": {"result": []}, "warnings": ["store eu-2 is unreachable"]}'
    monkeypatch.setattr(web, "post", lambda *_: web.Reply(200, body))
    harbor_server = HarborServer(tmp_path, prometheus=PrometheusSettings("http://127.0.0.1:1"))
    assert "answered only in part: store eu-2 is unreachable" in reasons(diagnose(harbor_server, "n1"))


def test_a_server_that_hangs_is_a_gap_and_is_waited_for_once(tmp_path, site):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        settings = PrometheusSettings(f"http://127.0.0.1:{deaf.getsockname()[1]}", timeout=1)
        harbor_server = HarborServer(tmp_path, prometheus=settings)
        for number in range(1, 6):
            assert "did not answer within 1 s" in reasons(diagnose(harbor_server, "n1", number=number))
        deaf.setblocking(False)
        deaf.accept()[0].close()
        with pytest.raises(BlockingIOError):
            deaf.accept()
