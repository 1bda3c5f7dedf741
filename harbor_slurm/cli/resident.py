"""Sets up a program that stays in the foreground. Run as a program, it is the recorder."""

import logging
import os
import signal
import sys
from collections.abc import Callable

from harbor_slurm import config
from harbor_slurm.commands.running import run


def become_a_service() -> Callable[[], bool]:
    """Sets up logging and SIGTERM. Returns a function that tells whether that signal has come.

    The handler exits too, but Python drops an exit that is raised in a fork's hooks or in a finalizer.
    """
    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        sys.exit(0)

    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, stop)
    os.umask(0o022)
    return lambda: bool(signals)


def _record() -> None:
    from harbor_slurm.agent.intervals import Intervals
    from harbor_slurm.agent.recorder import Recorder

    stopped = become_a_service()
    Recorder(config.load(), os.path.abspath(config.path_in_use()), Intervals.from_environment()).run(stopped)


if __name__ == "__main__":
    run(_record)
