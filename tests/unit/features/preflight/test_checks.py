"""What a preflight makes of the server's knowledge, and of nodes that do not answer or cannot work yet."""

import time
from dataclasses import dataclass

import pytest

from harbor_slurm.features.loadtests import remote
from harbor_slurm.features.preflight import checks, node_check
from harbor_slurm.features.preflight.report import Report
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import DeviceHealth, NodeHealth
from harbor_slurm.model.incident import Incident
from harbor_slurm.schedulers.allocation import StepOutput

NODES = ["n1", "n2", "n3"]


@dataclass
class ScriptedJob:
    gpus: dict
    output: StepOutput

    def run(self, name, command, nodes, gpus, limit):
        return self.output


def answer(node, seconds=1, stuck=False, devices=()):
    gpus = [device.part for device in devices]
    return node_check.Answer(node, [], list(devices), gpus, [], False, stuck, time.time() + seconds)


def preflight(answers, status=None, printed="", nodes=NODES, gpus=("0",), known=(), unreached=()):
    """Returns the nodes that stop the job, and those that could not be checked."""
    lines = [line for answer in answers for line in remote.encode_answer(answer.host, answer)]
    job = ScriptedJob(dict.fromkeys(nodes, gpus), StepOutput("\n".join([*lines, printed]), status, list(unreached)))
    report = Report(job="1")
    checks.check_nodes(report, job, lambda _: list(known))
    return report.bad_nodes, [node for gap in report.gaps for node in gap.nodes]


@pytest.fixture(autouse=True)
def no_slurm_conf(monkeypatch, tmp_path):
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))


def test_a_node_that_is_silent_while_its_peers_answer_stops_the_job():
    assert preflight([answer("n1"), answer("n3")]) == (["n2"], [])
    assert preflight([answer("n1"), answer("n3")], 1, unreached=["n2"]) == (["n2"], [])


def test_silence_that_may_be_harbors_own_does_not():
    assert preflight([]) == ([], NODES)
    assert preflight([answer("n1")]) == ([], ["n2", "n3"])
    assert preflight([answer(node, node_check.LIMIT - 2) for node in ("n1", "n3")]) == ([], ["n2"])
    assert preflight([answer("n1"), answer("n3")], 0, "Harbor is not installed on n2") == ([], ["n2"])


def test_a_stuck_driver_stops_a_job_that_has_gpus():
    answers = [answer(node, stuck=node == "n2") for node in NODES]
    assert preflight(answers, 0) == (["n2"], [])
    assert preflight(answers, 0, gpus=()) == ([], [])


@pytest.mark.parametrize(("state", "stopped"), [("open", ["n1"]), ("verified", [])])
def test_an_incident_stops_a_job_until_it_is_verified_or_its_gpu_is_replaced(state, stopped):
    fields = dict.fromkeys(Finding.__struct_fields__, "") | {"role": "fault", "owner": "provider", "drain": True}
    finding = Finding(**fields | {"node": "n1", "evidence": []})
    incident = Incident(state=state, finding=finding, opened="", last_seen="", fix="")
    known = [NodeHealth(node="n1", state="healthy", heard=None, incidents=[incident])]
    assert preflight([], nodes=["n1"], gpus=(), known=known)[0] == stopped
    finding.part, finding.uuid = "n1/pci/a", "GPU-old"
    new = DeviceHealth(finding.part, "gpu", "gpu0", "healthy", {"uuid": "GPU-new"}, {}, {}, {})
    assert preflight([answer("n1", devices=[new])], nodes=["n1"], known=known)[0] == []


@pytest.mark.parametrize(("detect", "gpus"), [("nvidia", ["b"]), ("nvml", ["a"]), ("full", None)])
def test_it_knows_the_jobs_gpus_no_better_than_the_hooks_do(tmp_path, detect, gpus):
    (tmp_path / "slurm.conf").touch()
    (tmp_path / "gres.conf").write_text(f"AutoDetect={detect}\n")
    devices = [DeviceHealth(name, "gpu", name, "healthy", {"minor": n}, {}, {}, {}) for name, n in (("a", 1), ("b", 0))]
    assert node_check.jobs_gpus("n1", ["0"], devices) == gpus
