"""Reads steps and drains nodes through pyslurm, where `slurm_backend` chooses it.

It always runs in a child process, because it can exit on import and hang while it holds the GIL. sacct still lists the
attempts, since pyslurm shows only a job's last one, and before 25.11 neither GPUs nor heterogeneous ids.
"""

import importlib.util
import logging
import sys
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from harbor_slurm.model.attempt import Step
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.schedulers.base import TIMEOUT
from harbor_slurm.schedulers.slurm import sacct
from harbor_slurm.schedulers.slurm.programs import run
from harbor_slurm.util.errors import BadInput, Unreachable

log = logging.getLogger(__name__)
TRIAL_TIMEOUT = 3
_CHILD = Path(__file__).with_name("pyslurm_child.py")


class Pyslurm:
    """pyslurm, with the choice of whether this process uses it. `setting` is the value of `slurm_backend`."""

    def __init__(self, setting: str) -> None:
        self._setting = setting
        # It is only looked for, since importing it can end the process.
        self._installed = setting != "commands" and importlib.util.find_spec("pyslurm") is not None
        if setting == "pyslurm" and not self._installed:
            raise BadInput("slurm_backend is pyslurm, but pyslurm is not installed")

    @cached_property
    def why_unused(self) -> str | None:
        """Why Slurm's commands do the work instead, or None. `auto` tries one real query, when this is first read."""
        if not self._installed:
            return "slurm_backend is commands" if self._setting == "commands" else "pyslurm is not installed"
        if self._setting == "auto":
            try:
                self.try_out()
            except Unreachable as error:
                log.warning("%s; using Slurm's commands instead", error)
                return str(error)
        return None

    def is_used(self) -> bool:
        return self.why_unused is None

    def try_out(self) -> None:
        """Raises Unreachable unless pyslurm can query accounting. One built for another release may still import."""
        self.steps_of(["1"], TRIAL_TIMEOUT)

    def steps_of(self, job_ids: Collection[str], timeout: float) -> dict[JobKey, list[Step]]:
        """Returns the steps of each job's last attempt."""
        jobs = _ask({"jobs": sorted(map(int, job_ids))}, timeout) if job_ids else []
        return {JobKey(str(job["id"]), job["start_time"] or 0): list(map(_step, job["steps"])) for job in jobs}

    def drain(self, node: str, reason: str) -> None:
        _ask({"drain": node, "reason": reason}, TIMEOUT)


def _ask(request: dict[str, Any], timeout: float) -> Any:
    output = run([sys.executable, "-I", str(_CHILD)], timeout, "pyslurm", msgspec.json.encode(request))
    try:
        return msgspec.json.decode(output)
    except msgspec.DecodeError as error:
        raise Unreachable(f"pyslurm: {error}") from None


def _step(record: dict[str, Any]) -> Step:
    return Step(
        id=str(record["id"]),
        name=record["name"] or "",
        state=record["state"],
        start=record["start_time"],
        end=record["end_time"],
        nodes=sacct.node_names(record["nodelist"]),
        exit_code=record["exit_code"] or 0,
        signal=record["exit_code_signal"] or 0,
    )
