"""One simulated machine with real hooks and a real recorder, and no Slurm: the test calls the hooks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import msgspec

from harbor_slurm import config
from harbor_slurm.agent.intervals import VARIABLE
from harbor_slurm.agent.ring import Ring
from harbor_slurm.cases.job_case import job_case
from harbor_slurm.cli import transport
from harbor_slurm.commands import connection
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.signatures.library import signatures
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.simulator.standin import IN_PROCESS
from harbor_slurm.store.backend import memory_store
from tests.support.commands import run
from tests.support.waiting import until

BIN = Path(sys.executable).parent
OWN_ERROR = "FAILED unconfirmed cleared workload-failed"
FAST = {"tick": 0.1, "details": 1, "heartbeat": 0.5}  # intervals for `start_recorder`
ALL_GPUS = "0,1,2,3,4,5,6,7"


class LocalNode:
    def __init__(self, folder, standin, gpus=8, fitted_out=False):
        self.folder, self.etc, self.state = folder, folder / "etc", folder / "state/node"
        self.machine = Machine(folder / "hardware", "n1", gpus, fitted_out)
        shutil.copy(standin, self.machine.folder)
        self.config = self.etc / "harbor.yaml"
        self.slurm_conf = folder / "slurm/slurm.conf"
        self.slurm_conf.parent.mkdir()
        self.slurm_conf.write_text("ClusterName=test\n")
        self.loader = {"LD_LIBRARY_PATH": str(self.machine.folder), "SLURMD_NODENAME": "n1"}
        self.environment = self.loader | {"HARBOR_CONFIG": str(self.config), "PATH": "/usr/bin:/bin"}
        self.environment["SLURM_CONF"] = str(self.slurm_conf)
        self.recorder = None
        self._started = {}
        self._ended = {}
        with mock.patch.dict(os.environ, self.environment, clear=True):
            printed = run(config.Settings(), f"init --dir '{self.etc}'")
        assert printed.status == 0, printed
        self.configure()

    def configure(self, *lines):
        base = [f"state_dir: {self.state.parent}", f"host_root: {self.machine.host_root}"]
        base += [] if any(line.startswith("tools:") for line in lines) else [f"tools: {self.machine.tools()}"]
        self.config.write_text("\n".join([*base, *lines, ""]))

    def harbor(self, *words, status=0):
        done = subprocess.run(
            [BIN / "harbor", *words], env=self.environment, capture_output=True, text=True, timeout=90
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    def check(self, status):
        return json.loads(self.harbor("check", "--json", status=status).stdout)

    def in_process(self, line, status=0):
        """Runs a command without starting Python, on the stand-in NVML that needs no library."""
        IN_PROCESS.show(self.machine)
        with mock.patch.dict(os.environ, self.environment), connection.through(transport.to_the_server_or_the_store):
            printed = run(config.load(), line)
        assert printed.status == status, printed
        return printed

    def check_in_process(self, status):
        return self.in_process("check --json", status).json

    def start_recorder(self, **intervals):
        """Starts what `harbor record` becomes. `intervals` shorten its timers."""
        command = [sys.executable, "-I", "-m", "harbor_slurm.cli.resident"]
        timers = {VARIABLE: " ".join(f"{name}={seconds}" for name, seconds in intervals.items())}
        (self.state / "recorder").unlink(missing_ok=True)
        before = len(self.bundles())
        self.recorder = subprocess.Popen(command, env=self.environment | timers, start_new_session=True)
        until(lambda: (self.state / "recorder").exists() and (self.machine.hang or len(self.bundles()) > before))

    def hook(self, name, job=1, gpus=ALL_GPUS, status=0, **variables):
        environment = self.loader | {"SLURM_JOB_ID": str(job), "SLURM_CONF": str(self.slurm_conf)} | variables
        if gpus:
            environment = {"SLURM_JOB_GPUS": gpus, "CUDA_VISIBLE_DEVICES": gpus} | environment
        if name == "prolog":
            self._started[job] = int(time.time())
        done = subprocess.run([self.etc / "hooks" / name], env=environment, capture_output=True, text=True, timeout=30)
        assert done.returncode == status, done.stderr
        return done

    def bundles(self):
        """Everything in the spool, less what is being written."""
        paths = sorted(self.state.glob("spool/[0-9]*"))
        return [bundle.decode(path.read_bytes()) for path in paths]

    def hooks_recorded(self, job=1):
        return sorted(
            {
                hook_event.hook
                for spooled in self.bundles()
                for hook_event in spooled.hook_events
                if hook_event.job == str(job)
            }
        )

    def latest(self, index, name):
        """The recorder's latest reading of a GPU, from its ring."""
        location = f"pci/{self.machine.gpus[index].address}"
        values = [entry.values.get(location, {}).get(name) for entry in Ring(str(self.state / "ring.v1")).entries()]
        return next((value for value in reversed(values) if value is not None), None)

    def begin(self, job=1, gpus=ALL_GPUS, **variables):
        self.hook("prolog", job, gpus, **variables)
        until(lambda: "prolog" in self.hooks_recorded(job), every=0.02)

    def finish(self, state="FAILED", job=1, gpus=ALL_GPUS, **variables):
        """Runs the Epilog, and diagnoses the job from the spool."""
        end = int(time.time())
        self.hook("epilog", job, gpus, **variables)
        until(lambda: "epilog" in self.hooks_recorded(job), every=0.02)
        start = self._started[job]
        self._ended[job] = Attempt(
            "test", str(job), job, "job", "ana", 1000, state, start, start, end, ["n1"], exit_code=1
        )
        return self.report(job)

    def report(self, job):
        store = memory_store()
        for spooled in self.bundles():
            store.intake.add_bundle(bundle.encode(spooled), time.time())
        return msgspec.to_builtins(diagnose(job_case(store, (), self._ended[job], None, time.time()), signatures()))

    def one_shots(self):
        """The processes that our hooks left running, known by our own configuration's path."""
        pids = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if os.fsencode(self.config) + b"\0" in path.read_bytes():
                    pids.append(int(path.parent.name))
        return pids

    def close(self):
        self.machine.hang = None
        self.machine.save()
        for flag in self.machine.folder.glob("hang-*"):
            flag.unlink()
        if self.recorder and self.recorder.returncode is None:
            os.killpg(self.recorder.pid, signal.SIGKILL)  # a child that hangs would outlive it
            self.recorder.wait()
        until(lambda: not self.one_shots(), 150, 0.02)
