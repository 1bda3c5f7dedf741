"""Queues the jobs whose output is still to be read. Each is claimed in a fork, and read by a program of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec

from harbor_slurm.agent.intervals import Backoff
from harbor_slurm.agent.output import claim as output_claim
from harbor_slurm.agent.output.files import LogFile, ReadTask
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.config import Settings
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths

AT_ONCE = 2
LONGEST = 1000  # jobs in the queue
GOES_ON = 3.0  # seconds that a job must outlive a failed step to be read before its end
FORGOTTEN_AFTER = 290  # seconds until the scheduler forgets an ended job: Slurm's usual MinJobAge
TASK_VARIABLE = "HARBOR_OUTPUT_ORDER"  # not an argument, which other users could see
LONGEST_TASK = 100_000  # bytes; the kernel takes no variable of 128 KiB


@dataclass(eq=False)
class _Pending:
    task: ReadTask
    due: float
    granted: bool
    backoff: Backoff | None = None  # once the server has said "not now"


class OutputQueue:
    """Has each job's output read without ever blocking the recorder."""

    def __init__(self, settings: Settings, config_path: str, head_start: float = 2, first_retry: float = 8) -> None:
        """`head_start` is the seconds given to a job's first node, which alone can reach a file on its own disk."""
        self._head_start, self._first_retry = head_start, first_retry
        self._settings, self._config_path = settings, config_path
        self._waiting: list[_Pending] = []
        self._claim: tuple[_Pending, Forked[bool]] | None = None
        self._readers: list[subprocess.Popen[bytes]] = []

    def add(self, call: JobEvent, log_paths: LogPaths | None = None, files: Sequence[LogFile] = ()) -> None:
        """Queues a job that has ended.

        Of a large job only four nodes claim it, from both its ends and its middle, so that one is likely to be alive.
        Any node reads the files that it saw the job's processes write.
        """
        self._waiting = [
            pending for pending in self._waiting if not (pending.task.interim and pending.task.call.job == call.job)
        ]
        hosts = call.hosts()
        asks = not hosts or call.node in (*hosts[:2], hosts[len(hosts) // 2], hosts[-1])
        if self._settings.read_job_output and call.uid is not None and (asks or files):
            waits = self._head_start if asks and self._settings.server and hosts[:1] != [call.node] else 0
            has_no_rival = hosts == [call.node]
            needs_the_scheduler = call.failed is not False or bool(
                log_paths and log_paths.patterns and log_paths.command[:1] != "/"
            )
            task = ReadTask(call, log_paths, list(files), in_charge=asks, may_ask=asks and needs_the_scheduler)
            self._waiting.append(
                _Pending(task, time.monotonic() + waits, not asks or (has_no_rival and bool(log_paths)))
            )
            del self._waiting[:-LONGEST]

    def add_interim(self, prolog: JobEvent, log_paths: LogPaths | None, files: Sequence[LogFile]) -> None:
        """Queues a running job after a failed step. Most jobs end with that step, and `add` then replaces this."""
        task = ReadTask(prolog, log_paths, list(files), interim=True, may_ask=True)
        self._waiting.append(_Pending(task, time.monotonic() + GOES_ON, granted=True))

    def fileno(self) -> int | None:
        return self._claim[1].pipe if self._claim else None

    def receive(self) -> None:
        """Takes the answer to the claim under way, if it has come."""
        if not self._claim:
            return
        pending, fork = self._claim
        answer = fork.poll()
        if fork.pipe is not None:
            return
        self._claim = None
        task = pending.task
        if answer is None and time.time() - task.call.called < FORGOTTEN_AFTER:
            pending.backoff = pending.backoff or Backoff(self._first_retry, 60)
            pending.due = time.monotonic() + pending.backoff.wait()
            self._waiting.append(pending)
        elif answer or task.files or (answer is False and task.call.failed):  # a step may have used this node's disk
            pending.granted, task.in_charge = True, bool(answer)
            self._waiting.insert(0, pending)

    def advance(self) -> None:
        """Starts the claims and the readers that are due."""
        self.receive()
        self._readers = [process for process in self._readers if process.poll() is None]
        for pending in [pending for pending in self._waiting if pending.due <= time.monotonic()]:
            if len(self._readers) < AT_ONCE and (pending.granted or not self._claim):
                self._waiting.remove(pending)
                with suppress(OSError):
                    self._read(pending) if pending.granted else self._ask(pending)

    def finish(self) -> None:
        """Blocks until every reader has been started, for a program with nothing else to do."""
        while self._waiting or self._claim:
            self.advance()
            time.sleep(0.05 if self._claim else 0.25)

    def _ask(self, pending: _Pending) -> None:
        claim = partial(output_claim.claim, self._settings, pending.task.call, bool(pending.task.log_paths))
        self._claim = pending, Forked(claim, bool, 3 * output_claim.TIMEOUT, nice=5)  # type: ignore[arg-type]

    def _read(self, pending: _Pending) -> None:
        while len(task := msgspec.json.encode(pending.task)) > LONGEST_TASK and pending.task.files:
            del pending.task.files[len(pending.task.files) // 2 :]
        command = [sys.executable, "-I", "-m", "harbor_slurm.agent.output.worker", self._config_path]
        environment = os.environ | {TASK_VARIABLE: os.fsdecode(task)}
        self._readers.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/", env=environment))
