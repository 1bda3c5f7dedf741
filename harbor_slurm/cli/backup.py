"""`harbor backup` and `harbor restore`."""

import os

import click

from harbor_slurm import config
from harbor_slurm.cli.paths import ANY_PATH


@click.command()
@click.argument("file", type=ANY_PATH)
def backup(file: str) -> None:
    """Copy the store to a new FILE. The server may be running."""
    from harbor_slurm.store.backup import back_up
    from harbor_slurm.store.store import path_in

    back_up(path_in(config.load().state_dir), file)
    click.echo(f"Wrote {click.format_filename(file)} ({os.path.getsize(file) / 2**20:,.1f} MiB).")


@click.command()
@click.argument("file", type=ANY_PATH)
def restore(file: str) -> None:
    """Put a backup in the store's place, and keep the old store. Stop the server first."""
    from harbor_slurm.cli import server_user
    from harbor_slurm.store import backup
    from harbor_slurm.store.store import path_in

    settings = config.load()
    os.umask(0o022)
    server_user.give_the_store(settings)
    aside = backup.restore(file, path_in(settings.state_dir))
    click.echo(f"Restored {click.format_filename(file)}." + (f" The old store is {aside}." if aside else ""))
