"""NVIDIA's tools for a burn-in: DCGM's diagnostic, nccl-tests and gpu-burn."""

import os

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.gpus.load_test import (
    LONG_FROM,
    SLACK,
    WRONG,
    LoadPlan,
    LoadTest,
    NotRun,
    all_reduce_arguments,
    diagnostic_limit,
    of_nccl_tests,
    too_few,
    unfinished,
)
from harbor_slurm.gpus.nvidia import dcgm
from harbor_slurm.model.load import Measurement
from harbor_slurm.parsers.tools.load_tests import Burned, gpu_burn_figures, read_gpu_burn
from harbor_slurm.util.process import Output


def plan(settings: LoadSettings, gpus: int, seconds: int) -> LoadPlan:
    # With MIG, the scheduler counts instances and the tools count GPUs.
    whole_gpus = 0 if "MIG-" in os.environ.get("CUDA_VISIBLE_DEVICES", "") else gpus
    diag = ["diag", "-r", "3" if seconds >= LONG_FROM else "2", "-j"]
    diagnostic = LoadTest("dcgmi diag", settings.dcgmi, ("dcgmi",), diag, diagnostic_limit(seconds), of_dcgmi)
    all_reduce = LoadTest(
        "nccl-tests", settings.all_reduce_perf, ("all_reduce_perf",), all_reduce_arguments(gpus), SLACK, of_nccl_tests
    )
    burn = LoadTest(
        "gpu-burn", settings.gpu_burn, ("gpu_burn", "gpu-burn"), [str(seconds)], seconds + SLACK, of_gpu_burn,
        in_its_folder=True, is_the_burn=True,
    )  # fmt: skip
    tests = [diagnostic, all_reduce, burn] if whole_gpus > 1 else [diagnostic, burn] if gpus else []
    return LoadPlan(tests, whole_gpus, {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"})


def of_dcgmi(output: Output, gpus: int) -> list[Measurement]:
    """Returns a measurement for each GPU that `dcgmi diag` tested."""
    test, outcomes, error = "dcgmi diag", dcgm.diagnostic_outcomes(output.text), dcgm.diagnostic_error(output.text)
    if not outcomes:
        if (
            output.status is not None
            and error
            and any(word in error.lower() for word in ("connect", "already running"))
        ):
            raise NotRun(error)
        return [unfinished(test, output, error)]
    measurements, tested = [], sorted({test_result.gpu for test_result in outcomes if test_result.gpu is not None})
    for gpu in (*tested, None):
        own = [test_result for test_result in outcomes if test_result.gpu == gpu]
        failed = [test_result for test_result in own if test_result.failed and test_result.of_the_hardware]
        problem = f"{failed[0].test} failed: {failed[0].warning[:200]}".rstrip(": ") if failed else None
        if gpu is not None or problem:
            device, loaded = None if gpu is None else f"gpu{gpu}", any(test_result.under_load for test_result in own)
            measurements.append(Measurement(test=test, device=device, problem=problem, loads_gpus=loaded))
    obstacle = next((test_result for test_result in outcomes if test_result.failed), None)
    if obstacle and not any(measurement.problem or measurement.loads_gpus for measurement in measurements):
        raise NotRun(f"{obstacle.test} failed: {obstacle.warning[:200]}".rstrip(": "))
    return measurements + (
        [unfinished(test, output, error)] if error or output.status is None else too_few(test, len(tested), gpus)
    )


def of_gpu_burn(output: Output, gpus: int) -> list[Measurement]:
    """Returns each GPU's speed under gpu-burn, and what went wrong with it."""
    test, figures = "gpu-burn", gpu_burn_figures(output.text)
    if "couldn't find compare kernel" in output.text.lower():
        raise NotRun("its compare kernel is not in its folder")
    verdicts = {int(device.attrs["index"]): device.values["test.failed"] for device in read_gpu_burn(output.text)}
    measurements = []
    for index in sorted(figures.keys() | verdicts.keys()):
        gpu = figures.get(index, Burned())
        problem = "its process died" if gpu.died else WRONG if gpu.errors or verdicts.get(index) else None
        if problem or index in verdicts:
            # gpu-burn calls a GPU that never began OK.
            idle = gpu.speed is None and any(burned.speed for burned in figures.values())
            problem = problem or ("it did no work" if idle else None)
            measurements.append(
                Measurement(
                    test=test, device=f"gpu{index}", model=gpu.model, value=gpu.speed, unit="Gflop/s", problem=problem,
                    loads_gpus=bool(gpu.speed or problem),
                )
            )  # fmt: skip
    if not verdicts or len(verdicts) < len(figures) or output.status is None:
        return [*measurements, unfinished(test, output)]
    return measurements + too_few(test, len(verdicts), gpus)
