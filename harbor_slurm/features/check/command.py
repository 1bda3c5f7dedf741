"""`harbor check`."""

import sys

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json


@click.command()
@json_option()
def check(as_json: bool) -> None:
    """Judge this machine now. Exits 1 if it has a fault."""
    from harbor_slurm.cases.mount_names import for_this_user
    from harbor_slurm.features.check.local_check import check_this_machine
    from harbor_slurm.render import devices, reports

    settings = config.load()
    node, diagnosis = check_this_machine(settings, connection.asker_of_background(settings))
    node, diagnosis = for_this_user(node), for_this_user(diagnosis)
    if as_json:
        print_json(diagnosis)
    else:
        click.echo(
            reports.render(
                "check/check", connection.display(), diagnosis=diagnosis, node=node.node, tables=devices.tables(node)
            ),
            nl=False,
        )
    sys.exit(1 if diagnosis.hardware == "faulty" else 0)
