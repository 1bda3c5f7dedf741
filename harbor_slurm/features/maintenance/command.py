"""`harbor maintenance`."""

from datetime import datetime

import click

from harbor_slurm.commands import times
from harbor_slurm.commands.running import tell
from harbor_slurm.features.drain.operator import Operator, operator_json, patiently, words_of
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

ANSWER_WITHIN = 35


@click.command()
@click.argument("which", required=False, metavar="[NODES]")
@click.option("--until", metavar="TIME", help="Begin now, and end then: 18:00, now+2hours, 2026-03-11T14:30.")
@click.option("--reason", metavar="TEXT", help="What the work is.")
@click.option("--end", is_flag=True, help="End it now, and list what came back worse.")
@operator_json
def maintenance(which: str | None, until: str | None, reason: str | None, end: bool, as_json: bool) -> None:
    """Cover planned work: the GPUs are released, recording goes on, and no incident opens. Alone, it lists."""
    begins = until is not None
    if (begins and end) or (reason and not begins):
        raise click.UsageError("give --until, with a --reason if you like, or --end")
    if (begins or end) and not which:
        raise click.UsageError("name the nodes")
    operator = Operator(as_json)
    nodes, incident = operator.named(which) if which else ([], None)
    if incident:
        raise BadInput(f"Slurm has no node {which!r}")
    ends = None if until is None else times.parse(until, datetime.now())
    answer = operator.ask("maintenance", MaintenanceRequest(nodes, ends, end, words_of(reason), operator.display))
    again = MaintenanceRequest(ids=[window["id"] for window in answer["windows"]], display=operator.display)
    if end or (begins and answer["holding"]):
        click.echo("Waiting for the nodes' snapshots..." if end else "Waiting for the GPUs to be released...", err=True)
        answer = patiently(
            lambda: operator.ask("maintenance", again),
            lambda it: all(window["state"] == "ended" for window in it["windows"]) if end else not it["holding"],
            ANSWER_WITHIN,
        )
    operator.say(answer["text"].rstrip())
    if begins:
        if answer["holding"]:
            tell(f"the recorder of {hostlist.compress(answer['holding'])} has not yet said that it let go of the GPUs")
        operator.say("\nThis drains nothing: Slurm starts jobs there unless the nodes are drained or reserved.")
    operator.report(answer["windows"])
