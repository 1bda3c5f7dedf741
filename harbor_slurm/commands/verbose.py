"""`-v`, which the commands that print a verdict take."""

import click

verbose_option = click.option("-v", "--verbose", is_flag=True, help="Also say why each other candidate was rejected.")
