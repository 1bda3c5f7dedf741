"""`harbor`. Each command imports what it needs when it runs."""

import os
import sys
from functools import partial

import click

from harbor_slurm import __version__, config
from harbor_slurm.cli import centre
from harbor_slurm.cli.annotate import annotate
from harbor_slurm.cli.backup import backup, restore
from harbor_slurm.cli.doctor import doctor
from harbor_slurm.cli.drain import drain
from harbor_slurm.cli.export import export
from harbor_slurm.cli.incidents import dismiss, incidents
from harbor_slurm.cli.job import job
from harbor_slurm.cli.maintenance import maintenance
from harbor_slurm.cli.nodes import accept, nodes
from harbor_slurm.cli.offenders import offenders
from harbor_slurm.cli.panel import panel
from harbor_slurm.cli.paths import ANY_PATH
from harbor_slurm.cli.preflight import preflight
from harbor_slurm.cli.resume import resume
from harbor_slurm.cli.signatures import signatures
from harbor_slurm.cli.summary import summary
from harbor_slurm.cli.verify import verify
from harbor_slurm.transport.requests import Display

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_FOR_ALL = [job, doctor, nodes, panel, summary, incidents, preflight, offenders, export, signatures]
_FOR_OPERATORS = [accept, annotate, dismiss, drain, verify, resume, maintenance, backup, restore]


@click.group(
    commands=[*_FOR_ALL, *_FOR_OPERATORS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-V", "--version")
def main() -> None:
    """Health checks and job forensics for Slurm GPU clusters."""


def _print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(value)))


@main.command()
@json_option
def check(as_json: bool) -> None:
    """Judge this machine now. Exits 1 if it has a fault."""
    from harbor_slurm.fleet.check import check_this_machine
    from harbor_slurm.reporting import devices, reports

    settings = config.load()
    has_centre = settings.server or os.path.isdir(os.path.join(settings.state_dir, "node"))
    node, diagnosis = check_this_machine(
        settings, partial(centre.ask, settings, "background", timeout=5) if has_centre else None
    )
    if as_json:
        _print_json(diagnosis)
    else:
        click.echo(
            reports.render("check", centre.display(), diagnosis=diagnosis, node=node.node, tables=devices.tables(node)),
            nl=False,
        )
    sys.exit(1 if diagnosis.hardware == "faulty" else 0)


@main.command()
@click.argument("paths", nargs=-1, type=ANY_PATH, metavar="PATH...")
@json_option
def explain(paths: tuple[str, ...], as_json: bool) -> None:
    """Find the first cause in logs and tools' output: files, folders, archives, or - for standard input."""
    from harbor_slurm.cli.progress import progress_line
    from harbor_slurm.explain.explain import explain
    from harbor_slurm.fleet import library

    if not paths and sys.stdin.isatty():
        raise click.UsageError("give files or folders, or pipe a log in")
    with progress_line() as progress:
        diagnosis = explain(paths or ["-"], library.signatures(), progress)
    if as_json:
        diagnosis.job = diagnosis.job if diagnosis.job and diagnosis.job.id else None
        _print_json(diagnosis)
    else:
        from harbor_slurm.reporting import reports

        as_logged = Display(
            centre.display().width, unicode=centre.display().unicode
        )  # the files' times are shown as they stand
        click.echo(reports.render("explain", as_logged, diagnosis=diagnosis), nl=False)


@main.command()
@click.option(
    "--dir", "folder", default="/etc/harbor", type=ANY_PATH, metavar="DIR", help="Where to write, if not /etc/harbor."
)
@click.option("--server", metavar="URL", help="Such as http://head:8742. Leave it out for one machine.")
@click.option("--slurm-conf", type=ANY_PATH, metavar="FILE", help="The site's slurm.conf, if not in a usual place.")
@click.option("--only", metavar="NODES", help="Record on these nodes only, as a first step.")
def init(folder: str, server: str | None, slurm_conf: str | None, only: str | None) -> None:
    """Write the configuration, hooks, systemd units and slurm.conf lines. No edited file is overwritten."""
    from harbor_slurm.install.init import install

    click.echo(install(folder, server, slurm_conf, only), nl=False)


@main.command()
def record() -> None:
    """Run this node's recorder in the foreground."""
    config.load()  # a mistake is told here, in the usual way
    # A fresh interpreter, so that click does not stay resident.
    os.execv(sys.executable, [sys.executable, "-I", "-m", "harbor_slurm.cli.resident", "record"])


@main.command()
def serve() -> None:
    """Run the server and the correlator in the foreground, as server_user."""
    from harbor_slurm.cli import server_user
    from harbor_slurm.cli.resident import become_a_service

    settings = config.load()
    become_a_service()
    server_user.become(settings)
    if settings.node_user in ("root", 0):
        config.be_as_wary_as_root()
    from harbor_slurm.server.serve import serve

    serve(settings)


@main.command()
@json_option
@click.option("--panel", "in_the_panel", is_flag=True, help="Serve it on loopback, for a browser, until Ctrl-C.")
def demo(as_json: bool, in_the_panel: bool) -> None:
    """Run a simulated fleet and print its reports. Needs no root, Slurm or GPU."""
    from harbor_slurm.lab.demo import run, serve

    if in_the_panel:
        from harbor_slurm.cli.resident import become_a_service

        become_a_service()  # so that SIGTERM, too, removes its files
        serve(as_json, click.echo)
    else:
        run(centre.display(), as_json, click.echo)
