"""The jobs whose output is still to be read. Each is claimed in a fork, and then read by a program of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec

from harbor_slurm.agent.intervals import Backoff
from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.agent.output import claim as output_claim
from harbor_slurm.agent.output.files import LogFile, Order, Places
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.config import Settings

AT_ONCE = 2
LONGEST = 1000
HEAD_START = 2.0  # for the job's first node, which alone can reach an output file on its own disk
GOES_ON = 3.0  # seconds after a failed step
FORGOTTEN_AFTER = 290  # by Slurm, with the usual MinJobAge
ORDER_VARIABLE = "HARBOR_OUTPUT_ORDER"  # not an argument, which other users could see
LONGEST_ORDER = 100_000  # bytes; the kernel takes no variable of 128 KiB


@dataclass(eq=False)
class _Wanted:
    order: Order
    due: float
    granted: bool
    backoff: Backoff = field(default_factory=lambda: Backoff(8, 60))


class OutputQueue:
    def __init__(self, settings: Settings, config_path: str) -> None:
        self._settings, self._config_path = settings, config_path
        self._waiting: list[_Wanted] = []
        self._claim: tuple[_Wanted, Forked[bool]] | None = None
        self._readers: list[subprocess.Popen[bytes]] = []

    def add(self, call: HookCall, places: Places | None = None, files: Sequence[LogFile] = ()) -> None:
        """Of a large job only four nodes ask, from both its ends and its middle: one of them is likely to live.

        Any node reads the files that it saw the job's processes write.
        """
        self._waiting = [
            wanted for wanted in self._waiting if not (wanted.order.interim and wanted.order.call.job == call.job)
        ]
        hosts = call.hosts()
        asks = not hosts or call.node in (*hosts[:2], hosts[len(hosts) // 2], hosts[-1])
        if self._settings.read_job_output and call.uid is not None and (asks or files):
            waits = HEAD_START if asks and self._settings.server and hosts[:1] != [call.node] else 0
            has_no_rival = hosts == [call.node]
            needs_slurm = call.failed is not False or bool(places and places.patterns and places.command[:1] != "/")
            order = Order(call, places, list(files), in_charge=asks, may_ask=asks and needs_slurm)
            self._waiting.append(_Wanted(order, time.monotonic() + waits, not asks or (has_no_rival and bool(places))))
            del self._waiting[:-LONGEST]

    def add_interim(self, prolog: HookCall, places: Places | None, files: Sequence[LogFile]) -> None:
        """After a failed step. Most jobs end with it, and then the reading after the Epilog serves."""
        order = Order(prolog, places, list(files), interim=True, may_ask=True)
        self._waiting.append(_Wanted(order, time.monotonic() + GOES_ON, granted=True))

    def fileno(self) -> int | None:
        return self._claim[1].pipe if self._claim else None

    def hear(self) -> None:
        if not self._claim:
            return
        wanted, fork = self._claim
        answer = fork.poll()
        if fork.pipe is not None:
            return
        self._claim = None
        order = wanted.order
        if answer is None and time.time() - order.call.called < FORGOTTEN_AFTER:
            wanted.due = time.monotonic() + wanted.backoff.wait()
            self._waiting.append(wanted)
        elif answer or order.files or (answer is False and order.call.failed):  # a step may have used this node's disk
            wanted.granted, order.in_charge = True, bool(answer)
            self._waiting.insert(0, wanted)

    def advance(self) -> None:
        self.hear()
        self._readers = [process for process in self._readers if process.poll() is None]
        for wanted in [wanted for wanted in self._waiting if wanted.due <= time.monotonic()]:
            if len(self._readers) < AT_ONCE and (wanted.granted or not self._claim):
                self._waiting.remove(wanted)
                with suppress(OSError):
                    self._read(wanted) if wanted.granted else self._ask(wanted)

    def finish(self) -> None:
        """For a program with nothing else to do. The readers go on by themselves."""
        while self._waiting or self._claim:
            self.advance()
            time.sleep(0.05 if self._claim else 0.25)

    def _ask(self, wanted: _Wanted) -> None:
        claim = partial(output_claim.claim, self._settings, wanted.order.call, bool(wanted.order.places))
        self._claim = wanted, Forked(claim, bool, 3 * output_claim.TIMEOUT, nice=5)  # type: ignore[arg-type]

    def _read(self, wanted: _Wanted) -> None:
        while len(order := msgspec.json.encode(wanted.order)) > LONGEST_ORDER and wanted.order.files:
            del wanted.order.files[len(wanted.order.files) // 2 :]
        command = [sys.executable, "-I", "-m", "harbor_slurm.agent.output.worker", self._config_path]
        environment = os.environ | {ORDER_VARIABLE: os.fsdecode(order)}
        self._readers.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/", env=environment))
