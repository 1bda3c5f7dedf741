"""`harbor summary`."""

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json

TIMEOUT = 1800  # the server may have to evaluate every node


@click.command()
@click.option("--mail", "by_mail", is_flag=True, help="Send it to the addresses in harbor.yaml.")
@json_option()
def summary(by_mail: bool, as_json: bool) -> None:
    """Sum up the fleet's last day: what awaits a decision, what was lost, and what is wearing out."""
    from harbor_slurm.features.summary import mailing, render
    from harbor_slurm.features.summary.api import SummaryQuery

    settings, display = config.load(), connection.display()
    recipients = mailing.recipients(settings) if by_mail else ()
    reply = connection.ask(settings, SummaryQuery(by_mail), TIMEOUT)
    if as_json:
        print_json(render.with_gaps(reply, display))
    elif not by_mail:
        click.echo(render.report(reply, display).text, nl=False)
    if by_mail:
        mailing.send(settings, recipients, reply, display)
