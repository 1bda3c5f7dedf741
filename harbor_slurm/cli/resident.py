"""Starts a program that stays in the foreground. As a program, it is the recorder."""

import logging
import os
import signal
import sys

from harbor_slurm import config
from harbor_slurm.cli.running import run


def become_a_service() -> None:
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o022)


def _record() -> None:
    from harbor_slurm.node.recorder import Recorder

    become_a_service()
    Recorder(config.load(), os.path.abspath(config.path_in_use())).run()


if __name__ == "__main__":
    run(_record)
