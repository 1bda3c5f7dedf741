"""Judges speed from loose files: a log against its own earlier part, and the latest job against the others."""

from collections.abc import Sequence

from harbor_slurm.diagnosis.speed import assess, summary
from harbor_slurm.evidence.speed import Speed, Summary
from harbor_slurm.explain.files_case import progress
from harbor_slurm.readers.recognise import Contents


def files_speed(files: Sequence[Contents], now: float) -> Speed | None:
    """Times are as the logs give them, like all others in the case of these files."""
    earlier: dict[str, Summary] = {}
    speed = None
    for job, run in progress(files, now).items():
        # The tasks of one array are often a sweep over settings.
        others = {other: told for other, told in earlier.items() if other.split("_")[0] != job.split("_")[0]}
        speed = assess(run, others)
        if told := summary(run, speed):
            earlier[job] = told
    return speed
