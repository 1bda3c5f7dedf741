"""Follows the output of running jobs. Each look is a short-lived fork that has become the job's owner for good.

Root never opens a path that the job chose, and takes what a look returns as bounded, untrusted data.
"""

import codecs
import logging
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct

from harbor_slurm import hostlist
from harbor_slurm.config import Settings
from harbor_slurm.errors import HarborError
from harbor_slurm.evidence import bundle
from harbor_slurm.evidence.progress import Progress, merge
from harbor_slurm.node import output_files, output_progress, spool, state
from harbor_slurm.node.child import fork_alone
from harbor_slurm.node.jobs import HookCall
from harbor_slurm.node.output_progress import Cursor
from harbor_slurm.node.owner import become_owner
from harbor_slurm.readers import throughput_formats
from harbor_slurm.readers.throughput_formats import SitePattern

log = logging.getLogger(__name__)
EVERY = 30.0
DEADLINE = 20.0
QUIET_LOOKS = 2  # a job that has stopped printing progress is told of at every second
PATIENT_LOOKS = 20  # after which one that has never printed any is looked at as seldom
AT_ONCE = 8  # looks started at one tick
MAX_BYTES = 512 << 10


class _Reply(Struct):
    cursor: Cursor
    progress: Progress


class _Followed(Struct):
    called: float  # tells one attempt from the next
    cursor: Cursor | None = None  # None until Slurm has said where the output is
    asked: bool = False
    due: float = 0
    unsent: Progress | None = None
    quiet: int = 0


_replies = msgspec.json.Decoder(_Reply)


class _Look:
    def __init__(self, called: float, work: Callable[[], _Reply]) -> None:
        self.called, self._data, self._until = called, b"", time.monotonic() + DEADLINE
        pipe, writer = os.pipe()
        try:
            self._pid = fork_alone(writer)
        except OSError:
            os.close(pipe)
            os.close(writer)
            raise
        if self._pid == 0:
            try:
                os.setsid()
                os.nice(10)
                signal.alarm(int(2 * DEADLINE) + 1)
                with open(writer, "wb") as stream:
                    stream.write(msgspec.json.encode(work()))
            finally:
                os._exit(0)
        os.close(writer)
        os.set_blocking(pipe, False)
        self._pipe: int | None = pipe

    def poll(self) -> _Reply | None:
        """Gives the reply once, when it is whole."""
        if self._pipe is None:
            return None
        try:
            while len(self._data) <= MAX_BYTES and (chunk := os.read(self._pipe, 1 << 16)):
                self._data += chunk
        except BlockingIOError:
            if time.monotonic() >= self._until:
                self.end()
            return None
        self.end()
        try:
            return _replies.decode(self._data) if len(self._data) <= MAX_BYTES else None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None

    def end(self) -> None:
        if self._pipe is not None:
            os.close(self._pipe)
            self._pipe = None
            for kill in (os.killpg, os.kill):  # it may not have its own group yet
                with suppress(OSError):
                    kill(self._pid, signal.SIGKILL)

    def gone(self) -> bool:
        """A hung mount can hold it for good."""
        try:
            return self._pipe is None and os.waitpid(self._pid, os.WNOHANG)[0] != 0
        except ChildProcessError:
            return True


class ProgressFollower:
    """`put` spools a bundle, given its kind."""

    def __init__(
        self,
        settings: Settings,
        put: Callable[[bytes, str], None],
        site: Sequence[SitePattern] = (),
        every: float = EVERY,
    ) -> None:
        self._put, self._every = put, every
        self._formats = throughput_formats.load(tuple(site)) if settings.read_job_output else None
        codecs.lookup("cp1252")  # the owner may have no right to read Python's files
        self._boot = state.boot_id(settings.host_root)
        self._path = os.path.join(state.NodeDir(settings.state_dir).root, "followed.v1.json")
        self._jobs = state.recall(self._path, dict[int, _Followed]) or {}
        for followed in self._jobs.values():
            followed.due = 0
        self._looks: dict[int, _Look] = {}

    def advance(self, calls: Mapping[int, HookCall]) -> None:
        """Call at every tick with the Prologs of the jobs that are running."""
        if self._formats is None:
            return
        try:
            known = len(self._jobs)
            self._jobs = {
                job: one for job, one in self._jobs.items() if job in calls and calls[job].called == one.called
            }
            changed = known != len(self._jobs)
            changed |= self._hear(calls)
            changed |= self._start(calls, self._formats)
            if changed:
                state.remember(self._path, self._jobs)
        except OSError as error:
            log.warning("a job's output could not be followed: %s", error)

    def close(self) -> None:
        for look in self._looks.values():
            look.end()

    def _hear(self, calls: Mapping[int, HookCall]) -> bool:
        news, heard = [], False
        for job, look in list(self._looks.items()):
            followed = self._jobs.get(job)
            if followed is None or followed.called != look.called:
                look.end()  # the reading after its Epilog has the rest
            elif reply := look.poll():
                followed.cursor, heard = reply.cursor, True
                if progress := _worth_sending(followed, reply.progress):
                    news.append(bundle.JobProgress(job, followed.called, progress))
            if look.gone():
                del self._looks[job]
        for one in news:
            made = bundle.Bundle(calls[one.job].node, self._boot, time.time(), time.monotonic(), progress=[one])
            self._put(bundle.encode(made), spool.ROUTINE)
        return heard

    def _start(self, calls: Mapping[int, HookCall], formats: throughput_formats.Formats) -> bool:
        """Returns whether Slurm is being asked about a job."""
        for job, call in calls.items():
            if job not in self._jobs:
                self._jobs[job] = _Followed(call.called, asked=not _may_be_ours(call))
        now, asking = time.monotonic(), False
        wanted = [
            (one.due, job)
            for job, one in self._jobs.items()
            if one.due <= now and job not in self._looks and (not one.asked or (one.cursor and one.cursor.patterns))
        ]
        for _, job in sorted(wanted)[:AT_ONCE]:
            followed = self._jobs[job]
            is_mute = followed.quiet > PATIENT_LOOKS  # or it would have been told of
            followed.due = now + self._every * (QUIET_LOOKS if is_mute else 1)
            self._looks[job] = _Look(followed.called, partial(_look, calls[job], followed.cursor, formats))
            asking, followed.asked = asking or not followed.asked, True
        return asking


def _may_be_ours(call: HookCall) -> bool:
    """Where the hook was not told the node list, Slurm's answer decides."""
    try:
        return call.uid is not None and hostlist.expand(call.nodes)[:1] in ([], [call.node])
    except HarborError:
        return call.uid is not None


def _look(call: HookCall, cursor: Cursor | None, formats: throughput_formats.Formats) -> _Reply:
    become_owner(call)
    if cursor is None:
        places = output_files.locate(call.job)
        ours = bool(call.nodes) or places.batch_host == call.node
        cursor = Cursor(places.patterns if ours else [], places.requeued)
    return _Reply(cursor, output_progress.since_last_look(cursor, call.called, time.time(), formats))


def _worth_sending(followed: _Followed, new: Progress) -> Progress | None:
    """A job that never prints progress costs the server nothing."""
    progress = followed.unsent = merge(followed.unsent or Progress(), new)
    followed.quiet += 1
    has_advanced = followed.cursor is not None and followed.cursor.advanced is not None
    if new.advanced or new.sockets or (has_advanced and followed.quiet >= QUIET_LOOKS):
        followed.unsent, followed.quiet = None, 0
        return progress
    return None
