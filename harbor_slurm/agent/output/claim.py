"""Gets the server's leave to read a job's output and to ask the scheduler where it is.

A node calls the scheduler only under such a claim, so that a fleet cannot overload it.
"""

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
UNGRANTED_AN_HOUR = 4  # while the server is out of reach: the scheduler soon forgets where a job's output went


def claim(settings: Settings, call: JobEvent, located: bool = False) -> bool | None:
    """Returns whether this node may follow a starting job's output, or read an ended one's. None means "not now".

    With `located`, the paths are known and the scheduler need not be asked. It can block.
    """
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
    """Returns whether the scheduler may be asked once more, whichever node is in charge. It needs the server."""
    return bool(claim(settings, replace(call, hook="prolog")))


def _take_a_call(settings: Settings, most: int, seconds: float) -> bool:
    """Counts one call, unless `most` were made within `seconds`. The recorder and the hooks count in one file."""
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
