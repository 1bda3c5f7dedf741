"""Shows progress through large files on one line, if standard error is a terminal."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

EVERY = 0.3  # seconds


@contextmanager
def progress_line() -> Iterator[Callable[[str, int], None]]:
    """Yields a function that takes the current file's name and the bytes read so far. Clears the line afterwards."""
    started = last = time.monotonic()

    def show(name: str, size: int) -> None:
        nonlocal last
        if time.monotonic() - last > EVERY and sys.stderr.isatty():
            last = time.monotonic()
            sys.stderr.write(f"\r\x1b[Kread {size >> 20:,} MiB, now {os.path.basename(name)[:40]!a}")
            sys.stderr.flush()

    try:
        yield show
    finally:
        if last > started:
            sys.stderr.write("\r\x1b[K")
