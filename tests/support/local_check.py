"""Runs `harbor check` in this process, on a simulated machine that has no server and no recorder."""

import os
from unittest import mock

from msgspec.structs import replace

from harbor_slurm.config import Settings
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import IN_PROCESS
from tests.support.commands import run
from tests.support.slurm_files import write


class LocalCheck:
    def __init__(self, folder, slurm_conf="ClusterName=test\n", gres_conf=None):
        self.machine, self._slurm = Machine(folder / "hardware", "n1"), folder / "slurm"
        self._settings = Settings(state_dir=str(folder / "state"), host_root=str(self.machine.host_root))
        write(self._slurm, slurm=slurm_conf, gres=gres_conf)

    def run(self, options=""):
        self.machine.save()
        IN_PROCESS.show(self.machine)
        with mock.patch.dict(os.environ, SLURMD_NODENAME="n1", SLURM_CONF=str(self._slurm / "slurm.conf")):
            return run(replace(self._settings, tools=self.machine.tools()), f"check {options}")

    def check(self, status):
        """Returns the diagnosis, once the exit status has been found to be this one."""
        printed = self.run("--json")
        assert printed.status == status, printed
        return printed.json
