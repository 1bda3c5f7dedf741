"""The entry points of `harbor` and `harbor-job`. Each imports only what its command needs, to start quickly."""

import gc
import sys
from collections.abc import Callable

_PLAIN_FLAGS = {"--json": "json", "-v": "verbose"}


def harbor() -> None:
    _start(_harbor)


def harbor_job() -> None:
    _start(_harbor_job)


def _start(program: Callable[[], None]) -> None:
    gc.set_threshold(50_000)  # modules and cases are many small objects with few cycles
    from harbor_slurm.cli.transport import run

    run(program)


def _harbor() -> None:
    from harbor_slurm.cli.discovery import in_its_own_folder
    from harbor_slurm.commands.running import through_click

    if sys.argv[1:] and (command := in_its_own_folder(sys.argv[1])):
        through_click(command, f"harbor {sys.argv.pop(1)}")
    else:
        from harbor_slurm.cli.main import main

        through_click(main, "harbor")


def _harbor_job() -> None:
    """Importing click costs more than a report, so a command line of plain job ids does without it."""
    ids = [word for word in sys.argv[1:] if word not in _PLAIN_FLAGS]
    if ids and all(word[:1].isdigit() and "," not in word for word in ids):
        from harbor_slurm.features.jobs.api import JobQuery
        from harbor_slurm.features.jobs.show import show_jobs

        gc.freeze()  # or Python searches all these modules for cycles as it exits, for a tenth of the whole time
        show_jobs(JobQuery(ids=ids), **{option: flag in sys.argv for flag, option in _PLAIN_FLAGS.items()})
    else:
        from harbor_slurm.commands.running import through_click
        from harbor_slurm.features.jobs.command import job

        through_click(job, "harbor-job")
