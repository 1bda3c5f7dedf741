"""The back end that uses pyslurm, always in a child process: it can exit on import, and hang holding the GIL.

pyslurm shows only a job's last attempt, and before 25.11 neither GPUs nor heterogeneous ids. So `sacct -D -X`
lists the attempts, pyslurm gives the steps of each that it has, and sacct those of the rest.
"""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.schedulers.slurm import control, sacct
from harbor_slurm.schedulers.slurm.commands import TIMEOUT, Commands
from harbor_slurm.schedulers.slurm.programs import ProgramFailed, run
from harbor_slurm.util.errors import Unreachable

log = logging.getLogger(__name__)
_CHILD = Path(__file__).with_name("pyslurm_child.py")


class Pyslurm(Commands):
    def __init__(self, fall_back: bool) -> None:
        super().__init__()
        self._fall_back = fall_back
        self._given_up = False

    def attempts_between(self, since: int, until: int, timeout: float) -> list[Attempt]:
        return self._fill(self._sacct(["-X", *sacct.window(since, until)], timeout), timeout)

    def attempts_of(self, ids: Sequence[str], timeout: float) -> list[Attempt]:
        return self._fill(self._sacct_by_id(ids, timeout, "-X"), timeout)

    def _fill(self, listed: list[Attempt], timeout: float) -> list[Attempt]:
        ids = sorted({attempt.raw_id for attempt in listed if attempt.start})
        records = (self._ask({"jobs": ids}, timeout) if ids else None) or []
        latest = {(record["id"], record["start_time"]): record for record in records}
        hidden = sorted(
            {attempt.raw_id for attempt in listed if attempt.start and (attempt.raw_id, attempt.start) not in latest}
        )
        earlier = {
            (attempt.raw_id, attempt.start): attempt
            for attempt in self._sacct_by_id([str(job) for job in hidden], timeout)
        }
        filled = [
            _with_steps(attempt, latest[key])
            if (key := (attempt.raw_id, attempt.start)) in latest
            else earlier.get(key, attempt)
            for attempt in listed
        ]
        return self._name_dead_nodes(filled, timeout)

    def drain(self, node: str, reason: str) -> None:
        try:
            done = self._ask({"drain": node, "reason": reason}, TIMEOUT)
        except ProgramFailed as error:
            raise control.explained(error, "drain a node") from None
        if done is None:
            super().drain(node, reason)

    def _ask(self, request: dict[str, Any], timeout: float) -> Any:
        if self._given_up:
            return None
        command = [sys.executable, "-I", str(_CHILD)]
        try:
            return msgspec.json.decode(run(command, timeout, "pyslurm", msgspec.json.encode(request)))
        except (ProgramFailed, msgspec.DecodeError) as error:
            if not self._fall_back:
                raise error if isinstance(error, Unreachable) else Unreachable(f"pyslurm: {error}") from None
            log.warning("%s; using Slurm's commands instead", error)
            self._given_up = True
            return None


def _with_steps(listed: Attempt, record: dict[str, Any]) -> Attempt:
    steps = [
        Step(
            id=str(step["id"]),
            name=step["name"] or "",
            state=step["state"],
            start=step["start_time"],
            end=step["end_time"],
            nodes=sacct.node_names(step["nodelist"]),
            exit_code=step["exit_code"] or 0,
            signal=step["exit_code_signal"] or 0,
        )
        for step in record["steps"]
    ]
    return replace(listed, steps=steps)
