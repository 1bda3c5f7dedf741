"""`harbor panel`."""

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.commands.running import tell
from harbor_slurm.features.panel.api import LinkRequest
from harbor_slurm.util.errors import BadInput


@click.command()
@json_option()
def panel(as_json: bool) -> None:
    """Print a link that signs your browser in to the panel, as you."""
    settings = config.load()
    if not settings.server:
        raise BadInput(
            f"{config.path_in_use()}: server: not set, and the panel is served by `harbor serve`; "
            f"on one machine, set `server: http://localhost:{config.DEFAULT_PORT}`"
        )
    link = connection.ask(settings, LinkRequest(), timeout=30)
    if as_json:
        print_json(link)
    else:
        click.echo(link.url)
        tell(f"this link signs in as {link.user}; it works once, within {link.seconds // 60} minutes")
