"""Turns what the built-in test printed into measurements. Each GPU back end reads its vendor's tools."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from harbor_slurm.features.loadtests import builtin
from harbor_slurm.gpus.load_test import WRONG, too_few, unfinished
from harbor_slurm.model.load import Measurement
from harbor_slurm.util.process import Output

_UNITS = {"gemm": "Tflop/s", "host-to-device": "GB/s", "all-reduce": "GB/s"}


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
        measurements.append(unfinished("built-in", output, next(iter(errors), f"{len(measurements)} of them came")))
    elif on_gpus:
        measurements += too_few("built-in", ranks, gpus)
    return [msgspec.structs.replace(measurement, loads_gpus=on_gpus) for measurement in measurements]
