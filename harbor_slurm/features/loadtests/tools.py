"""Finds the load tools on this node, and runs a program under a time limit."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import builtin

MOST_OUTPUT = 64 << 20
CANNOT_START = 127  # as the shell and the loader have it
WHAT_TO_INSTALL = (
    "install DCGM, nccl-tests, gpu-burn or PyTorch there, and if it is not on the PATH, give its path under `load` in "
    "harbor.yaml"
)


@dataclass
class Output:
    text: str
    status: int | None  # None: it was stopped at its time limit

    @property
    def last_words(self) -> str:
        return "".join(self.text.strip().splitlines()[-1:]).strip()[:200]


def find(setting: bool | str, *names: str) -> str | None:
    if isinstance(setting, str):
        return setting
    return next(filter(None, map(shutil.which, names)), None) if setting else None


def run(
    command: Sequence[str], limit: float, folder: str | None = None, environment: Mapping[str, str] | None = None
) -> Output:
    # A file and not a pipe, which a stuck descendant would hold open.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            return Output(f"{command[0]}: {error.strerror}", CANNOT_START)
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        output.seek(0)
        return Output(output.read(MOST_OUTPUT).decode(errors="replace"), status)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.terminate()  # srun then cancels what it started
        process.wait(5)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


def run_builtin(load: LoadSettings, limit: float, *arguments: str) -> Output | None:
    """In the first Python that has PyTorch. None if none has."""
    pythons = [find(load.python, "python3"), sys.executable if load.python is True else None]
    for python in dict.fromkeys(filter(None, pythons)):
        output = run([python, builtin.__file__, *arguments], limit)
        if builtin.MARK in output.text or output.status is None:
            return output
    return None


def all_reduce_command(path: str, gpus: int) -> list[str]:
    return [path, "-b", "128M", "-e", "1G", "-f", "2", "-g", str(gpus), "-c", "1"]
