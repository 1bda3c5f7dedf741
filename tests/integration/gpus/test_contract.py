"""The NVIDIA back end against the GPU contract: on the compiled stand-in for NVML, and on a real GPU."""

import ctypes
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.gpus.backend import BY_SOURCE
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import use_library
from tests.support.contracts.gpu import GpuContract, SimulatedGpuContract


@pytest.fixture
def backend():
    return BY_SOURCE["nvml"]


class Hardware:
    def __init__(self, machine):
        self.machine, self.lose_the_driver = machine, machine.lose_the_driver

    def lose(self, index):
        self.machine.gpus[index].lost = "error"
        self.machine.save()

    def start_process(self, index, pid):
        self.machine.gpus[index].processes.append(pid)
        self.machine.save()

    def open_gpus(self):
        """Asks in another process, since the stand-in holds a lock for each open GPU and ours would not conflict."""
        with ProcessPoolExecutor(1, get_context("fork")) as other:
            return other.submit(self.machine.open_gpus).result()


class TestOnTheStandIn(SimulatedGpuContract):
    @pytest.fixture
    def hardware(self, tmp_path, standin):
        machine = Machine(tmp_path, "n1", 3)
        use_library(ctypes.CDLL(shutil.copy(standin, tmp_path)))
        yield Hardware(machine)
        use_library(None)

    @pytest.fixture
    def host_root(self, hardware):
        return str(hardware.machine.host_root)


@pytest.mark.gpu
class TestOnARealGpu(GpuContract):
    @pytest.fixture
    def host_root(self, backend):
        use_library(None)
        if not backend.available("/") or backend.collector()().read(ReadRequest(), Watchdog()).error:
            pytest.skip("this machine has no NVIDIA GPU with a driver")
        return "/"
