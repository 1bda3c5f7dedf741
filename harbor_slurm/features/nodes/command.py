"""`harbor nodes` and `harbor accept`."""

import json
from contextlib import suppress

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.features.nodes.api import AcceptRequest, FleetQuery
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import HarborError


@click.command()
@click.argument("which", required=False, metavar="[NODE]")
@click.option("--exclude-list", is_flag=True, help="Print the nodes to avoid, as a hostlist for sbatch --exclude.")
@json_option("Print a list of nodes, each with its devices.")
def nodes(which: str | None, exclude_list: bool, as_json: bool) -> None:
    """Show the fleet's health, or one node's devices. NODE may be a hostlist."""
    from harbor_slurm.schedulers.slurm.interface import connect

    settings, in_slurm = config.load(), []
    with suppress(HarborError):  # so that a node which has never been heard from is missed
        in_slurm = [] if exclude_list else list(connect(settings.slurm_backend).nodes(timeout=3))
    query = FleetQuery(hostlist.expand(which or ""), in_slurm, exclude_list, as_json, connection.display())
    click.echo(connection.ask(settings, "nodes", query)["text"], nl=False)


@click.command()
@click.argument("node")
@click.argument("device", required=False)
@click.option("--reason", default="", metavar="TEXT", help="Why it is as it should be.")
@click.option("--undo", is_flag=True, help="Withdraw what was accepted.")
@json_option()
def accept(node: str, device: str | None, reason: str, undo: bool, as_json: bool) -> None:
    """Accept a node's deviations from what is expected, or one DEVICE's. Anything worse is still a finding."""
    from harbor_slurm.render.phrases import setting
    from harbor_slurm.render.text import safe

    changed = connection.ask(config.load(), "accept", AcceptRequest(node, device, reason, undo))
    if as_json:
        click.echo(json.dumps({"schema": 1, "node": node, "withdrawn" if undo else "accepted": changed}))
    done = "Withdrawn" if undo else "Accepted"
    for one in () if as_json else changed:
        click.echo(safe(f"{done} for {one['device']} on {node}: {setting(one['name'], one['value'])}"))
