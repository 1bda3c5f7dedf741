"""Digests the part of a file that a job wrote. This runs only as the job's owner."""

import os
from collections.abc import Iterator
from typing import IO

from harbor_slurm.model.digest import Digest, file_key
from harbor_slurm.parsers.errors import srun_reports
from harbor_slurm.parsers.files.unwrap import BLOCK, unwrapped
from harbor_slurm.parsers.logs.scan import newlines, scan


def of_span(path: str, file: IO[bytes], span: tuple[int, int], most: int, failed_steps: int = 0) -> list[Digest]:
    """Returns a digest for each step that was reported as failed, and one for the rest, from the last `most` bytes."""
    start, stop = span
    gaps = [f"only its last {most >> 20} MiB were read"] * (stop - start > most)
    start, line = max(start, stop - most), 1
    if start <= most:
        line += sum(map(newlines, _blocks(file, 0, start)))
    else:
        gaps.append(f"its lines are counted from byte {start:,}")
    first = start

    def read(since: int, until: int) -> bytes:
        return b"".join(_blocks(file, first + since, min(first + until, stop)))

    failures = srun_reports.failures(_blocks(file, start, stop), read, failed_steps)
    digests: list[Digest] = []
    for end, exits in [*((start + failure.stop, sorted(failure.exits)[:8]) for failure in failures), (stop, [])]:
        if end > start or not digests:
            blocks = _blocks(file, start, end)
            digest = scan(path[-500:], *unwrapped(next(blocks, b""), blocks), of_a_job=True, first_line=line)
            digest.key, digest.span, digest.exits = file_key(path), (start, end), exits
            digests.append(digest)
            start, line = end, digest.lines + 1
    digests[-1].gaps += gaps
    return digests


def _blocks(file: IO[bytes], start: int, stop: int) -> Iterator[bytes]:
    for offset in range(start, stop, BLOCK):
        yield os.pread(file.fileno(), min(BLOCK, stop - offset), offset)
