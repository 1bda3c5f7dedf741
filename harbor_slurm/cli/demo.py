"""`harbor demo`."""

import click

from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option


@click.command()
@json_option()
@click.option("--panel", "as_panel", is_flag=True, help="Serve it on loopback, for a browser, until Ctrl-C.")
def demo(as_json: bool, as_panel: bool) -> None:
    """Run a simulated fleet and print its reports. Needs no root, Slurm or GPU."""
    from harbor_slurm.simulator.demo import run, serve

    if as_panel:
        from harbor_slurm.cli.resident import become_a_service

        become_a_service()  # so that SIGTERM, too, removes its files
        serve(as_json, click.echo)
    else:
        run(connection.display(), as_json, click.echo)
