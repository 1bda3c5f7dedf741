"""`harbor offenders`."""

import click


@click.command()
def offenders() -> None:
    """To be written."""
