"""Parameters that name a file."""

import click

ANY_PATH = click.Path(readable=False)  # a shell completes it, and the command itself says what is wrong with it
