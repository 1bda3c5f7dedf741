"""`harbor check`."""

import sys

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.commands.verbose import verbose_option


@click.command()
@verbose_option
@json_option()
def check(verbose: bool, as_json: bool) -> None:
    """Diagnose this machine now. Exits 1 if it has a fault."""
    from harbor_slurm.cases.mount_names import for_this_user
    from harbor_slurm.features.check import render
    from harbor_slurm.features.check.background import asker_of_background
    from harbor_slurm.features.check.local_check import check_this_machine

    settings = config.load()
    node, diagnosis = check_this_machine(settings, asker_of_background(settings))
    node, diagnosis = for_this_user(node), for_this_user(diagnosis)
    if as_json:
        print_json(diagnosis)
    else:
        click.echo(render.report(node, diagnosis, connection.display(), verbose), nl=False)
    sys.exit(1 if diagnosis.hardware == "faulty" else 0)
