"""Asks for jobs and prints them. It does without click, so that `harbor-job ID` starts quickly."""

import sys
import time
from collections.abc import Callable
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.running import tell
from harbor_slurm.features.jobs.api import JobQuery, JobsReply, TableQuery, TableReply, UndecodedJobsReply
from harbor_slurm.render.display import Display

OUTPUT_PATIENCE, ASK_EVERY = 5, 0.7  # seconds, for the output of a job that has only just ended


class Layout(msgspec.Struct, frozen=True):
    """The options that say how jobs are printed, as against which jobs."""

    json: bool = False
    columns: str | None = None
    parsable: bool = False
    header: bool = True
    verbose: bool = False
    display: Display = Display()


def show_jobs(query: JobQuery, **options: Any) -> None:
    """Prints the jobs for the caller's terminal. `options` are fields of `Layout`."""
    query.today = int(time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1)))
    settings, give_up = config.load(), time.monotonic() + OUTPUT_PATIENCE

    def ask(request: JobQuery | TableQuery, reply_type: type) -> Any:
        while True:
            reply = connection.send(settings, request.operation, request, reply_type=reply_type)
            if not reply.awaits_output or time.monotonic() >= give_up:
                break
            time.sleep(ASK_EVERY)
        if reply.notes:
            from harbor_slurm.features.jobs import render

            for note in reply.notes:
                tell(render.note(note))
        return reply

    sys.stdout.write(text_of(ask, query, Layout(display=connection.display(), **options)))


def text_of(ask: Callable[[Any, type], Any], query: JobQuery, layout: Layout) -> str:
    """Returns the jobs as JSON, as a table or as full reports. `ask` takes a request and the type of its reply."""
    if not query.ids or layout.columns is not None or layout.parsable or not layout.header:
        from harbor_slurm.features.jobs import columns, table

        chosen = columns.parse(layout.columns)  # a wrong column is an error with --json too
        if not layout.json:
            rows = ask(TableQuery(query, [name for name, _ in chosen]), TableReply).rows
            return table.render(rows, chosen, layout.display, layout.parsable, layout.header)
    if layout.json:
        diagnoses = bytes(ask(query, UndecodedJobsReply).diagnoses)
        return msgspec.json.format(diagnoses).decode() + "\n"
    from harbor_slurm.features.jobs import render

    return render.reports(ask(query, JobsReply), layout.display, layout.verbose)
