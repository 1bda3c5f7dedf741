"""Turns what each load tool printed into measurements. The tools' exit codes say nothing about a GPU."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from harbor_slurm.features.loadtests import builtin
from harbor_slurm.gpus.nvidia import dcgm
from harbor_slurm.model.load import Measurement
from harbor_slurm.parsers.tools import load_tests
from harbor_slurm.util.process import Output

_UNITS = {"gemm": "Tflop/s", "host-to-device": "GB/s", "all-reduce": "GB/s"}
WRONG = "it gave wrong results"


class NotRun(Exception):
    """The tool could not run because of how it is set up, which is no fault of the node."""


def _unfinished(test: str, output: Output, why: str | None = None) -> Measurement:
    ending = "it hung, and was stopped" if output.status is None else "it ended before its results"
    return Measurement(test=test, problem=": ".join(filter(None, [ending, why or output.last_line])))


def _too_few(test: str, tested: int, gpus: int) -> list[Measurement]:
    return [Measurement(test=test, problem=f"it saw {tested} of the node's {gpus} GPUs")] if tested < gpus else []


def of_dcgmi(output: Output, gpus: int) -> list[Measurement]:
    """Reads `dcgmi diag -j`. Here and below, `gpus` is how many the tool should have seen."""
    test, outcomes, error = "dcgmi diag", dcgm.diagnostic_outcomes(output.text), dcgm.diagnostic_error(output.text)
    if not outcomes:
        is_set_up = error and any(word in error.lower() for word in ("connect", "already running"))
        if is_set_up and output.status is not None:
            raise NotRun(error)
        return [_unfinished(test, output, error)]
    measurements, tested = [], sorted({result.gpu for result in outcomes if result.gpu is not None})
    for gpu in (*tested, None):
        own = [result for result in outcomes if result.gpu == gpu]
        failed = [result for result in own if result.failed and result.of_the_hardware]
        problem = f"{failed[0].test} failed: {failed[0].warning[:200]}".rstrip(": ") if failed else None
        if gpu is not None or problem:
            device, loaded = None if gpu is None else f"gpu{gpu}", any(result.under_load for result in own)
            measurements.append(Measurement(test=test, device=device, problem=problem, loads_gpus=loaded))
    obstacle = next((result for result in outcomes if result.failed), None)
    if obstacle and not any(measurement.problem or measurement.loads_gpus for measurement in measurements):
        raise NotRun(f"{obstacle.test} failed: {obstacle.warning[:200]}".rstrip(": "))
    return measurements + (
        [_unfinished(test, output, error)] if error or output.status is None else _too_few(test, len(tested), gpus)
    )


def of_gpu_burn(output: Output, gpus: int) -> list[Measurement]:
    """Reads gpu-burn's speed and verdict for each GPU."""
    test, figures = "gpu-burn", load_tests.gpu_burn_figures(output.text)
    if "couldn't find compare kernel" in output.text.lower():
        raise NotRun("its compare kernel is not in its folder")
    verdicts = {
        int(device.attrs["index"]): device.values["test.failed"] for device in load_tests.read_gpu_burn(output.text)
    }
    measurements = []
    for index in sorted(figures.keys() | verdicts.keys()):
        gpu = figures.get(index, load_tests.Burned())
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
        return [*measurements, _unfinished(test, output)]
    return measurements + _too_few(test, len(verdicts), gpus)


def of_nccl_tests(output: Output, gpus: int) -> list[Measurement]:
    """Reads nccl-tests' bus bandwidth, as one measurement for all its GPUs."""
    test, run = "nccl-tests", load_tests.nccl_tests_figures(output.text)
    if not run.wrong and (run.failure or not run.complete or run.bandwidth is None or output.status is None):
        return [_unfinished(test, output, run.failure)]
    model = f"{len(run.ranks)} x {min(run.ranks.values())}" if run.ranks else ""
    return [Measurement(test=test, model=model, value=run.bandwidth, unit="GB/s", problem=WRONG if run.wrong else None)]


class _Line(msgspec.Struct):
    """One line that `builtin.report` printed."""

    test: str
    rank: int = 0
    model: str = ""
    value: float = 0
    wrong: int = 0
    gpus: int = 0
    ranks: int = 0
    error: str = ""


def _lines(text: str) -> Iterator[_Line]:
    for line in text.splitlines():
        with suppress(msgspec.DecodeError):
            if line.startswith(builtin.PREFIX):
                yield msgspec.json.decode(line.removeprefix(builtin.PREFIX), type=_Line)


def builtin_starts(output: Output) -> int:
    """Returns the number of nodes on which the built-in test began."""
    return sum(line.test == "begin" for line in _lines(output.text))


def of_builtin(output: Output, gpus: int, between_nodes: bool = False) -> list[Measurement]:
    """Reads the built-in test's lines. Between nodes it runs only the all-reduce."""
    lines = list(_lines(output.text))
    begun = [line for line in lines if line.test == "begin"]
    ranks, on_gpus = sum(line.ranks for line in begun), bool(begun) and all(line.gpus for line in begun)
    measurements = [
        Measurement(
            test=line.test, device=f"gpu{line.rank}" if on_gpus else f"cpu{line.rank}", model=line.model,
            value=line.value, unit=_UNITS[line.test], problem=WRONG if line.wrong else None,
        )
        for line in sorted(lines, key=lambda line: (line.test, line.rank))
        if line.test in ("gemm", "host-to-device")
    ]  # fmt: skip
    reduced = [line for line in lines if line.test == "all-reduce"]
    complete = (
        ranks and len(measurements) == (0 if between_nodes else 2 * ranks) and len(reduced) == (ranks > 1) * ranks
    )
    if reduced:
        slowest = min(reduced, key=lambda line: line.value)
        model, problem = f"{ranks} x {slowest.model}", WRONG if any(line.wrong for line in reduced) else None
        measurements.append(
            Measurement(test="all-reduce", model=model, value=slowest.value, unit="GB/s", problem=problem)
        )
    if not complete or output.status is None:
        # The rank that complains first need not be the one at fault, so no device is named.
        errors = [f"rank {line.rank}: {line.error}" for line in lines if line.test == "error"]
        measurements.append(_unfinished("built-in", output, next(iter(errors), f"{len(measurements)} of them came")))
    elif on_gpus:
        measurements += _too_few("built-in", ranks, gpus)
    return [msgspec.structs.replace(measurement, loads_gpus=on_gpus) for measurement in measurements]
