"""Runs a command so that any error becomes one line on standard error and an exit status."""

import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TextIO

from harbor_slurm.util.errors import BadInput, HarborError

if TYPE_CHECKING:
    import click


class _Stream(io.FileIO):
    """Standard output or error. If its reader closes the pipe, the command goes on and keeps its exit status."""

    failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            if self.fileno() == 1 and not isinstance(error, BrokenPipeError):
                self.failed = True  # or Python would try again as it exits
                raise BadInput(f"standard output: {error.strerror}") from None
            return len(data)


def _guarded(stream: TextIO) -> TextIO:
    """Returns the stream as a `_Stream`, which also escapes what the terminal's encoding lacks."""
    if not isinstance(stream, io.TextIOWrapper) or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    by_line = stream.line_buffering or stream.write_through
    buffer = io.BufferedWriter(_Stream(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=by_line)


def run(command: Callable[[], object]) -> None:
    """Calls the command, and exits with the status of a `HarborError`, or with 130 at Ctrl-C."""
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)
    try:
        try:
            command()
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except HarborError as error:
        tell(str(error))
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)


def through_click(command: "click.Command", name: str) -> None:
    """Runs a click command under this name. Left to itself, click exits 1 at Ctrl-C, which would mean a fault."""
    import click

    try:
        command.main(prog_name=name, standalone_mode=False, help_option_names=["-h", "--help"])
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort as abort:
        raise abort.__cause__ or KeyboardInterrupt from None


def tell(message: str) -> None:
    """Prints `harbor: MESSAGE` on standard error, made safe for a terminal."""
    from harbor_slurm.util.printable import safe

    print(f"harbor: {safe(message)}", file=sys.stderr)
