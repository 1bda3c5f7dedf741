"""`harbor`, with every command. A feature's commands are found in its folder, so a new one needs no line here."""

import click

from harbor_slurm import __version__
from harbor_slurm.cli import discovery
from harbor_slurm.cli.demo import demo
from harbor_slurm.cli.services import record, serve


@click.group(
    commands=[*discovery.every_command(), demo, record, serve],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-V", "--version")
def main() -> None:
    """Health checks and job forensics for Slurm GPU clusters."""
