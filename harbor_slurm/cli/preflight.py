"""`harbor preflight`."""

import click


@click.command()
def preflight() -> None:
    """To be written."""
