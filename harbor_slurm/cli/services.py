"""`harbor record` and `harbor serve`."""

import os
import sys

import click

from harbor_slurm import config


@click.command()
def record() -> None:
    """Run this node's recorder in the foreground."""
    config.load()  # so that a mistake in the settings is reported as by any other command
    # A fresh interpreter, so that click does not stay resident.
    os.execv(sys.executable, [sys.executable, "-I", "-m", "harbor_slurm.cli.resident", "record"])


@click.command()
def serve() -> None:
    """Run the server and the correlator in the foreground, as server_user."""
    from harbor_slurm.cli.resident import become_a_service
    from harbor_slurm.commands import server_user

    settings = config.load()
    become_a_service()
    server_user.become(settings)
    if settings.node_user in ("root", 0):
        config.refuse_writable_files_as_root_does()
    from harbor_slurm.server.serve import serve

    serve(settings)
