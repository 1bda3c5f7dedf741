"""How a GPU back end describes its load tools to a burn-in, and what every vendor's tools have in common.

A tool's exit code says nothing of a GPU, so only its output is read.
"""

from collections.abc import Callable
from dataclasses import dataclass

from harbor_slurm.model.load import Measurement
from harbor_slurm.parsers.tools.load_tests import nccl_tests_figures
from harbor_slurm.util.process import Output

LONG_FROM = 1800  # seconds of burn-in from which the vendor's long diagnostic is run
SLACK = 300  # seconds for a tool to start and to end
WRONG = "it gave wrong results"


class NotRun(Exception):
    """The tool's set-up is at fault, and not the node."""


@dataclass(frozen=True)
class LoadTest:
    """One run of one tool."""

    name: str
    setting: bool | str  # the tool's path; True: look for `programs` on the PATH; False: do without
    programs: tuple[str, ...]
    arguments: list[str]
    limit: float  # seconds
    read: Callable[[Output, int], list[Measurement]]  # given how many GPUs it should have seen; may raise NotRun
    in_its_folder: bool = False  # it needs files that lie beside the program
    is_the_burn: bool = False  # it loads the GPUs for the whole time, so that no other test has to


@dataclass(frozen=True)
class LoadPlan:
    """The vendor's part of one burn-in."""

    tests: list[LoadTest]
    whole_gpus: int  # that each tool should see. 0 if the job has partitions, which the tools do not count
    environment: dict[str, str]  # for every tool, so that all number the GPUs in PCI order


def diagnostic_limit(seconds: int) -> int:
    """Returns how long the vendor's diagnostic may take, in a burn-in of this length."""
    return 3600 if seconds >= LONG_FROM else 900


def unfinished(test: str, output: Output, why: str | None = None) -> Measurement:
    """Returns the failure of a tool that gave no results."""
    ending = "it hung, and was stopped" if output.status is None else "it ended before its results"
    return Measurement(test=test, problem=": ".join(filter(None, [ending, why or output.last_line])))


def too_few(test: str, tested: int, gpus: int) -> list[Measurement]:
    """Returns a failure if the tool missed a GPU, or else nothing."""
    return [Measurement(test=test, problem=f"it saw {tested} of the node's {gpus} GPUs")] if tested < gpus else []


def all_reduce_arguments(gpus: int) -> list[str]:
    return ["-b", "128M", "-e", "1G", "-f", "2", "-g", str(gpus), "-c", "1"]


def of_nccl_tests(output: Output, gpus: int) -> list[Measurement]:
    """Returns the bandwidth that all_reduce_perf measured, or why it failed."""
    test, run = "nccl-tests", nccl_tests_figures(output.text)
    if not run.wrong and (run.failure or not run.complete or run.bandwidth is None or output.status is None):
        return [unfinished(test, output, run.failure)]
    model = f"{len(run.ranks)} x {min(run.ranks.values())}" if run.ranks else ""
    return [Measurement(test=test, model=model, value=run.bandwidth, unit="GB/s", problem=WRONG if run.wrong else None)]
