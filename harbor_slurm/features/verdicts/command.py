"""`harbor annotate`: fetches verdicts from the server, and writes them to the scheduler with the caller's rights."""

import time
from datetime import datetime

import click
import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection, times
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.commands.running import tell
from harbor_slurm.features.verdicts import render
from harbor_slurm.features.verdicts.api import VerdictsQuery
from harbor_slurm.render.text import count
from harbor_slurm.schedulers import backend
from harbor_slurm.schedulers.base import Annotated, JobNote
from harbor_slurm.util.errors import BadInput, Unreachable

HOUR, WEEK = 3600, 7 * 86_400
CHECK_EVERY = 600  # a slurmctld that restarts puts back the old comments of the jobs that it still remembers


@click.command()
@click.option("-S", "--starttime", metavar="TIME", help="Jobs that ended since then. By default, in the last week.")
@click.option("--every", type=click.IntRange(1, CHECK_EVERY), metavar="SECONDS", help="Go on doing so.")
@json_option()
def annotate(starttime: str | None, every: int | None, as_json: bool) -> None:
    """Put each finished job's verdict into its AdminComment, for sacct. Needs `admin_comment: true`."""
    if every and starttime:
        raise click.UsageError("-S does not go with --every")
    since = times.parse(starttime, datetime.now()) if starttime else int(time.time()) - WEEK
    if every:
        _keep_annotating(every, as_json)
    else:
        _report(_annotate(since, set())[0], as_json)


def _keep_annotating(every: int, as_json: bool) -> None:
    """Annotates for ever. Most revisions come within minutes of a job's end, so the whole week is read only hourly."""
    done: set[int] = set()
    week_read, checked, last_error = 0, 0, ""
    while True:
        now = int(time.time())
        whole_week, check = abs(now - week_read) >= HOUR, abs(now - checked) >= CHECK_EVERY
        try:
            if whole_week:
                annotated, done = _annotate(now - WEEK, done)
                week_read = now
            else:
                annotated, seen = _annotate(now - HOUR - every, set() if check else done)
                done, checked = done | seen, now if check else checked
            last_error = ""
            if annotated.written or (whole_week and annotated.left_alone):
                _report(annotated, as_json)
        except Unreachable as error:
            if str(error) != last_error:
                tell(last_error := str(error))
        time.sleep(every)


def _annotate(since: int, done: set[int]) -> tuple[Annotated, set[int]]:
    """Writes the verdicts of jobs that ended since then, but not those whose hash is in `done`.

    Also returns the hashes of all the verdicts that it saw.
    """
    settings = config.load()
    if not settings.admin_comment:
        raise BadInput(f"{config.path_in_use()} does not allow this; add  admin_comment: true")
    annotated, seen, control = Annotated([], []), set[int](), backend.node_control(settings)
    after: tuple[int, int] | None = (max(since, 0), 0)
    while after:
        page = connection.ask(settings, VerdictsQuery(after))
        hashed = {hash(verdict): verdict for verdict in page.verdicts}
        notes = [
            JobNote(verdict.id, verdict.job_id, verdict.start, render.comment(verdict))
            for key, verdict in hashed.items()
            if key not in done
        ]
        for whole, part in zip(annotated, control.annotate(notes), strict=True):
            whole.extend(part)
        seen.update(hashed)
        after = page.next
    return annotated, seen


def _report(annotated: Annotated, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode({"schema": 1, **annotated._asdict()}))
        return
    click.echo(f"Wrote the verdict of {count(len(annotated.written), 'job')}.")
    if left := annotated.left_alone:
        click.echo(
            f"Left {count(len(left), 'job')} alone, such as {left[0]}: sacctmgr would alter the text that is there."
        )
