"""Reads the files of `harbor-job --log` with the caller's own rights. Only their digests go to the server."""

import os
from collections.abc import Sequence

import msgspec

from harbor_slurm.agent.output.trimming import trimmed
from harbor_slurm.gpus.backend import tool_parsers
from harbor_slurm.model.digest import Output
from harbor_slurm.model.progress import merge
from harbor_slurm.parsers import flight_recorder
from harbor_slurm.parsers.files import recognise
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.util import buildcache
from harbor_slurm.util.errors import BadInput

MAX_BYTES = 900 << 10  # a request to a recorder holds a mebibyte


def read(paths: Sequence[str]) -> Output:
    """Returns the digests of the job logs and flight-recorder dumps in these files, folders or archives."""
    buildcache.keep_in(buildcache.users_folder())
    site, output = throughput_formats.of_the_site(), Output()
    inputs, parsers = Inputs().open(list(dict.fromkeys(paths))), tool_parsers()
    files = [contents for opened in inputs for contents in recognise.read(opened, site, parsers=parsers)]
    for contents in files:
        if contents.digest and contents.digest.kind == "job":
            contents.digest.file = (
                os.path.realpath(contents.name)[-500:] if os.path.isfile(contents.name) else contents.name[-500:]
            )
            output.digests.append(contents.digest)
        elif not contents.dump:
            output.gaps.append(
                f"{contents.name[-300:]}: {contents.trouble or 'it is no output of a job; `harbor explain` reads it'}"
            )
    if dumps := [contents.dump for contents in files if contents.dump]:
        output.digests.append(flight_recorder.compare(dumps))
    if not output.digests:
        raise BadInput(f"--log found no output to read. {'; '.join(output.gaps[:5]) or 'There are no files'}")
    output.progress = merge(*(contents.progress for contents in files if contents.progress))
    del output.progress.logs[:-2]
    output = trimmed(output)
    if len(msgspec.json.encode(output)) > MAX_BYTES:
        raise BadInput(
            f"--log: these files hold over {MAX_BYTES >> 10} KiB of errors; give fewer, or use `harbor explain`"
        )
    return output
