"""Runs a program that may hang, or leave children behind, under a time limit."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

MOST_OUTPUT = 64 << 20
CANNOT_START = 127  # the exit status that the shell and the loader use for it


@dataclass
class Output:
    """All that a program printed, on either stream, and its exit status."""

    text: str
    status: int | None  # None: it was stopped at its time limit

    @property
    def last_line(self) -> str:
        return "".join(self.text.strip().splitlines()[-1:]).strip()[:200]


def run(
    command: Sequence[str], limit: float, folder: str | None = None, environment: Mapping[str, str] | None = None
) -> Output:
    """Runs a command for at most `limit` seconds, and then ends every process that it started."""
    # A file and not a pipe, which a stuck descendant would hold open.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            return Output(f"{command[0]}: {error.strerror}", CANNOT_START)
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        output.seek(0)
        return Output(output.read(MOST_OUTPUT).decode(errors="replace"), status)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.terminate()  # so that a launcher can cancel what it started on other hosts
        process.wait(5)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
