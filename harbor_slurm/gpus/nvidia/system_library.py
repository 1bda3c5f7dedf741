"""Tells a driver that does not work from a caller who has brought the wrong library, such as CUDA's stub."""

import os
import re
import subprocess
import sys

from harbor_slurm.gpus.nvidia.nvml import NO_ATTACH

_START = f"import ctypes, sys; sys.exit(bool(ctypes.CDLL(sys.argv[1]).nvmlInitWithFlags({NO_ATTACH})))"
TIMEOUT = 5


def only_the_callers_fails() -> bool:
    """Returns whether the machine's own library starts, where the one on LD_LIBRARY_PATH did not."""
    if not os.environ.get("LD_LIBRARY_PATH"):
        return False
    try:
        known = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True, timeout=TIMEOUT).stdout
        return any(
            subprocess.run([sys.executable, "-IS", "-c", _START, path], capture_output=True, timeout=TIMEOUT).returncode
            == 0
            for path in re.findall(r"^\s*libnvidia-ml\.so\.1 .*=> (.+)$", known, re.M)[:2]
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
