"""Requeues a drained node's jobs, and never at the cost of their logs."""

import re
import time
from collections.abc import Callable
from contextlib import suppress

from harbor_slurm.agent.output import log_copies
from harbor_slurm.commands.running import tell
from harbor_slurm.render.text import safe
from harbor_slurm.schedulers.slurm import control, job_logs
from harbor_slurm.util.errors import HarborError, Refused

STOPS_WITHIN = 35  # KillWait is 30 s by default


class Requeuer:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._outcomes: dict[str, bool] = {}
        self._stopping: list[tuple[job_logs.JobLogs, log_copies.Copies]] = []

    def requeue(self, job: str) -> bool:
        leader = re.sub(r"\+[0-9]+$", "+0", job)  # of a heterogeneous job, which has its script
        if leader not in self._outcomes:
            self._outcomes[leader] = self._requeue(leader)
        return self._outcomes[leader]

    def _requeue(self, job: str) -> bool:
        try:
            control.check_requeueable(job)
            logs = job_logs.at_risk(job)
            copies = log_copies.make(logs)
            moved = _in_place_of_copies(logs, copies)
            control.requeue(job)
        except HarborError as error:
            tell(f"job {job} was not requeued: {safe(error)}")
            return False
        self._say(f"Job {job} is back in the queue.")
        try:
            job_logs.redirect(job, moved)
        except HarborError as error:
            tell(f"job {job} will overwrite its log when it starts again; `scontrol hold {job}` prevents that: {error}")
        else:
            for path in dict.fromkeys(moved.values()):
                self._say(f"  Its log stays as it is, and its next run writes to {safe(path)}")
        if made := sorted(copies.made.values()):
            self._say(f"  Its log is kept as {safe(made[0])}" + f", and {len(made) - 1} more" * (len(made) > 1))
            self._stopping.append((logs, copies))
        return True

    def finish(self) -> None:
        """A job's last words, such as of a checkpoint, come after it is told to stop."""
        give_up = time.monotonic() + STOPS_WITHIN
        for logs, copies in self._stopping:
            with suppress(HarborError):
                while (state := control.job_state(logs.job)) == "COMPLETING" and time.monotonic() < give_up:
                    time.sleep(0.5)
                if state in ("COMPLETING", "PENDING"):  # else the files may be the next run's
                    log_copies.complete(logs, copies)


def _in_place_of_copies(logs: job_logs.JobLogs, copies: log_copies.Copies) -> dict[str, str]:
    moved: dict[str, str] = {}
    for path, why in copies.missed.items():
        try:
            moved |= job_logs.elsewhere(logs, path)
        except Refused as error:
            anyway = f"`scontrol requeue {logs.job}` does it regardless"
            raise Refused(f"its next run would overwrite {path}: {why}, and {error}. {anyway}") from None
    return moved
