"""Starts a program that stays in the foreground. As a program, it is the recorder."""

import logging
import os
import signal
import sys
from collections.abc import Callable

from harbor_slurm import config
from harbor_slurm.commands.running import run


def become_a_service() -> Callable[[], bool]:
    """Returns whether it has been told to stop: Python drops an exit that falls in a fork's hooks or a finalizer."""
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
