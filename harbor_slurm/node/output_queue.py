"""The jobs whose output is still to be read, each by a program of its own that shares nothing with the recorder."""

import subprocess
import sys
from collections import deque
from contextlib import suppress

import msgspec

from harbor_slurm.config import Settings
from harbor_slurm.node.jobs import HookCall

AT_ONCE = 2
LONGEST = 1000


class OutputQueue:
    def __init__(self, settings: Settings, config_path: str) -> None:
        self._wanted, self._config_path = settings.read_job_output, config_path
        self._waiting: deque[HookCall] = deque(maxlen=LONGEST)
        self._running: list[subprocess.Popen[bytes]] = []

    def add(self, call: HookCall) -> None:
        if self._wanted and call.uid is not None:
            self._waiting.append(call)

    def advance(self) -> None:
        self._running = [process for process in self._running if process.poll() is None]
        while self._waiting and len(self._running) < AT_ONCE:
            call = msgspec.json.encode(self._waiting.popleft()).decode()
            command = [sys.executable, "-I", "-m", "harbor_slurm.node.output_worker", self._config_path, call]
            with suppress(OSError):
                self._running.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/"))
