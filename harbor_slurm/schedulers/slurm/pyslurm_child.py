"""The only code that imports pyslurm. It runs as a program of its own, with JSON in and out."""

import json
import sys
from typing import Any

JOB_FIELDS = ("id", "start_time")
STEP_FIELDS = ("id", "name", "state", "start_time", "end_time", "nodelist", "exit_code", "exit_code_signal")


def answer(request: dict[str, Any]) -> object:
    """Drains a node, or returns the steps of some jobs."""
    import pyslurm

    if "drain" in request:
        pyslurm.Node(request["drain"]).modify(pyslurm.Node(state="DRAIN", reason=request["reason"]))
        return True
    return [
        {name: getattr(job, name) for name in JOB_FIELDS}
        | {"steps": [{name: getattr(step, name) for name in STEP_FIELDS} for step in job.steps.values()]}
        for job in pyslurm.db.Jobs.load(pyslurm.db.JobFilter(ids=request["jobs"])).values()
    ]


if __name__ == "__main__":
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
