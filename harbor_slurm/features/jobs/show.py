"""Asks for jobs and prints them. It imports no click, so that `harbor-job ID` starts quickly."""

import sys
import time

from harbor_slurm import config
from harbor_slurm.commands.connection import ask, display
from harbor_slurm.commands.running import tell
from harbor_slurm.features.jobs.api import JobQuery

OUTPUT_PATIENCE = 5  # seconds, for the output of a job that has only just ended


def show_jobs(query: JobQuery) -> None:
    query.display, query.today = display(), int(time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)))
    settings, until = config.load(), time.monotonic() + OUTPUT_PATIENCE
    while (answer := ask(settings, "jobs", query)).get("awaits_output") and time.monotonic() < until:
        time.sleep(0.7)
    for note in answer["notes"]:
        tell(note)
    sys.stdout.write(answer["text"])
