"""The burn-in's and the preflight's reasoning. Failing outputs are derived from real passing ones."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import ValidationError, convert

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import builtin, burn_in, reservation, results, tools
from harbor_slurm.features.loadtests.tools import Output
from harbor_slurm.features.preflight import allocation, checks, node_check
from harbor_slurm.features.preflight.narrowing import narrow
from harbor_slurm.features.verify.load_results import judged
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.health import DeviceHealth, NodeHealth
from harbor_slurm.model.incident import Incident
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.slurm import reasons
from tests.support.loads import TORCH_PYTHON


@pytest.fixture
def sample(samples):
    return lambda name: (samples / "gpu" / name).read_bytes().decode()


def problems(measurements):
    return {measurement.device: measurement.problem for measurement in measurements if measurement.problem}


def test_gpu_burn(sample):
    text = sample("bench/gpu-burn-a100x8.log")
    found = results.of_gpu_burn(Output(text, 0), 8)
    assert [measurement.device for measurement in found] == [f"gpu{index}" for index in range(8)]
    assert all(
        16_800 < measurement.value < 17_300 and measurement.model == "NVIDIA A100-SXM4-80GB" for measurement in found
    )
    assert not problems(judged(found, []))

    def after(text, status=0, gpus=8):
        return problems(results.of_gpu_burn(Output(text, status), gpus))

    assert after(text.replace("GPU 5: OK", "GPU 5: FAULTY")) == {"gpu5": results.WRONG}
    assert after(text.replace("errors: 0 - 0 ", "errors: 0 - 0 (DIED!) ")) == {"gpu1": "its process died"}
    assert after(text, gpus=9) == {None: "it saw 8 of the node's 9 GPUs"}
    assert after(text[: len(text) // 2])[None].startswith("it ended before its results")
    assert after(text, None)[None].startswith("it hung")


@pytest.mark.parametrize(
    ("name", "speed"),
    [("allreduce-8rank-mpi", 483.35), ("allreduce-a100x8-old", 235.26), ("broadcast-a100x8-old", 234.7)],
)
def test_nccl_tests_is_judged_at_its_largest_size(sample, name, speed):
    text = sample(f"bench/nccl-{name}.log")
    (found,) = results.of_nccl_tests(Output(text, 0), 8)
    assert (found.value, found.problem) == (speed, None)
    wrong = text.replace("values : 0 OK", "values : 3 FAILED")
    assert problems(results.of_nccl_tests(Output(wrong, 0), 8)) == {None: results.WRONG}
    broken = text[: len(text) // 2] + "\nn1: Test NCCL failure common.cu:958 'unhandled system error'\n"
    assert "unhandled system error" in problems(results.of_nccl_tests(Output(broken, 0), 8))[None]


def test_dcgmi(sample):
    failed = problems(results.of_dcgmi(Output(sample("dcgmi-diag/nvvs-fail.json"), 0), 4))
    assert list(failed) == ["gpu0", "gpu2", "gpu3"] and failed["gpu2"].startswith("sm_stress failed: Max stress")
    passed = results.of_dcgmi(Output(sample("dcgmi-diag/nvvs-3.1-pass.txt"), 226), 8)
    assert len(passed) == 8 and not problems(passed)
    assert not any(measurement.loads_gpus for measurement in passed)  # it ran only the tests of the set-up


def test_dcgmis_own_set_up_is_no_fault_of_the_node():
    result = {"entity_group": "GPU", "entity_id": 0, "status": "Fail", "warnings": [{"warning": "Persistence mode"}]}
    category = {"category": "Deployment", "tests": [{"name": "software", "results": [result]}]}
    for text in (json.dumps({"DCGM Diagnostic": {"test_categories": [category]}}), "Error: unable to connect to host"):
        with pytest.raises(results.NotRun):
            results.of_dcgmi(Output(text, 226), 1)


@pytest.mark.real_peer
def test_the_built_in_test_notices_wrong_results_and_a_rank_that_dies():
    if not TORCH_PYTHON.exists():
        pytest.skip("tests/support/set-up has not installed PyTorch")
    with_faults = f"""import os, runpy, torch
product, calls = torch.Tensor.__matmul__, []
def faulty(a, b):
    calls.append(0)
    return product(a, b) + (len(calls) == 5)
