"""`harbor explain`."""

import sys

import click

from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.commands.paths import ANY_PATH
from harbor_slurm.commands.verbose import verbose_option


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("paths", nargs=-1, type=ANY_PATH, metavar="PATH...")
@json_option()
@verbose_option
def explain(paths: tuple[str, ...], as_json: bool, verbose: bool) -> None:
    """Find the first cause in logs and tools' output: files, folders, archives, or - for standard input."""
    from harbor_slurm.commands.progress import progress_line
    from harbor_slurm.features.explain.service import explain
    from harbor_slurm.signatures import library
    from harbor_slurm.util import buildcache

    if not paths and sys.stdin.isatty():
        raise click.UsageError("give files or folders, or pipe a log in")
    buildcache.keep_in(buildcache.users_folder())
    with progress_line() as progress:
        diagnosis = explain(paths or ["-"], library.signatures(), progress)
    if as_json:
        diagnosis.job = diagnosis.job if diagnosis.job and diagnosis.job.id else None
        print_json(diagnosis)
    else:
        from harbor_slurm.commands import connection
        from harbor_slurm.features.explain.render import report
        from harbor_slurm.render.display import Display

        shown = connection.display()
        as_logged = Display(shown.width, unicode=shown.unicode)  # the files' times are shown as they stand
        click.echo(report(diagnosis, as_logged, verbose), nl=False)
