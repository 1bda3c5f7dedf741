"""`harbor export`."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO

import click
import msgspec

from harbor_slurm import config
from harbor_slurm.commands import connection, times
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.commands.paths import ANY_PATH
from harbor_slurm.commands.running import tell
from harbor_slurm.util.errors import BadInput


@click.command()
@click.argument("job", required=False)
@click.option("--incident", type=click.IntRange(1, 2**53), metavar="ID", help="An incident instead (for admins).")
@click.option("--node", metavar="NODE", help="A node over a period instead (for admins).")
@click.option("-S", "--starttime", metavar="TIME", help="The period's start. Default: 30 days before its end.")
@click.option("-E", "--endtime", metavar="TIME", help="The period's end. Default: now.")
@click.option(
    "-o", "--output", required=True, type=ANY_PATH, metavar="FILE", help="The .zip to write, or - for standard output."
)
@click.option(
    "--redact/--no-redact",
    default=None,
    help="Leave out tenants' names, paths and log text. Default: for an incident or a node, and not for a job.",
)
@json_option("Print what was written as JSON.")
def export(
    job: str | None,
    incident: int | None,
    node: str | None,
    starttime: str | None,
    endtime: str | None,
    output: str,
    redact: bool | None,
    as_json: bool,
) -> None:
    """Write an evidence pack: a report, the raw evidence and checksums. `harbor explain` replays it anywhere.

    JOB is an id such as 4471, a step 4471.2, an array or its task 4471_7.
    """
    import hashlib
    import json

    from harbor_slurm.features.export import render
    from harbor_slurm.features.export.api import ExportRequest
    from harbor_slurm.render.text import count, safe

    if [job, incident, node].count(None) != 2:
        raise click.UsageError("give one of JOB, --incident ID and --node NODE")
    if incident and (starttime or endtime):
        raise click.UsageError("an incident's pack covers its whole life, so it takes no -S or -E")
    if output == "-" and (as_json or sys.stdout.isatty()):
        raise click.UsageError("-o - writes the archive to standard output: redirect that, and leave out --json")
    since, until = times.period(starttime, endtime)

    settings = config.load()
    with nullcontext(sys.stdout.buffer) if output == "-" else _atomic_private_file(output) as file:
        contents = connection.ask(settings, ExportRequest(job, incident, node, since, until, redact))
        archive, manifest = render.archive(contents), contents.manifest
        file.write(archive)
    for note in (*contents.notes, *manifest.notes):
        tell(note)
    digest = hashlib.sha256(archive).hexdigest()
    if as_json:
        written = {"schema": 1, "file": output, "bytes": len(archive), "sha256": digest, "manifest": manifest}
        # Unlike msgspec, json can encode a file name that is not UTF-8.
        click.echo(json.dumps(written, indent=2, default=msgspec.to_builtins))
    elif output != "-":
        holds = [f"{manifest.kind} {manifest.subject}", count(len(manifest.cases), "case")]
        holds += ["redacted"] * manifest.redacted + [f"{len(archive) / 1000:,.0f} kB"]
        click.echo(f"Wrote {safe(output)}: {safe(', '.join(holds))}\nSHA-256 {digest}")


@contextmanager
def _atomic_private_file(path: str) -> Iterator[IO[bytes]]:
    """Yields a file that only its owner can read, which replaces `path` once it is complete."""
    import tempfile

    draft = None
    try:
        if not path or (os.path.lexists(path) and not stat.S_ISREG(os.lstat(path).st_mode)):
            raise OSError(0, "not a regular file; name one, or - for standard output")
        descriptor, draft = tempfile.mkstemp(prefix=".harbor-export-", dir=os.path.dirname(path) or ".")
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft or "")
