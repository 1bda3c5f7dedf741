"""`harbor summary`."""

import click


@click.command()
def summary() -> None:
    raise NotImplementedError
