"""Slurm's node side against the `JobRuntime` contract. The hooks are real, and Slurm's programs are stand-ins."""

import os
import subprocess
from contextlib import suppress

import pytest

from harbor_slurm.agent.state import NodeDir
from harbor_slurm.schedulers.slurm.runtime.job_runtime import SlurmRuntime
from tests.support.contracts.job_runtime import JobRuntimeContract
from tests.support.slurm_files import write
from tests.support.sysfs_trees import put

SCOPE = "system.slice/slurmstepd.scope"


class StandInSlurm:
    job = "7"

    def __init__(self, node):
        self.node, self.hooks = node, []
        self.config, self.root = str(node.slurm_conf), str(node.machine.host_root)
        (node_dir := NodeDir(str(node.state.parent))).prepare()
        self.endpoint = node_dir.endpoint
        write(node.slurm_conf.parent, slurm="GresTypes=gpu\nNodeName=n1 Gres=gpu:3", gres="AutoDetect=nvml")

    def start(self, gpus):
        return self.call("prolog", SLURM_JOB_GPUS=",".join(map(str, gpus)))

    def end(self):
        return self.call("epilog")

    def call(self, hook, **variables):
        def may_go_on(seconds):
            with suppress(subprocess.TimeoutExpired):
                return process.wait(seconds) == 0
            return False

        variables |= {"SLURM_JOB_ID": self.job, "SLURM_JOB_UID": "1000", "SLURM_JOB_GID": "1000"}
        variables |= {"SLURMD_NODENAME": "n1", "SLURM_JOB_NODELIST": "n1", "SLURM_CONF": self.config}
        self.hooks.append(process := subprocess.Popen([self.node.etc / "hooks" / hook], env=variables))
        return may_go_on

    def confine(self, pid):
        group = f"{SCOPE}/job_{self.job}/step_0"
        put(
            self.node.machine.host_root,
            {f"proc/{pid}/cgroup": f"0::/{group}", f"sys/fs/cgroup/{group}/cgroup.procs": pid},
        )
        return f"slurmstepd: [{self.job}.0]\0".encode()

    def send_output_to(self, path, script):
        (batch := self.node.folder / "job.sh").write_text(script)
        fields = ["SubmitTime=4000000000", f"Command={batch}", f"StdOut={path}"]
        self.program("scontrol", f"printf 'JobId={self.job} JobName=x\n   " + "\n   ".join(fields) + "\n'")

    def go_down(self):
        for name in ("scontrol", "sacct"):
            self.program(name, "exit 1")

    def program(self, name, body):
        put(self.node.folder, {f"bin/{name}": f"#!/bin/sh\n{body}\n"})
        (self.node.folder / "bin" / name).chmod(0o755)


class TestSlurm(JobRuntimeContract):
    @pytest.fixture
    def runtime(self):
        return SlurmRuntime()

    @pytest.fixture
    def scheduler(self, node, monkeypatch):
        monkeypatch.setenv("PATH", f"{node.folder}/bin:{os.environ['PATH']}")
        yield (slurm := StandInSlurm(node))
        for hook in slurm.hooks:
            hook.wait(30)
