"""What a hook runs when there is no recorder: read NVML, release the hook, then do the rest detached.

Until the hook is released, this imports no more than pynvml.
"""

from __future__ import annotations

import fcntl
import os
import sys
import time

from harbor_slurm.node import snapshot
from harbor_slurm.node.child import HUNG_AFTER_STARTING, Child
from harbor_slurm.node.sample import Ask, Sample

PATIENCE = 2 * HUNG_AFTER_STARTING


def main() -> None:
    config_path, state_dir, seconds, *words = sys.argv[1:]
    os.setsid()  # Slurm ends what stays in the hook's process group
    os.chdir("/")
    hook, called = words[0], float(words[1])
    now = time.time()
    left = float(seconds) - 0.1 - (now - called if "." in words[1] else 0)  # old bash tells whole seconds
    if hook not in ("prolog", "epilog"):
        _release_hook()
    samples = _read_nvml(state_dir, max(left, 0.1), may_go_on=hook != "epilog")
    _release_hook()

    from harbor_slurm.node import worker

    worker.run(config_path, words, samples, now)


def _read_nvml(state_dir: str, seconds: float, may_go_on: bool) -> list[Sample]:
    """After an Epilog the GPUs may be reset, so there a slow NVML is dropped at the deadline."""
    from harbor_slurm.node.collectors.nvml import SOURCE, NvmlCollector

    until = time.monotonic() + seconds
    try:
        lock = _take_turn(f"{state_dir}/node/nvml.lock", until)
    except TimeoutError:
        return [snapshot.unanswered(SOURCE, "an earlier reading of NVML has not ended")]
    child = Child(NvmlCollector, lock)
    if lock is not None:
        os.close(lock)  # the child has it now, for as long as it lives
    child.ask(Ask())
    if may_go_on and not child.wait(until - time.monotonic()):
        _release_hook()
        return snapshot.finish(child, SOURCE, PATIENCE)
    return snapshot.finish(child, SOURCE, until - time.monotonic())


def _take_turn(path: str, until: float) -> int | None:
    """One reader at a time, so that a hung driver collects one stuck process and not one for each job."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    while True:
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return fd
        except BlockingIOError:
            if time.monotonic() >= until:
                raise TimeoutError from None
            time.sleep(0.005)


def _release_hook() -> None:
    """The hook waits for the end of our output."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
