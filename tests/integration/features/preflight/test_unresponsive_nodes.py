"""What a preflight makes of nodes that do not answer, or cannot work yet."""

import time

import pytest

from harbor_slurm.agent import snapshot
from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.features.loadtests import steps, tools
from harbor_slurm.features.preflight import allocation, checks, node_check
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.model.health import DeviceHealth
from tests.unit.cases.test_job_gpus import write

NODES = ["n1", "n2", "n3"]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def preflight_of(answering, status=None, said="", seconds=1, stuck=(), gpus=("0",)):
        for node in answering:
            monkeypatch.setenv("SLURMD_NODENAME", node)
            steps.answer(node_check.Answer(node, [], [], [], [], False, node in stuck, time.time() + seconds))
        output = tools.Output(capsys.readouterr().out + said, status)
        monkeypatch.setattr(checks, "_check", lambda *_: output)
        report = checks.Report(job="1")
        checks.check_nodes(report, allocation.Allocation("1", "", dict.fromkeys(NODES, gpus)), lambda _: "[]")
        return report.bad_nodes, [node for gap in report.gaps for node in gap.nodes]

    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    return preflight_of


def test_a_node_that_is_silent_while_its_peers_answer_stops_the_job(run):
    assert run(["n1", "n3"]) == (["n2"], [])


def test_silence_that_may_be_harbors_own_does_not(run):
    assert run([]) == ([], NODES)
    assert run(["n1"]) == ([], ["n2", "n3"])
    assert run(["n1", "n3"], seconds=node_check.LIMIT - 2) == ([], ["n2"])
    assert run(["n1", "n3"], 0, "Harbor is not installed on n2") == ([], ["n2"])


def test_a_stuck_driver_stops_a_job_that_has_gpus(run):
    assert run(NODES, 0, stuck=["n2"]) == (["n2"], [])
    assert run(NODES, 0, stuck=["n2"], gpus=()) == ([], [])


def test_a_call_that_does_not_return_is_told_from_a_slow_reading(monkeypatch):
    class Hanging:
        def read(self, ask, watchdog):
            watchdog.beat(starting=True)
            time.sleep(60)

    def reason(stuck_after):
        monkeypatch.setattr(snapshot, "STUCK_AFTER", stuck_after)
        child = Child(Hanging)
        child.ask(ReadRequest())
        while child.stalled < 0.05:
            child.wait(0.05)
        return snapshot.finish(child, nvml.SOURCE)[0].gaps[0][2]

    assert snapshot.STUCK in reason(0.05) and snapshot.STUCK not in reason(1000)


@pytest.mark.parametrize(("detect", "gpus"), [("nvidia", ["b"]), ("nvml", ["a"]), ("full", None)])
def test_it_knows_the_jobs_gpus_no_better_than_the_hooks_do(tmp_path, monkeypatch, detect, gpus):
    write(tmp_path, gres=f"AutoDetect={detect}")
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    devices = [DeviceHealth(name, "gpu", name, "healthy", {"minor": n}, {}, {}, {}) for name, n in (("a", 1), ("b", 0))]
    assert node_check.jobs_gpus("n1", ["0"], devices) == gpus
