"""`harbor offenders`."""

import click

from harbor_slurm import config
from harbor_slurm.cli import centre, times
from harbor_slurm.cli.json_output import json_option
from harbor_slurm.transport.offenders import OffendersQuery


@click.command()
@click.option("-S", "--starttime", metavar="TIME", help="Jobs that ended since then. By default, 30 days before -E.")
@click.option("-E", "--endtime", metavar="TIME", help="Jobs that ended until then. By default, now.")
@click.option("--groups", is_flag=True, help="Also name nodes that ran the same jobs and cannot be told apart.")
@json_option()
def offenders(starttime: str | None, endtime: str | None, groups: bool, as_json: bool) -> None:
    """List nodes on which unrelated jobs fail more than their share. They are suspects, from accounting alone."""
    since, until = times.period(starttime, endtime)
    query = OffendersQuery(since, until, groups, as_json, centre.display())
    click.echo(centre.ask(config.load(), "offenders", query)["text"], nl=False)
