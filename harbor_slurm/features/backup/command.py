"""`harbor backup` and `harbor restore`."""

import os

import click

from harbor_slurm import config
from harbor_slurm.commands.paths import ANY_PATH
from harbor_slurm.util.errors import BadInput


@click.command()
@click.argument("file", type=ANY_PATH)
def backup(file: str) -> None:
    """Copy the store to a new FILE. The server may be running."""
    from harbor_slurm.store.backend import backend_of
    from harbor_slurm.store.errors import Broken

    try:
        backend_of(config.load()).back_up(file)
    except Broken as error:
        raise BadInput(f"no backup was written, because {error}") from None
    click.echo(f"Wrote {click.format_filename(file)} ({os.path.getsize(file) / 2**20:,.1f} MiB).")


@click.command()
@click.argument("file", type=ANY_PATH, required=False)
@click.option("--empty", is_flag=True, help="With no backup: begin a new store in place of a lost or damaged one.")
def restore(file: str | None, empty: bool) -> None:
    """Put a backup in the store's place, and keep the old store. Stop the server first."""
    from harbor_slurm.commands import server_user
    from harbor_slurm.store.backend import backend_of

    if empty == (file is not None):
        raise click.UsageError("give either the backup's FILE or --empty")
    settings = config.load()
    os.umask(0o022)
    server_user.give_the_store(settings)
    old_store = backend_of(settings).restore(file)
    done = "Began a new store." if file is None else f"Restored {click.format_filename(file)}."
    click.echo(done + (f" The old store is {old_store}." if old_store else ""))
