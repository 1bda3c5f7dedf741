"""`harbor offenders`."""

import click

from harbor_slurm import config
from harbor_slurm.commands import connection, times
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.features.offenders.api import OffendersQuery


@click.command()
@click.option("-S", "--starttime", metavar="TIME", help="Jobs that ended since then. By default, 30 days before -E.")
@click.option("-E", "--endtime", metavar="TIME", help="Jobs that ended until then. By default, now.")
@click.option("--groups", is_flag=True, help="Also name nodes that ran the same jobs and cannot be told apart.")
@json_option()
def offenders(starttime: str | None, endtime: str | None, groups: bool, as_json: bool) -> None:
    """List nodes on which unrelated jobs fail more than their share. They are suspects, from accounting alone."""
    from harbor_slurm.features.offenders import render

    reply = connection.ask(config.load(), OffendersQuery(*times.period(starttime, endtime)))
    if as_json:
        print_json(render.for_json(reply, groups))
    else:
        click.echo(render.report(reply, groups, connection.display()), nl=False)
