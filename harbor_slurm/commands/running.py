"""What every command shares: errors become one line and an exit status."""

import io
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TextIO

from harbor_slurm.util.errors import BadInput, HarborError

if TYPE_CHECKING:
    import click


class _Stream(io.FileIO):
    """A reader that has left changes neither what a command does nor its exit status."""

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
    if not isinstance(stream, io.TextIOWrapper) or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    by_line = stream.line_buffering or stream.write_through
    buffer = io.BufferedWriter(_Stream(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=by_line)


def run(command: Callable[[], object]) -> None:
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
    """Left to itself, click exits 1 at Ctrl-C, which would pass for a fault."""
    import click

    try:
        command.main(prog_name=name, standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort as abort:
        raise abort.__cause__ or KeyboardInterrupt from None


def tell(message: str) -> None:
    from harbor_slurm.util.printable import safe

    print(f"harbor: {safe(message)}", file=sys.stderr)
