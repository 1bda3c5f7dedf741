"""Reading the load tools' output. Failing outputs are derived from real passing ones."""

import json

import pytest

from harbor_slurm.features.verify.load_results import compare_with_peers
from harbor_slurm.gpus.load_test import WRONG, NotRun, of_nccl_tests
from harbor_slurm.gpus.nvidia.load_tests import of_dcgmi, of_gpu_burn
from harbor_slurm.model.load import Measurement
from harbor_slurm.util.process import Output


@pytest.fixture
def sample(samples):
    return lambda name: (samples / "gpu" / name).read_bytes().decode()


def problems(measurements):
    return {measurement.device: measurement.problem for measurement in measurements if measurement.problem}


def test_gpu_burn(sample):
    text = sample("bench/gpu-burn-a100x8.log")
    measurements = of_gpu_burn(Output(text, 0), 8)
    assert [measurement.device for measurement in measurements] == [f"gpu{index}" for index in range(8)]
    assert all(
        16_800 < measurement.value < 17_300 and measurement.model == "NVIDIA A100-SXM4-80GB"
        for measurement in measurements
    )
    assert not problems(compare_with_peers(measurements, []))

    def after(text, status=0, gpus=8):
        return problems(of_gpu_burn(Output(text, status), gpus))

    assert after(text.replace("GPU 5: OK", "GPU 5: FAULTY")) == {"gpu5": WRONG}
    assert after(text.replace("errors: 0 - 0 ", "errors: 0 - 0 (DIED!) ")) == {"gpu1": "its process died"}
    assert after(text, gpus=9) == {None: "it saw 8 of the node's 9 GPUs"}
    assert after(text[: len(text) // 2])[None].startswith("it ended before its results")
    assert after(text, None)[None].startswith("it hung")


@pytest.mark.parametrize(
    ("name", "speed"),
    [("allreduce-8rank-mpi", 483.35), ("allreduce-a100x8-old", 235.26), ("broadcast-a100x8-old", 234.7)],
)
def test_nccl_tests_is_read_at_its_largest_size(sample, name, speed):
    text = sample(f"bench/nccl-{name}.log")
    (measurements,) = of_nccl_tests(Output(text, 0), 8)
    assert (measurements.value, measurements.problem) == (speed, None)
    wrong = text.replace("values : 0 OK", "values : 3 FAILED")
    assert problems(of_nccl_tests(Output(wrong, 0), 8)) == {None: WRONG}
    broken = text[: len(text) // 2] + "\nn1: Test NCCL failure common.cu:958 'unhandled system error'\n"
    assert "unhandled system error" in problems(of_nccl_tests(Output(broken, 0), 8))[None]


def test_dcgmi(sample):
    failed = problems(of_dcgmi(Output(sample("dcgmi-diag/nvvs-fail.json"), 0), 4))
    assert list(failed) == ["gpu0", "gpu2", "gpu3"] and failed["gpu2"].startswith("sm_stress failed: Max stress")
    passed = of_dcgmi(Output(sample("dcgmi-diag/nvvs-3.1-pass.txt"), 226), 8)
    assert len(passed) == 8 and not problems(passed)
    assert not any(measurement.loads_gpus for measurement in passed)  # it ran only the tests of the set-up


def test_dcgmis_own_set_up_is_no_fault_of_the_node():
    result = {"entity_group": "GPU", "entity_id": 0, "status": "Fail", "warnings": [{"warning": "Persistence mode"}]}
    category = {"category": "Deployment", "tests": [{"name": "software", "results": [result]}]}
    for text in (json.dumps({"DCGM Diagnostic": {"test_categories": [category]}}), "Error: unable to connect to host"):
        with pytest.raises(NotRun):
            of_dcgmi(Output(text, 226), 1)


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
def test_speeds_are_compared_with_like_peers(own, peers, slow):
    assert list(problems(compare_with_peers(own, peers))) == slow
