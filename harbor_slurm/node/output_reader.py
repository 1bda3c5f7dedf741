"""Reads a job's output. This runs only after the process has become the job's owner for good."""

import glob
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from harbor_slurm.errors import HarborError
from harbor_slurm.evidence.digest import Digest, Hit, Output
from harbor_slurm.readers import flight_recorder
from harbor_slurm.readers.scan import BLOCK, scan
from harbor_slurm.readers.secrets import scrub
from harbor_slurm.slurm.programs import run

LAST_BYTES = 512 << 20
MOST_FILES = 8
MOST_DUMPS = 64
FIRST_HITS, LAST_HITS, MOST_WHEREABOUTS = 20, 5, 1200
DUMP_PLACES = ("/tmp", "{home}/.cache/torch", "{workdir}")


def read(job: int, home: str) -> Output:
    """Slurm is asked as the owner too, so a name that forges a field misleads nobody else."""
    output = Output([], [])
    try:
        record = run(["scontrol", "show", "job", str(job)], 10)
    except HarborError as error:
        return Output([], [f"Slurm did not say where it is: {error}"[:500]])
    # Asked for an array's own id, Slurm lists every task.
    record = next((one for one in re.split(r"^(?=JobId=)", record, flags=re.M) if one.startswith(f"JobId={job} ")), "")
    fields = dict(re.findall(r"^ +(StdOut|StdErr|WorkDir)=(.+)$", record, re.M))
    workdir = fields.get("WorkDir", "/")
    patterns = {os.path.join(workdir, fields[key]) for key in ("StdOut", "StdErr") if key in fields} - {os.devnull}
    if not patterns:
        output.gaps.append("it went to a terminal, or nowhere")
    for path in [path for pattern in sorted(patterns) for path in _matching(pattern)][:MOST_FILES]:
        try:
            output.digests.append(_digest(path, output))
        except OSError as error:
            output.gaps.append(f"{path[:300]}: {error.strerror}")
    started = re.search(r"^ +StartTime=([0-9]+)", record, re.M)
    if started and (dumps := list(_dumps(home, workdir, int(started[1])))):
        output.digests.append(_scrubbed(flight_recorder.compare(dumps)))
    return output


def _matching(pattern: str) -> list[str]:
    """Slurm leaves some placeholders, such as a node's name, unfilled."""
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(re.sub(r"%\d*[A-Za-z]", "*", glob.escape(pattern)))) or [pattern]


def _open(path: str) -> tuple[IO[bytes], os.stat_result]:
    if not stat.S_ISREG(os.stat(path).st_mode):  # merely opening a device can act on it
        raise OSError(0, "not a regular file")
    file = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb")
    info = os.fstat(file.fileno())
    if not stat.S_ISREG(info.st_mode):
        file.close()
        raise OSError(0, "not a regular file")
    return file, info


def _digest(path: str, output: Output) -> Digest:
    file, info = _open(path)
    with file:
        if info.st_size > LAST_BYTES:
            file.seek(-LAST_BYTES, os.SEEK_END)
            output.gaps.append(f"{path[:300]}: only its last {LAST_BYTES >> 20} MiB were read; lines count from there")
        blocks = (file.read(BLOCK) for _ in range(min(info.st_size, LAST_BYTES) // BLOCK))
        return _scrubbed(scan(path[-500:], file.read(BLOCK), blocks, of_a_job=True))


def _dumps(home: str, workdir: str, started: int) -> Iterator[flight_recorder.Dump]:
    folders = {place.format(home=home, workdir=workdir) for place in DUMP_PLACES}
    paths = sorted(path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/*trace*rank_[0-9]*"))
    for path in paths[:MOST_DUMPS]:
        try:
            file, info = _open(path)
            with file:
                if (
                    info.st_uid == os.getuid()
                    and info.st_mtime >= started
                    and info.st_size <= flight_recorder.MAX_BYTES
                ):
                    yield flight_recorder.read(path, file.read(info.st_size))
        except (OSError, HarborError):
            continue


def _scrubbed(digest: Digest) -> Digest:
    """Also cut to the first and last hits of each kind, with the counts of the rest."""
    by_name: dict[str, list[Hit]] = defaultdict(list)
    for hit in digest.hits:
        by_name[hit.name].append(hit)
    digest.hits = []
    for hits in by_name.values():
        first = MOST_WHEREABOUTS if hits[0].role == "context" else FIRST_HITS
        hits[0].count += sum(hit.count for hit in hits[first:-LAST_HITS])
        digest.hits += hits[:first] + hits[first:][-LAST_HITS:]
    digest.hits.sort(key=lambda hit: hit.line)
    for hit in digest.hits:
        hit.quote, hit.context = "" if hit.role == "context" else scrub(hit.quote), list(map(scrub, hit.context))
    digest.head, digest.tail = list(map(scrub, digest.head)), list(map(scrub, digest.tail))
    return digest
