"""A simulated job's output file, read by the real follower's code."""

import os
from pathlib import Path

from harbor_slurm.agent.output import progress
from harbor_slurm.model.progress import Progress
from harbor_slurm.parsers.speed import throughput_formats


class SimulatedOutput:
    """One job's stdout."""

    def __init__(self, path: Path, started: float) -> None:
        self._path, self._started = path, started
        self._cursor = progress.Cursor([str(path)])
        path.write_text("")

    def print_and_read(self, printed: str, now: float) -> Progress:
        """Appends what the job printed, and returns the progress that the follower finds."""
        if printed:
            with open(self._path, "a") as file:
                file.write(printed)
            os.utime(self._path, (now, now))
        return progress.since_last_read(self._cursor, self._started, now, throughput_formats.load(()))
