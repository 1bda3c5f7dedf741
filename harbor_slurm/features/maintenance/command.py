"""`harbor maintenance`."""

from datetime import datetime

import click

from harbor_slurm.commands import times
from harbor_slurm.commands.operator import Operator, operator_json, patiently, words_of
from harbor_slurm.commands.running import tell
from harbor_slurm.features.incidents.targets import resolve
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.schedulers import backend
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

ANSWER_WITHIN = 35  # seconds


@click.command()
@click.argument("which", required=False, metavar="[NODES]")
@click.option("--until", metavar="TIME", help="Begin now, and end then: 18:00, now+2hours, 2026-03-11T14:30.")
@click.option("--reason", metavar="TEXT", help="What the work is.")
@click.option("--end", is_flag=True, help="End it now, and list what came back worse.")
@operator_json
def maintenance(which: str | None, until: str | None, reason: str | None, end: bool, as_json: bool) -> None:
    """Cover planned work: the GPUs are released, recording goes on, and no incident opens. Alone, it lists."""
    from harbor_slurm.features.maintenance import render

    begins = until is not None
    if (begins and end) or (reason and not begins):
        raise click.UsageError("give --until, with a --reason if you like, or --end")
    if (begins or end) and not which:
        raise click.UsageError("name the nodes")
    operator = Operator(as_json)
    scheduler = backend.job_source(operator.settings)
    nodes, incident = resolve(operator, scheduler, which) if which else ([], None)
    if incident:
        raise BadInput(f"{scheduler.name} has no node {which!r}")
    ends = None if until is None else times.parse(until, datetime.now())
    reply = operator.ask(MaintenanceRequest(nodes, ends, end, words_of(reason)))
    again = MaintenanceRequest(ids=[window.id for window in reply.windows])
    if end or (begins and reply.holding):
        click.echo("Waiting for the nodes' snapshots..." if end else "Waiting for the GPUs to be released...", err=True)
        reply = patiently(
            lambda: operator.ask(again),
            lambda reply: all(window.state == "ended" for window in reply.windows) if end else not reply.holding,
            ANSWER_WITHIN,
        )
    operator.say(render.windows(reply, operator.display).rstrip())
    if begins:
        if reply.holding:
            tell(f"the recorder of {hostlist.compress(reply.holding)} has not yet said that it let go of the GPUs")
        operator.say(
            f"\nThis drains nothing: {scheduler.name} starts jobs there unless the nodes are drained or reserved."
        )
    operator.report(reply.windows)
