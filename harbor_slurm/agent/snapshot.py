"""Makes the samples that tell why a collector gave none. The one-shot hook imports this before it answers."""

from __future__ import annotations

import time

from harbor_slurm.collectors.child import Child
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.backend import BY_SOURCE
from harbor_slurm.model import locations

STUCK_AFTER = 20  # seconds in one call; 200 programs that opened the driver at once took 12 s
STUCK = f"one call has not returned in {STUCK_AFTER} s"


def unanswered(source: str, why: str, at: float | None = None) -> Sample:
    """Returns a sample whose only content is a gap for the whole source."""
    sample = Sample(source, at or time.time())
    sample.gap(locations.NODE, source, why)
    return sample


def unstarted(source: str, error: OSError) -> Sample:
    return unanswered(source, f"no process could be started to read {source}: {error.strerror}")


def hang(source: str, at: float) -> Sample:
    """Returns the sample of a source that has stopped answering. For a GPU driver, that is itself evidence."""
    sample = unanswered(source, f"{source} stopped answering", at)
    if source in BY_SOURCE:
        sample.values[locations.DRIVER] = {"driver.hung": 1}
    return sample


def finish(child: Child, source: str, stuck_after: float = STUCK_AFTER) -> list[Sample]:
    """Returns the child's sample, or why it has none yet, and ends the child."""
    try:
        if child.wait(0):
            return [child.receive() or unanswered(source, f"reading {source} crashed")]
        if child.hung():
            return [hang(source, child.stalled_since), hang(source, time.time())]
        stuck = f": {STUCK}" if child.stalled >= stuck_after else ""
        return [unanswered(source, f"{source} did not answer in time{stuck}")]
    finally:
        child.end()
