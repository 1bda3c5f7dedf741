"""The program that a burn-in runs on the node: each load tool that is installed, one after another."""

import os
import sys
from collections.abc import Callable
from functools import partial

import msgspec

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import remote, results, tools
from harbor_slurm.model.load import Measurement
from harbor_slurm.util import process

LONG_FROM = 1800  # seconds of burn-in from which DCGM's long diagnostic is run
SLACK = 300  # for a tool to start and to end


class Request(msgspec.Struct):
    """What to run, on how many GPUs, and for how long to keep them under load."""

    load: LoadSettings
    gpus: int
    seconds: int

    @property
    def dcgm_limit(self) -> int:
        return 3600 if self.seconds >= LONG_FROM else 900

    @property
    def limit(self) -> int:
        """The seconds that the suite takes if every tool runs to its own limit."""
        return self.dcgm_limit + self.seconds + 4 * SLACK


class Answer(msgspec.Struct):
    """What was measured, and a sentence for each tool that could not run."""

    measurements: list[Measurement] = []
    not_run: list[str] = []


def run(request: Request) -> Answer:
    load, gpus, answer = request.load, request.gpus, Answer()
    # With MIG, the scheduler counts instances and the tools count GPUs.
    whole_gpus = 0 if "MIG-" in os.environ.get("CUDA_VISIBLE_DEVICES", "") else gpus

    def record(name: str, read: Callable[[process.Output, int], list[Measurement]], output: process.Output) -> None:
        try:
            if output.status == process.CANNOT_START:
                raise results.NotRun(output.last_line)
            answer.measurements += read(output, whole_gpus)
        except results.NotRun as error:
            answer.not_run.append(f"{name} could not run: {error}")

    os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # so that every tool's gpu3 is NVML's
    seconds = request.seconds
    if gpus and (path := tools.find(load.dcgmi, "dcgmi")):
        level = "3" if seconds >= LONG_FROM else "2"
        record("dcgmi diag", results.of_dcgmi, process.run([path, "diag", "-r", level, "-j"], request.dcgm_limit))
    if whole_gpus > 1 and (path := tools.find(load.all_reduce_perf, "all_reduce_perf")):
        record("nccl-tests", results.of_nccl_tests, process.run(tools.all_reduce_command(path, gpus), SLACK))
    if gpus and (path := tools.find(load.gpu_burn, "gpu_burn", "gpu-burn")):
        beside_its_kernel = partial(process.run, folder=os.path.dirname(os.path.realpath(path)))
        record("gpu-burn", results.of_gpu_burn, beside_its_kernel([path, str(seconds)], seconds + SLACK))
        if any(measurement.test == "gpu-burn" for measurement in answer.measurements):
            seconds = min(seconds, 30)  # the long burn is done
    if output := tools.run_builtin(load, seconds + SLACK, str(seconds)):
        record("The built-in test", results.of_builtin, output)
    elif isinstance(load.python, str):
        answer.not_run.append(f"The built-in test could not run: {load.python} does not import torch")
    return answer


if __name__ == "__main__":
    remote.answer(run(msgspec.json.decode(sys.argv[1], type=Request)))
