"""Runs all-reduce between two nodes of a job: with nccl-tests if that was built for MPI, else the built-in test."""

import os
import random
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import msgspec

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import remote, results, tools
from harbor_slurm.features.preflight.narrowing import Pair
from harbor_slurm.gpus.load_test import all_reduce_arguments, of_nccl_tests
from harbor_slurm.model.load import Measurement
from harbor_slurm.parsers.tools.load_tests import nccl_tests_figures
from harbor_slurm.schedulers.allocation import Allocation
from harbor_slurm.util.process import Output

LIMIT = 90
AT_ONCE = 64
_PORTS = range(20_000, 29_000)  # below those that the kernel hands out, and PyTorch's own
_NO_TOOL = "neither PyTorch nor an nccl-tests built for MPI is installed"


class Request(msgspec.Struct):
    """What both nodes of a pair are given."""

    load: LoadSettings
    gpus: int
    first: str  # the node that listens
    address: str | None  # None: nccl-tests


class PairTests:
    """Measures pairs of a job's nodes, all with the same tool, and remembers what went wrong."""

    def __init__(self, load: LoadSettings, job: Allocation, hosts: Mapping[str, str]) -> None:
        self._load, self._job, self._hosts = load, job, hosts
        self._gpus = min(map(len, job.gpus.values()))  # the same everywhere, or the pairs would not compare
        self.tool: str | None = None
        self.trouble = ""  # why a test did not start
        self.failures: dict[Pair, str] = {}
        self.missed_the_gpus = False

    def measure(self, pairs: list[Pair]) -> list[float | None]:
        """Returns each pair's speed in GB/s: 0 if its test failed, and None if it did not start."""
        with ThreadPoolExecutor(AT_ONCE) as pool:
            if self._gpus and self._load.all_reduce_perf and self.tool != "built-in":
                speeds = list(pool.map(self._nccl_tests, pairs))
                if self.tool or any(speed is not None for speed in speeds):
                    self.tool = "nccl-tests"
                    return speeds
            self.tool = "built-in"
            return list(pool.map(self._builtin, pairs))

    def _run(self, pair: Pair, address: str | None) -> Output:
        command = remote.command(__name__, Request(self._load, self._gpus, pair[0], address))
        return self._job.run("harbor-bandwidth", command, pair, self._gpus, LIMIT + 10, mpi=address is None)

    def _nccl_tests(self, pair: Pair) -> float | None:
        output = self._run(pair, None)
        run = nccl_tests_figures(output.text)
        if len(run.ranks) != 2 * self._gpus:  # built without MPI, each node tests only itself
            self.trouble = "" if run.complete else run.failure or remote.complaint(output.text)
            return None
        return self._speed(pair, of_nccl_tests(output, 0)[-1])

    def _builtin(self, pair: Pair) -> float | None:
        output = self._run(pair, f"{self._hosts.get(pair[0], pair[0])}:{random.choice(_PORTS)}")
        measurement = results.of_builtin(output, 0, between_nodes=True)[-1]
        if results.builtin_starts(output) < len(pair):
            self.trouble = (self.trouble or _NO_TOOL) if _NO_TOOL in output.text else measurement.problem or ""
            return None
        self.missed_the_gpus |= bool(self._gpus) and not measurement.loads_gpus
        return self._speed(pair, measurement)

    def _speed(self, pair: Pair, measured: Measurement) -> float | None:
        if measured.problem:
            self.failures[pair] = measured.problem
        return 0 if measured.problem else measured.value


def _one_side(request: Request) -> None:
    """Runs on each node of the pair."""
    if request.address:
        side = int(remote.this_node() != request.first)
        output = tools.run_builtin(request.load, LIMIT, "0", request.address, str(side), str(request.gpus))
        print(output.text if output else _NO_TOOL)
    elif path := tools.find(request.load.all_reduce_perf, "all_reduce_perf"):
        try:
            os.execv(path, [path, *all_reduce_arguments(request.gpus)])  # MPI needs its launcher's descriptors
        except OSError as error:
            print(f"{path}: {error.strerror}")


if __name__ == "__main__":
    _one_side(msgspec.json.decode(sys.argv[1], type=Request))
