"""`harbor doctor` on one machine, and the server's half on a simulated fleet."""

import json
import os
import time

import msgspec
import pytest

from harbor_slurm.config import Settings
from harbor_slurm.config.alerts import Mail
from harbor_slurm.config.prometheus import PrometheusSettings
from harbor_slurm.config.redfish import RedfishSettings
from harbor_slurm.features.doctor.api import DoctorQuery
from harbor_slurm.model import bundle
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.exporters import Exporters
from tests.support.mail import MailServer
from tests.support.prometheus import LocalPrometheus
from tests.support.redfish import Mockup, simulated
from tests.support.vllm import simulate


def ask(fleet, in_service=None, uid=0):
    return fleet.ask(DoctorQuery(in_service), uid)


def lines(report, link):
    return [f"{check.status}: {check.summary}" for check in report.checks if check.link == link]


def sources(report, area):
    return {source.name for other in report.coverage.areas if other.area == area for source in other.sources}


def blind(report):
    return {finding.signature: finding.lacks for area in report.coverage.areas[:-1] for finding in area.blind}


def test_coverage_follows_what_the_nodes_report(tmp_path):
    reports = []
    for fitted_out in (False, True):
        fleet = SimulatedFleet(tmp_path / str(fitted_out), ["n1"], fitted_out=fitted_out)
        fleet.store.facts.polled_until.set(fleet.now)
        fleet.end(fleet.start(1, ["n1"]))
        reports.append(ask(fleet))
    bare, full = reports
    assert "nvml" in sources(bare, "gpu") and "rdma" not in sources(bare, "fabric")
    assert {"rdma", "switch"} <= sources(full, "fabric") and "ipmi" in sources(full, "platform")
    assert blind(full).keys() < blind(bare).keys()
    assert blind(full)["pause-storm"] == ["net.pause_storms"]
    # The simulated machine has no Ethernet, GPFS or cgroups, and sends no heartbeat. All else must have a source.
    absent = ("net.", "cpu.", "storage.degraded", "host.clock_offset", "gpu.leftover", "ecc.sram", "pcie.iommu")
    assert [lack for lacks in blind(full).values() for lack in lacks if not lack.startswith(absent)] == []


def test_silent_nodes_wrong_clocks_dead_hooks_and_stale_accounting(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2"], Settings(server="http://head", state_dir=str(tmp_path)))
    intake = fleet.store.intake
    intake.add_heartbeat(bundle.encode(bundle.Bundle("n3", "b", fleet.now, 0, fleet.now)), fleet.now)
    fleet.store.facts.polled_until.set(fleet.now)
    job = fleet.start(1, ["n1"])
    fleet.end(job)
    fleet.store.attempts.put([msgspec.structs.replace(job, raw_id=2, id="2", nodes=["n2"]), job])
    fleet.run(1200)
    for beat in (1, 2):
        intake.add_heartbeat(bundle.encode(bundle.Bundle("n1", "b", fleet.now + 90, beat, fleet.now)), fleet.now)
    report = ask(fleet, ["n1", "n2", "n3", "n4"])
    assert lines(report, "nodes") == ["fault: The recorder of n3 has fallen silent.", "warning: Never heard from n4."]
    assert lines(report, "clocks") == ["warning: The clock of n1 is up to 90 s from the server's."]
    assert lines(report, "hooks") == ["warning: The last job on n2 left no sign of its Prolog or Epilog."]
    assert lines(report, "accounting") == ["fault: The server last read it 20 min ago."]
    assert lines(ask(fleet, ["n1", "n2"]), "nodes") == ["ok: Heard lately from n[1-2]."]


def test_mail_is_tried_for_admins_and_none_is_sent(tmp_path):
    relay = MailServer()
    mail = Mail(smtp=relay.address, to=("ops@example.org", "nobody@example.org"))
    fleet = SimulatedFleet(tmp_path, [], Settings(mail=mail))
    assert "Connection refused" in lines(ask(fleet), "mail")[0]
    with relay:
        assert lines(ask(fleet), "mail") == [f"fault: {relay.address} refuses nobody@example.org (550 no such user)."]
        assert lines(ask(fleet, uid=os.geteuid() + 1), "mail")[0].startswith("unchecked")
    assert relay.messages == []


@pytest.mark.real_peer
def test_exporters_and_a_bmc_cover_a_node_without_harbor(tmp_path):
    now, bmc = int(time.time()), Mockup(simulated())
    exporters = Exporters(now - 300, 100)
    exporters.gpus("n1")
    exporters.host("n1")
    with LocalPrometheus(tmp_path) as prometheus:
        prometheus.backfill([*exporters.all(), *simulate(["n1"], now - 120, now)])
        settings = Settings(prometheus=PrometheusSettings(prometheus.url), redfish=RedfishSettings({"n1": bmc.url}))
        fleet = SimulatedFleet(tmp_path / "fleet", [], settings, ago=0)
        report, misnamed = ask(fleet, ["n1"]), ask(fleet, ["other"])
    bmc.close()
    assert sources(report, "gpu") == {"dcgm-exporter"} and "node-exporter" in sources(report, "fabric")
    assert "redfish" in sources(report, "platform") and "vLLM" in sources(report, "inference")
    assert lines(misnamed, "prometheus")[0].startswith("warning")
    assert "cannot be reached" in lines(ask(fleet, ["n1"]), "prometheus")[0]


@pytest.fixture
def without_slurm(node, tmp_path):
    """Its commands fail at once, where the real ones would look for a controller."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("scontrol", "sinfo", "sacct"):
        (folder / name).write_text("#!/bin/sh\necho no controller >&2; exit 1\n")
        (folder / name).chmod(0o755)
    node.environment["PATH"] = f"{folder}:{node.environment['PATH']}"
    node.slurm_conf.write_text(f"Include {node.etc}/slurm.conf\n")
    return node


def test_one_machine(without_slurm):
    node = without_slurm
    before = set(node.folder.rglob("*"))
    text = " ".join(node.harbor("doctor", status=1).stdout.split())
    assert set(node.folder.rglob("*")) == before
    assert "2 faults" in text and "slurm.conf FAULT scontrol failed: no controller Fix: Start slurmctld" in text
    assert "hooks ok" in text and "recorder warning None has run here" in text

    node.start_recorder()
    node.recorder.kill()
    node.recorder.wait()
    (node.etc / "hooks/prolog").chmod(0o644)
    hook = node.etc / "hooks/epilog"
    hook.write_text(hook.read_text().replace("within_deadline()", "older()"))
    text = " ".join(node.harbor("doctor", status=1).stdout.split())
    for words in ("recorder FAULT It has died", "not executable", "another release", "Coverage, from 1 node", "nvml"):
        assert words in text


def test_broken_settings_hide_only_what_needs_them(without_slurm):
    without_slurm.configure("sevrer: http://head")
    checks = json.loads(without_slurm.harbor("doctor", "--json", status=1).stdout)["checks"]
    statuses = {check["link"]: check["status"] for check in checks}
    assert "sevrer" in checks[0]["summary"]
    assert [statuses[link] for link in ("settings", "hooks", "server")] == ["fault", "ok", "unchecked"]
