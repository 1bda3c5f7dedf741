"""Decides which node reads a job's output, and how often nodes may ask the scheduler where that is."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.model.output_claim import SLURM_CALLS_A_MINUTE, OutputClaim

FOR_ANY_JOB = 200  # of the calls in a minute; the rest are kept for failed and long jobs
LONG = 600  # seconds
SAME_END = 30  # seconds between the Epilogs of one attempt
CLAIM_LASTS = 400  # seconds, which is longer than a node goes on asking


class _Held(NamedTuple):
    node: str
    ended: float
    since: float


class OutputClaims:
    """Grants each attempt's output to the first node that claims it. It lives in the server's memory."""

    def __init__(self, attempts_of: Callable[[str], Sequence[Attempt]], clock: Callable[[], float] = time.time) -> None:
        self._attempts_of, self._clock = attempts_of, clock
        self._held: OrderedDict[str, _Held] = OrderedDict()
        self._calls: deque[float] = deque()
        self._lock = threading.Lock()

    def answer(self, claim: OutputClaim) -> bool | None:
        """Returns True if the node may read the output, False if another node has it, and None to ask again later."""
        with self._lock:
            now = self._clock()
            while self._held and abs(now - next(iter(self._held.values())).since) >= CLAIM_LASTS:
                self._held.popitem(last=False)
            held, ended = self._held.get(claim.job), now - claim.waited
            if held and held.node != claim.node and abs(ended - held.ended) < SAME_END and not claim.following:
                return False
            if not claim.located and not self._take_a_call(claim.job, now):
                return None
            if not claim.following:
                self._held[claim.job] = _Held(claim.node, ended, now)
                self._held.move_to_end(claim.job)
            return True

    def _take_a_call(self, job: str, now: float) -> bool:
        """Counts one call to the scheduler, if this minute has one left for such a job."""
        while self._calls and abs(now - self._calls[0]) >= 60:
            self._calls.popleft()
        made = len(self._calls)
        if made >= SLURM_CALLS_A_MINUTE or (made >= FOR_ANY_JOB and not self._matters(job, now)):
            return False
        self._calls.append(now)
        return True

    def _matters(self, job: str, now: float) -> bool:
        """Returns whether the job failed or ran long, which makes its output worth a scarce call."""
        return any(
            (attempt.finished and attempt.outcome is not Outcome.COMPLETED)
            or (attempt.end or now) - attempt.start >= LONG
            for attempt in self._attempts_of(job)
            if attempt.start
        )
