"""The built-in load test, in a real Python."""

import sys

import pytest

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import builtin, results, tools
from harbor_slurm.gpus.load_test import WRONG
from harbor_slurm.util import process
from tests.support.loads import TORCH_PYTHON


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
    measurements = results.of_builtin(process.run([str(TORCH_PYTHON), "-c", with_faults], 300), 0)
    assert {measurement.test: measurement.problem for measurement in measurements if measurement.device} == {
        "gemm": WRONG
    }
    assert "its process died" in measurements[-1].problem and measurements[-1].device is None


def test_a_python_without_pytorch_is_passed_over(tmp_path):
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
    python.chmod(0o755)
    assert tools.run_builtin(LoadSettings(python=str(python)), 60, "1") is None


def test_a_tool_that_hangs_is_stopped():
    assert process.run(["sleep", "600"], 0.05).status is None
