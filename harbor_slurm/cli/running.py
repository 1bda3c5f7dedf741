"""What every command shares: errors become one line and an exit status."""

import io
import os
import sys
from collections.abc import Callable

from harbor_slurm.errors import HarborError


def run(command: Callable[[], object]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command()
        sys.stdout.flush()
    except HarborError as error:
        tell(str(error))
        sys.exit(error.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)


def tell(message: str) -> None:
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in message)
    print(f"harbor: {shown}", file=sys.stderr)
