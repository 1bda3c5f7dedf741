"""Asks for jobs and prints them. It does without click, so that `harbor-job ID` starts quickly."""

import sys
import time
from collections.abc import Callable
from typing import Any

import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.running import tell
from harbor_slurm.features.jobs.api import JobQuery, JobsReply, TableQuery, TableReply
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

    def ask(request: JobQuery | TableQuery) -> JobsReply | TableReply:
        reply: JobsReply | TableReply = connection.ask(settings, request)
        while reply.awaits_output and time.monotonic() < give_up:
            time.sleep(ASK_EVERY)
            reply = connection.ask(settings, request)
        if reply.notes:
            from harbor_slurm.features.jobs import render

            for note in reply.notes:
                tell(render.note(note))
        return reply

    sys.stdout.write(text_of(ask, query, Layout(display=connection.display(), **options)))


def text_of(ask: Callable[[Any], Any], query: JobQuery, layout: Layout) -> str:
    """Gets what the layout needs through `ask`, and returns it as JSON, as a table or as full reports."""
    if not query.ids or layout.columns is not None or layout.parsable or not layout.header:
        from harbor_slurm.features.jobs import columns, table

        chosen = columns.parse(layout.columns)  # a wrong column is an error with --json too
        if not layout.json:
            rows = ask(TableQuery(query, [name for name, _ in chosen])).rows
            return table.render(rows, chosen, layout.display, layout.parsable, layout.header)
    if layout.json:
        return msgspec.json.format(msgspec.json.encode(ask(query).diagnoses)).decode() + "\n"
    from harbor_slurm.features.jobs import render

    return render.reports(ask(query), layout.display, layout.verbose)
