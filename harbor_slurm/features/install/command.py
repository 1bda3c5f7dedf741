"""`harbor init`."""

import click

from harbor_slurm.commands.paths import ANY_PATH


@click.command()
@click.option(
    "--dir", "folder", default="/etc/harbor", type=ANY_PATH, metavar="DIR", help="Where to write, if not /etc/harbor."
)
@click.option("--server", metavar="URL", help="Such as http://head:8742. Leave it out for one machine.")
@click.option("--slurm-conf", type=ANY_PATH, metavar="FILE", help="The site's slurm.conf, if not in a usual place.")
@click.option("--only", metavar="NODES", help="Record on these nodes only, as a first step. ALL undoes it.")
def init(folder: str, server: str | None, slurm_conf: str | None, only: str | None) -> None:
    """Write the configuration, hooks, systemd units and slurm.conf lines. No edited file is overwritten."""
    from harbor_slurm.features.install.init import install

    click.echo(install(folder, server, slurm_conf, only), nl=False)
