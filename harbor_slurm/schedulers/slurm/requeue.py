"""Requeues other users' jobs, and never at the cost of their logs, which Slurm truncates when a job starts again."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from harbor_slurm.model.job_outcome import Outcome
from harbor_slurm.schedulers.base import Requeued
from harbor_slurm.schedulers.slurm import control, job_logs, log_copies
from harbor_slurm.util.errors import HarborError, Refused
from harbor_slurm.util.printable import safe

STOPS_WITHIN = 35  # KillWait is 30 s by default


class Requeuer:
    """Requeues some jobs, and remembers whose copied logs have yet to be completed."""

    def __init__(self, say: Callable[[str], None], warn: Callable[[str], None]) -> None:
        self._say, self._warn = say, warn
        self._stopping: list[tuple[job_logs.JobLogs, log_copies.Copies]] = []

    def requeue(self, jobs: Sequence[str]) -> Requeued:
        # A heterogeneous job is requeued once, through the first component, which has its script.
        leaders = {job: re.sub(r"\+[0-9]+$", "+0", job) for job in jobs}
        done = {leader for leader in dict.fromkeys(leaders.values()) if self._requeue(leader)}
        return Requeued([job for job in jobs if leaders[job] in done], self._complete_copies)

    def _requeue(self, job: str) -> bool:
        try:
            control.check_requeueable(job)
            logs = job_logs.at_risk(job)
            copies = log_copies.make(logs)
            new_paths = _divert_uncopied(logs, copies)
            control.requeue(job)
        except HarborError as error:
            self._warn(f"job {job} was not requeued: {safe(error)}")
            return False
        self._say(f"Job {job} is back in the queue.")
        try:
            job_logs.redirect(job, new_paths)
        except HarborError as error:
            remedy = f"`scontrol hold {job}` prevents that"
            self._warn(f"job {job} will overwrite its log when it starts again; {remedy}: {error}")
        else:
            for path in dict.fromkeys(new_paths.values()):
                self._say(f"  Its log stays as it is, and its next run writes to {safe(path)}")
        if made := sorted(copies.made.values()):
            self._say(f"  Its log is kept as {safe(made[0])}" + f", and {len(made) - 1} more" * (len(made) > 1))
            self._stopping.append((logs, copies))
        return True

    def _complete_copies(self) -> None:
        """Adds to each copy what its job printed after it was told to stop, such as a note of its checkpoint."""
        give_up = time.monotonic() + STOPS_WITHIN
        for logs, copies in self._stopping:
            with suppress(HarborError):
                while (state := control.job_state(logs.job)) is Outcome.STOPPING and time.monotonic() < give_up:
                    time.sleep(0.5)
                if state in (Outcome.STOPPING, Outcome.PENDING):  # or else the files may be the next run's
                    log_copies.complete(logs, copies)


def _divert_uncopied(logs: job_logs.JobLogs, copies: log_copies.Copies) -> dict[str, str]:
    """Returns new StdOut and StdErr paths for the logs that could not be copied, or refuses the requeue."""
    new_paths: dict[str, str] = {}
    for path, why in copies.missed.items():
        try:
            new_paths |= job_logs.elsewhere(logs, path)
        except Refused as error:
            anyway = f"`scontrol requeue {logs.job}` does it regardless"
            raise Refused(f"its next run would overwrite {path}: {why}, and {error}. {anyway}") from None
    return new_paths
