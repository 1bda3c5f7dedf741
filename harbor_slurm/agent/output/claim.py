"""Whether this node may read a job's output, and ask Slurm where it is. No other call of a node reaches Slurm."""

import os
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from harbor_slurm.agent import state
from harbor_slurm.client import http
from harbor_slurm.config import Settings
from harbor_slurm.model.output_claim import SLURM_CALLS_A_MINUTE, OutputClaim
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.util import disk
from harbor_slurm.util.errors import HarborError

TIMEOUT = 10
UNGRANTED_AN_HOUR = 4  # while the server is out of reach: Slurm soon forgets where a job's output went


def claim(settings: Settings, call: JobEvent, located: bool = False) -> bool | None:
    """For a Prolog's call to follow the output, for an Epilog's to read it. None: not now. It can block."""
    if not settings.server:
        return located or _take_a_call(settings, SLURM_CALLS_A_MINUTE, 60) or None
    following = call.hook == "prolog"
    request = OutputClaim(call.node, call.job, following, located, max(time.time() - call.called, 0))
    try:
        answer = http.post(settings, "claim-output", msgspec.json.encode(request), TIMEOUT)
    except HarborError:
        stands_in = not following and call.node in call.hosts()[:2]
        return (stands_in and (located or _take_a_call(settings, UNGRANTED_AN_HOUR, 3600))) or None
    return None if answer is None else bool(answer)


def one_more_call(settings: Settings, call: JobEvent) -> bool:
    """Granted as for a job that is followed: whichever node is in charge, and only while the server answers."""
    return bool(claim(settings, replace(call, hook="prolog")))


def _take_a_call(settings: Settings, most: int, seconds: float) -> bool:
    """Counted in a file, which the recorder and the one-shot hooks share."""
    path = state.NodeDir(settings.state_dir).scheduler_calls
    with suppress(OSError):
        lock = disk.lock(f"{path}.lock", wait=True)
        assert lock is not None
        try:
            now = time.time()
            recent = [made for made in disk.recall(path, list[float]) or () if abs(now - made) < seconds]
            return len(recent) < most and disk.remember(path, [*recent, now])
        finally:
            os.close(lock)
    return False
