"""`harbor incidents` and `harbor dismiss`."""

from datetime import datetime

import click
import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection, times
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.commands.operator import Operator, operator_json, words_of
from harbor_slurm.commands.running import tell
from harbor_slurm.features.incidents.api import Dismissal, IncidentQuery
from harbor_slurm.features.incidents.targets import incident_id


@click.command()
@click.argument("which", required=False, metavar="[ID]")
@click.option("-a", "--all", "everything", is_flag=True, help="Also those that are closed or dismissed.")
@click.option("-S", "--since", metavar="TIME", help="As --all, from then on.")
@click.option("--watch", is_flag=True, help="List the suspects of unconfirmed failures, of the last week.")
@click.option("--audit", is_flag=True, help="Print the audit log, of the last week.")
@json_option("Print a list.")
def incidents(which: str | None, everything: bool, since: str | None, watch: bool, audit: bool, as_json: bool) -> None:
    """List the open incidents, or show one with its proof and history."""
    if (which is not None) + watch + audit > 1:
        raise click.UsageError("give one of an ID, --watch and --audit")
    query = IncidentQuery(
        None if which is None else incident_id(which),
        times.parse(since, datetime.now()) if since is not None else 0 if everything else None,
        "watch" if watch else "audit" if audit else "incidents",
    )
    if as_json:
        lists = msgspec.json.decode(connection.ask_for_json(config.load(), query))
        _tell_each(lists["alert_failures"])
        print_json(lists["watched" if watch else "audit" if audit else "incidents"])
    else:
        from harbor_slurm.features.incidents import render

        reply = connection.ask(config.load(), query)
        _tell_each(reply.alert_failures)
        click.echo(render.report(query, reply, connection.display()), nl=False)


def _tell_each(messages: list[str]) -> None:
    for message in messages:
        tell(message)


@click.command()
@click.argument("which", metavar="ID")
@click.option("--reason", metavar="TEXT", required=True, help="Why it needs no repair.")
@operator_json
def dismiss(which: str, reason: str, as_json: bool) -> None:
    """Close an incident without a repair. It opens again only if the fault happens anew."""
    if not words_of(reason):
        raise click.UsageError("--reason is empty")
    operator = Operator(as_json)
    reply = operator.ask(Dismissal(incident_id(which), words_of(reason)))
    operator.say(f"Incident {which} is dismissed.")
    if reply.drained:
        node = reply.incident.finding.node
        operator.say(f"{node} is still drained: harbor verify {node}, then harbor resume {node}")
    operator.report(reply.incident)
