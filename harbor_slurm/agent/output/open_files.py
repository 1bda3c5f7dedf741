"""Finds in /proc the files to which the processes of running jobs write.

Root reads only what cannot block on a job's memory or file systems, and opens none of the paths.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from harbor_slurm.agent.output.files import LogFile
from harbor_slurm.schedulers.runtime import JobEvent
from harbor_slurm.schedulers.runtime_backend import job_runtime

CPU_BUDGET, BURST = 0.0004, 0.1  # of a core; and the seconds of work that may be saved up
SELDOM = 7.0  # seconds between scans, once nothing new has shown for ten times as long
AGAIN_AFTER = (3, 20, 120)  # seconds, since a program opens its log when it has loaded
MOST_FILES, MOST_DESCRIPTORS = 128, 256
_STATUS = re.compile(rb"Name:\t(.*)\n(?s:.*?)\nPPid:\t(\d+)\n(?s:.*?)\nUid:\t(\d+)")
_A_LOG = re.compile(r"\.(?:log|out|err)$|/log\.\w+$")
_NOT_THE_PROGRAMS = re.compile(r"^/(?:dev/(?!shm/)|proc/|sys/)|/wandb/|/ray/session_| \(deleted\)$")


class _Process(NamedTuple):
    job: str
    step: str
    name: bytes
    is_a_worker: bool  # a copy of its parent, with the same files


class OpenFiles:
    """Watches the running jobs' processes, within a small budget of processor time."""

    def __init__(self) -> None:
        self._runtime = job_runtime()
        self._processes: dict[str, _Process | None] = {}
        self._due: dict[str, list[float]] = {}
        self._files: dict[str, dict[str, LogFile]] = defaultdict(dict)
        self._steps: set[tuple[str, str]] = set()
        self._allowed, self._budgeted_at = BURST, time.monotonic()
        self._jobs: set[str] = set()
        self._listed = self._changed_at = 0.0

    def of(self, job: str) -> list[LogFile]:
        """Returns the files that the job has been seen to write to."""
        return list(self._files.get(job, {}).values())

    def scan(self, calls: Mapping[str, JobEvent]) -> set[str]:
        """Looks at the new processes, and returns the jobs of which a step has begun or ended.

        Call it at every tick.
        """
        now = time.monotonic()
        self._allowed, self._budgeted_at = min(self._allowed + (now - self._budgeted_at) * CPU_BUDGET, BURST), now
        for job in self._files.keys() - calls.keys():
            del self._files[job]
        if self._jobs != (jobs := set(calls)):
            self._jobs, self._changed_at = jobs, now
        if not calls or self._allowed <= 0 or now - self._listed < min((now - self._changed_at) / 10, SELDOM):
            return set()
        self._listed, known = now, sum(map(len, self._files.values()))
        began, alive = time.thread_time(), set(filter(str.isdecimal, os.listdir("/proc")))
        for pid in self._processes.keys() - alive:
            del self._processes[pid]
        for pid in alive - self._processes.keys():
            self._process(pid, now)
        for pid in sorted(self._due, key=int):  # a file belongs to the first process that had it
            process, due = self._processes.get(pid), self._due[pid]
            if process and process.job in calls and due[0] <= now and time.thread_time() - began < BURST:
                self._note_files(pid, process)
                due[:] = [later for later in due if later > now]
            if not (process and due and process.job in calls):
                del self._due[pid]
        before, self._steps = (
            self._steps,
            {process[:2] for process in self._processes.values() if process and process.step.isdecimal()},
        )
        self._allowed -= time.thread_time() - began
        if before != self._steps or known != sum(map(len, self._files.values())):
            self._changed_at = now
        return {job for job, _ in before ^ self._steps}

    def _process(self, pid: str, now: float) -> _Process | None:
        """Returns the step of a process: that of the supervisor it descends from, which only root can start."""
        if pid in self._processes:
            return self._processes[pid]
        self._processes[pid] = process = None
        if status := _STATUS.match(_read(f"/proc/{pid}/status")):
            name, parent = status[1], self._process(status[2].decode(), now)
            if name == self._runtime.supervisor and int(status[3]) == os.getuid() and not parent:
                if not (step := self._runtime.supervised_by(_read(f"/proc/{pid}/cmdline"))):
                    del self._processes[pid]  # it has only just started
                    return None
                process = _Process(step.job, step.step, name, False)
            elif parent:
                process = _Process(parent.job, parent.step, name, name == parent.name != self._runtime.supervisor)
        if process:
            self._processes[pid], self._due[pid] = process, [now + wait for wait in (0, *AGAIN_AFTER)]
        return process

    def _note_files(self, pid: str, process: _Process) -> None:
        files, descriptors = self._files[process.job], ["1", "2"]
        with suppress(OSError):
            descriptors += [] if process.is_a_worker else os.listdir(f"/proc/{pid}/fd")[3:MOST_DESCRIPTORS]
        for number in descriptors:
            try:
                path = os.readlink(f"/proc/{pid}/fd/{number}")
            except OSError:
                continue
            is_output = number in ("1", "2") or process.name in (*self._runtime.forwarders, b"tee")
            if path in files or path[:1] != "/" or not (is_output or _A_LOG.search(path)) or len(files) >= MOST_FILES:
                continue
            opened = re.match(rb"pos:\t(\d+)\nflags:\t([0-7]+)", _read(f"/proc/{pid}/fdinfo/{number}"))
            if (
                opened
                and int(opened[2], 8) & os.O_ACCMODE
                and path.isprintable()
                and not _NOT_THE_PROGRAMS.search(path)
            ):
                step, appended = process.step if process.step.isdecimal() else "", bool(int(opened[2], 8) & os.O_APPEND)
                files[path] = LogFile(path, step, appended, int(opened[1]) if appended else 0, written_here=bool(step))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(1024)
    except OSError:
        return b""
