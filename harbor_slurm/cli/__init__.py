"""The two programs. Importing click costs more than a report, so the commonest question does without it."""

import gc
import sys


def harbor() -> None:
    from harbor_slurm.cli.transport import run
    from harbor_slurm.commands.running import through_click

    gc.set_threshold(50_000)  # a case is many small objects and few cycles
    if sys.argv[1:2] == ["explain"]:  # importing the other commands would add a fifth to its start
        from harbor_slurm.features.explain.command import explain

        del sys.argv[1]
        run(lambda: through_click(explain, "harbor explain"))
    else:
        from harbor_slurm.cli.main import main

        run(lambda: through_click(main, "harbor"))


def harbor_job() -> None:
    from harbor_slurm.cli.transport import run
    from harbor_slurm.commands.running import through_click

    ids = [word for word in sys.argv[1:] if word != "--json"]
    if ids and all(word[:1].isdigit() and "," not in word for word in ids):
        from harbor_slurm.features.jobs.api import JobQuery
        from harbor_slurm.features.jobs.show import show_jobs

        run(lambda: show_jobs(JobQuery(ids=ids), json="--json" in sys.argv))
    else:
        from harbor_slurm.features.jobs.command import job

        run(lambda: through_click(job, "harbor-job"))
