"""Runs `harbor check` in this process, on a simulated machine that has no server and no recorder."""

import os
from unittest import mock

from msgspec.structs import replace

from harbor_slurm.config import Settings
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import InProcess
from tests.support.commands import run


class LocalCheck:
    def __init__(self, folder, slurm_conf="ClusterName=test\n", gres_conf=None):
        self.machine, self._slurm = Machine(folder / "hardware", "n1"), folder / "slurm"
        self._settings = Settings(state_dir=str(folder / "state"), host_root=str(self.machine.host_root))
        self._slurm.mkdir()
        for name, text in {"slurm.conf": slurm_conf, "gres.conf": gres_conf}.items():
            if text is not None:
                (self._slurm / name).write_text(text)

    def run(self, options=""):
        self.machine.save()
        InProcess().show(self.machine)
        with mock.patch.dict(os.environ, SLURMD_NODENAME="n1", SLURM_CONF=str(self._slurm / "slurm.conf")):
            return run(replace(self._settings, tools=self.machine.tools()), f"check {options}")

    def check(self, status):
        """Returns the diagnosis, once the exit status has been found to be this one."""
        printed = self.run("--json")
        assert printed.status == status, printed
        return printed.json
