"""Finds the load tools on this node, and knows how to start them."""

import shutil
import sys

from harbor_slurm.config.load_tests import LoadSettings
from harbor_slurm.features.loadtests import builtin
from harbor_slurm.util.process import Output, run

WHAT_TO_INSTALL = (
    "install DCGM, nccl-tests, gpu-burn or PyTorch there, and if it is not on the PATH, give its path under `load` in "
    "harbor.yaml"
)


def find(setting: bool | str, *names: str) -> str | None:
    """Returns a tool's path: the setting if that is one, else the first name on the PATH unless the tool is off."""
    if isinstance(setting, str):
        return setting
    return next(filter(None, map(shutil.which, names)), None) if setting else None


def run_builtin(load: LoadSettings, limit: float, *arguments: str) -> Output | None:
    """Runs the built-in test in the first Python that has PyTorch. Returns None if none has."""
    pythons = [find(load.python, "python3"), sys.executable if load.python is True else None]
    for python in dict.fromkeys(filter(None, pythons)):
        output = run([python, builtin.__file__, *arguments], limit)
        if builtin.PREFIX in output.text or output.status is None:
            return output
    return None
