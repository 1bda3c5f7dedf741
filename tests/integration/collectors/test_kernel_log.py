"""The kernel log of the machine that runs the tests, which is only read."""

import os
import time

import pytest

from harbor_slurm.collectors.kernel_log import Cursor, KernelLog


def test_this_machines_real_log_can_be_followed():
    try:
        os.close(os.open("/dev/kmsg", os.O_RDONLY))
    except OSError:
        pytest.skip("/dev/kmsg cannot be read here")
    log = KernelLog("/", Cursor("boot"))
    gaps = log.read(time.time())[1]
    assert gaps == [] and log.fileno() is not None and log.cursor.position > 0
    log.close()
