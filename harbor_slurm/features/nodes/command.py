"""`harbor nodes` and `harbor accept`."""

import json

import click
import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.features.nodes.api import AcceptRequest, ExcludeQuery, HealthQuery
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import HarborError


@click.command()
@click.argument("which", required=False, metavar="[NODE]")
@click.option("--exclude-list", is_flag=True, help="Print the nodes to avoid, as a hostlist for sbatch --exclude.")
@json_option("Print a list of nodes, each with its devices.")
def nodes(which: str | None, exclude_list: bool, as_json: bool) -> None:
    """Show the fleet's health, or one node's devices. NODE may be a hostlist."""
    settings, named = config.load(), hostlist.expand(which or "")
    if exclude_list:
        avoid = hostlist.compress(connection.ask(settings, ExcludeQuery(named)))
        if as_json:
            print_json({"schema": 1, "exclude": avoid})
        else:
            click.echo(avoid)
        return
    query = HealthQuery(named, _known_to_the_scheduler(settings), fold_healthy=not as_json)
    if as_json:
        print_json(connection.ask_for_json(settings, query))
        return
    from harbor_slurm.features.nodes import render

    health, display = connection.ask(settings, query), connection.display()
    click.echo(render.node(health[0], display) if len(named) == 1 else render.fleet(health, display), nl=False)


def _known_to_the_scheduler(settings: config.Settings) -> list[str]:
    """Returns no nodes if the scheduler does not answer, since that is when the fleet's health is most wanted."""
    from harbor_slurm.schedulers.backend import job_source

    try:
        return list(job_source(settings).nodes(timeout=3))
    except HarborError:
        return []


@click.command()
@click.argument("node")
@click.argument("device", required=False)
@click.option("--reason", default="", metavar="TEXT", help="Why it is as it should be.")
@click.option("--undo", is_flag=True, help="Withdraw what was accepted.")
@json_option()
def accept(node: str, device: str | None, reason: str, undo: bool, as_json: bool) -> None:
    """Accept a node's deviations from what is expected, or one DEVICE's. Anything worse is still a finding."""
    changed = connection.ask(config.load(), AcceptRequest(node, device, reason, undo))
    if as_json:
        key = "withdrawn" if undo else "accepted"
        click.echo(json.dumps({"schema": 1, "node": node, key: msgspec.to_builtins(changed)}))
        return
    from harbor_slurm.features.nodes import render

    for deviation in changed:
        click.echo(render.accepted(node, deviation, undo))
