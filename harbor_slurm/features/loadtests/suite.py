"""The program that a burn-in runs on the node: each load tool that is installed, one after another."""

import os
import sys
from collections.abc import Callable

import msgspec

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import remote, results, tools
from harbor_slurm.gpus import backend
from harbor_slurm.gpus.load_test import SLACK, NotRun, diagnostic_limit
from harbor_slurm.model.load import Measurement
from harbor_slurm.util import process

BUILT_IN_AFTER_A_BURN = 30  # seconds of matrix products, once a vendor's tool has held the load


class Request(msgspec.Struct):
    """What to run, on how many GPUs, and for how long to keep them under load."""

    load: LoadSettings
    gpus: int
    seconds: int

    @property
    def limit(self) -> int:
        """The seconds that the suite takes if every tool runs to its own limit."""
        return diagnostic_limit(self.seconds) + self.seconds + 4 * SLACK


class Answer(msgspec.Struct):
    """What was measured, and a sentence for each tool that could not run."""

    measurements: list[Measurement] = []
    not_run: list[str] = []


def run(request: Request) -> Answer:
    """Runs the GPU vendor's tools, and then the built-in test."""
    load, seconds, answer = request.load, request.seconds, Answer()
    plan = backend.for_node().load_tests(load, request.gpus, seconds)
    os.environ.update(plan.environment)

    def record(name: str, read: Callable[[process.Output, int], list[Measurement]], output: process.Output) -> None:
        try:
            if output.status == process.CANNOT_START:
                raise NotRun(output.last_line)
            answer.measurements += read(output, plan.whole_gpus)
        except NotRun as error:
            answer.not_run.append(f"{name} could not run: {error}")

    for test in plan.tests:
        if path := tools.find(test.setting, *test.programs):
            folder = os.path.dirname(os.path.realpath(path)) if test.in_its_folder else None
            record(test.name, test.read, process.run([path, *test.arguments], test.limit, folder))
            if test.is_the_burn and any(measurement.test == test.name for measurement in answer.measurements):
                seconds = min(seconds, BUILT_IN_AFTER_A_BURN)
    if output := tools.run_builtin(load, seconds + SLACK, str(seconds)):
        record("The built-in test", results.of_builtin, output)
    elif isinstance(load.python, str):
        answer.not_run.append(f"The built-in test could not run: {load.python} does not import torch")
    return answer


if __name__ == "__main__":
    remote.answer(run(msgspec.json.decode(sys.argv[1], type=Request)))