torch.Tensor.__matmul__, torch.distributed.init_process_group = faulty, lambda *_, **__: os._exit(9)
runpy.run_path({builtin.__file__!r})["main"](0.01, [])"""
    found = results.of_builtin(tools.run([str(TORCH_PYTHON), "-c", with_faults], 300), 0)
    assert {measurement.test: measurement.problem for measurement in found if measurement.device} == {
        "gemm": results.WRONG
    }
    assert "its process died" in problems(found)[None]


def test_a_python_without_pytorch_is_passed_over(tmp_path):
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
    python.chmod(0o755)
    assert tools.run_builtin(LoadSettings(python=str(python)), 60, "1") is None


def test_a_tool_that_hangs_is_stopped():
    assert tools.run(["sleep", "600"], 0.05).status is None


def gemm(*speeds, model="H100", **fields):
    return [Measurement(test="gemm", device=f"gpu{i}", model=model, value=v, **fields) for i, v in enumerate(speeds)]


@pytest.mark.parametrize(
    ("own", "peers", "slow"),
    [
        (gemm(100, 98, 60, 101), [], ["gpu2"]),
        (gemm(100, 98, 90, 101), [], []),
        (gemm(100, 60), [], []),  # too few to tell
        (gemm(60, 60), gemm(100, 100) * 3, ["gpu0", "gpu1"]),
        (gemm(60, 60), gemm(100, 100, model="B200") * 3, []),
        (gemm(60, 60), gemm(100, 100, problem="wrong") * 3, []),
        (gemm(100, 100, 100, 60), gemm(100, 100, 100, 60) * 3, []),  # that slot is so everywhere
        (gemm(100, 100, 100, 30, loads_gpus=False), [], []),
    ],
)
def test_speeds_are_judged_against_like_peers(own, peers, slow):
    assert list(problems(judged(own, peers))) == slow


def narrowed(speeds):
    def measure(pairs):
        assert len({node for pair in pairs for node in pair}) == 2 * len(pairs)
        rounds.append(pairs)
        return [None if None in (speeds[a], speeds[b]) else min(speeds[a], speeds[b]) for a, b in pairs]

    rounds = []
    return narrow(list(speeds), measure), len(rounds)


@given(st.lists(st.floats(90, 100), min_size=3, max_size=40), st.data())
def test_one_slow_or_failing_node_is_found_in_five_rounds(sound, data):
    speeds = {f"n{index}": speed for index, speed in enumerate(sound)}
    assert not narrowed(speeds)[0].slow
    node, speed = data.draw(st.sampled_from(list(speeds))), data.draw(st.sampled_from([0, 10, 60]))
    found, rounds = narrowed(speeds | {node: speed})
    assert found.slow == {node: speed} and not found.unsure and rounds <= 5


@given(st.lists(st.sampled_from([100, 100, 95, 40, 0, None]), min_size=2, max_size=16))
def test_a_sound_node_is_never_named(speeds):
    found, _ = narrowed({str(index): speed for index, speed in enumerate(speeds)})
    assert all(speeds[int(node)] in (40, 0) for node in found.slow)


def test_no_node_is_named_of_two_or_where_all_fail():
    assert narrowed({"a": 100, "b": 10})[0].unsure == ["a", "b"]
    found, rounds = narrowed(dict.fromkeys("abcdef", 0))
    assert not found.slow and rounds == 1


def test_an_allocation_with_typed_gpus_and_a_name_that_mimics_fields():
    shown = """JobId=8 ArrayJobId=8 ArrayTaskId=3 JobName=x Requeue=0 NodeList=other
   Requeue=1 Restarts=0 BatchFlag=1
   ReqNodeList=(null) ExcNodeList=n[7-8]
   NodeList=n[1-3]
     Nodes=n[1-2] CPU_IDs=0-3 Mem=10 GRES=gpu:h100:3(IDX:0-1,5)
     Nodes=n3 CPU_IDs=0 Mem=10 GRES=
"""
    job = allocation.parse("8", shown)
    assert job.gpus == {"n1": ["0", "1", "5"], "n2": ["0", "1", "5"], "n3": []}
    assert (job.name, job.field("Requeue"), job.excluded) == ("8_3", "1", ["n7", "n8"])


@pytest.mark.parametrize(("gres", "count"), [("gpu:8", 8), ("gpu:a100:2(S:0,1),gpu:t4:1,shard:9", 3), ("(null)", 0)])
def test_a_nodes_gpus(gres, count):
    assert reservation.parse("n1", f"NodeName=n1 Arch=x86_64\n   Gres={gres}\n   State=IDLE\n").gpus == count


@pytest.mark.parametrize("wrong", [{"gpu_burn": "gpu_burn"}, {"srun_options": ["-A ops"]}, {"nccl": False}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(ValidationError, match=re.escape(next(iter(wrong)))):
        convert(wrong, LoadSettings)


@pytest.mark.parametrize(("job", "status", "said"), [("", 2, "runs inside a job"), ("7", 0, "could check no node")])
def test_harbors_own_trouble_never_stops_a_job(tmp_path, job, status, said):
    (tmp_path / "harbor.yaml").write_text("nonsense: 1\n")
    environment = {"SLURM_JOB_ID": job, "HARBOR_CONFIG": str(tmp_path / "harbor.yaml")}
    command = [sys.executable, "-m", "harbor_slurm.cli", "preflight"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == status and said in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("before", "meanwhile", "theirs"),
    [
        ("harbor: riser", "smoke", "smoke"),
        ("harbor: riser | was: Kim", "smoke", "Kim | since: smoke"),
        ("harbor: riser | was: Kim", "harbor: ECC", "Kim"),
        ("harbor: riser", "Not responding", ""),
    ],
)
def test_a_persons_reason_outlives_a_burn_in(before, meanwhile, theirs):
    node = reservation.Node("n1", ["IDLE", "DRAIN"], meanwhile, "", None, [], 8)
    assert reasons.someone_elses(burn_in._with_any_newer(before, node)) == theirs


@pytest.mark.parametrize(("state", "stopped"), [("open", ["n1"]), ("verified", [])])
def test_an_incident_stops_a_job_until_it_is_verified_though_no_reading_shows_it(state, stopped):
    fields = dict.fromkeys(Finding.__struct_fields__, "") | {"role": "fault", "owner": "provider", "drain": True}
    finding = Finding(**fields | {"node": "n1", "evidence": []})
    incident = Incident(state=state, finding=finding, opened="", last_seen="", fix="")
    known, report = NodeHealth(node="n1", state="healthy", heard=None, incidents=[incident]), checks.Report(job="1")
    checks.weigh(report, allocation.Allocation("1", "", {"n1": []}), "n1", None, known, {})
    assert report.bad_nodes == stopped
    finding.part, finding.uuid, report = "n1/pci/a", "GPU-old", checks.Report(job="1")
    new = DeviceHealth(finding.part, "gpu", "gpu0", "healthy", {"uuid": "GPU-new"}, {}, {}, {})
    fresh = node_check.Answer("n1", [], [new], [new.part], [], False)
    checks.weigh(report, allocation.Allocation("1", "", {"n1": ["0"]}), "n1", fresh, known, {})
    assert report.bad_nodes == []
