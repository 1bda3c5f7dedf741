"""`harbor doctor`."""

import sys

import click

from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json


@click.command()
@json_option()
def doctor(as_json: bool) -> None:
    """Check each link of the install, and show what is covered. Exits 1 on a fault."""
    from harbor_slurm.features.doctor import render
    from harbor_slurm.features.doctor.run_checks import run_checks

    report = run_checks()
    if as_json:
        print_json(report)
    else:
        click.echo(render.report(report, connection.display()), nl=False)
    sys.exit(1 if any(check.status == "fault" for check in report.checks) else 0)
