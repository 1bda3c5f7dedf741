"""Follows the output of running jobs. Each poll is a short-lived fork that has become the job's owner.

Root never opens a path that the job chose, and takes what a poll returns as bounded, untrusted data.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct, field

from harbor_slurm.agent import spool, state
from harbor_slurm.agent.intervals import Intervals
from harbor_slurm.agent.output import claim
from harbor_slurm.agent.output import progress as output_progress
from harbor_slurm.agent.output.files import LogFile
from harbor_slurm.agent.output.open_files import OpenFiles
from harbor_slurm.agent.output.owner import become_owner
from harbor_slurm.agent.output.progress import MOST_FOLLOWED, Cursor
from harbor_slurm.collectors import identity
from harbor_slurm.collectors.forked import Forked
from harbor_slurm.config import Settings
from harbor_slurm.model import bundle
from harbor_slurm.model.progress import Progress, merge
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.parsers.speed.throughput_formats import SitePattern
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util import disk

log = logging.getLogger(__name__)
QUIET_POLLS = 2  # a job that has stopped printing progress is reported at every second poll
PATIENT_POLLS = 20  # after these, a job that has never printed progress is polled half as often
AT_ONCE = 8  # polls started at one tick
MOST_TRIES = 3  # to learn from the scheduler where a job's output is
STEP_POLLS = 20  # extra polls of a job when a step begins or ends, which keep the steps' lines apart
MOST_INTERIM = 10  # readings of one job's output before its end
MAX_BYTES = 512 << 10


class _Reply(Struct):
    log_paths: LogPaths | None
    cursor: Cursor | None  # None: the scheduler may not be asked yet
    progress: Progress


class _Followed(Struct):
    """The state of one followed job. It is saved, so its keys are a stored format."""

    called: float  # tells one attempt from the next
    log_paths: LogPaths | None = field(default=None, name="places")
    cursor: Cursor | None = None  # None until the scheduler has said where the output is
    tries: int = 0  # to have it say so
    due: float = 0
    unsent: Progress | None = None
    quiet: int = 0
    sent: float = 0
    must_send: bool = field(default=False, name="owed")  # `unsent` is worth sending
    step_polls: int = field(default=0, name="step_looks")
    failures_reported: int = field(default=0, name="failures_told")

    @property
    def needs_polling(self) -> bool:
        return bool(self.cursor.patterns) if self.cursor else self.tries < MOST_TRIES


class _Poll(NamedTuple):
    called: float
    fork: Forked[_Reply]


class ProgressFollower:
    """Polls each running job's output `every` so many seconds, and passes bundles of its progress to `put`."""

    def __init__(
        self,
        settings: Settings,
        put: Callable[[bytes, str], None],
        site: Sequence[SitePattern] = (),
        every: float = Intervals.follow,
        deadline: float = 20,
    ) -> None:
        self._settings, self._put, self._every, self._deadline = settings, put, every, deadline
        self._formats = throughput_formats.load(tuple(site)) if settings.read_job_output else None
        self._boot = identity.boot_id(settings.host_root)
        self._path = state.NodeDir(settings.state_dir).followed
        self._jobs = disk.recall(self._path, dict[str, _Followed]) or {}
        for followed in self._jobs.values():
            followed.due = 0
        self.report_every = 0.0  # seconds, as the server asks; divided by a job's number of nodes
        self._polls: dict[str, _Poll] = {}
        self._open = OpenFiles()

    def advance(self, calls: Mapping[str, JobEvent]) -> None:
        """Takes the polls that are done and starts those that are due. Call it at every tick, with the running jobs."""
        if self._formats is None:
            return
        try:
            known = len(self._jobs)
            self._jobs = {
                job: followed
                for job, followed in self._jobs.items()
                if job in calls and calls[job].called == followed.called
            }
            changed = known != len(self._jobs)
            changed |= self._receive(calls)
            for job in self._open.scan(calls) & self._jobs.keys():
                if (followed := self._jobs[job]).step_polls < STEP_POLLS:
                    followed.due, followed.step_polls = 0, followed.step_polls + 1
            self._start(calls, self._formats)
            if changed:
                disk.remember(self._path, self._jobs)
        except OSError as error:
            log.warning("a job's output could not be followed: %s", error)

    def log_paths_of(self, job: str) -> LogPaths | None:
        """Returns where the job's output is, if known, so that the reading at its end need not ask again."""
        return self._jobs[job].log_paths if job in self._jobs else None

    def with_a_failed_step(self) -> list[str]:
        """Returns the jobs whose output has reported a failed step since the last call."""
        jobs = []
        for job, followed in self._jobs.items() if self._formats else ():
            if (
                followed.cursor
                and followed.log_paths
                and followed.failures_reported < min(followed.cursor.failures, MOST_INTERIM)
            ):
                followed.failures_reported = followed.cursor.failures
                jobs.append(job)
        return jobs

    def files_of(self, job: str) -> list[LogFile]:
        """Returns the other files that the job's processes have been seen to write to."""
        return self._open.of(job)

    def close(self) -> None:
        for poll in self._polls.values():
            poll.fork.end()

    def _receive(self, calls: Mapping[str, JobEvent]) -> bool:
        """Takes the polls' replies, and returns whether the saved state has changed."""
        news, changed = [], False
        for job, poll in list(self._polls.items()):
            followed = self._jobs.get(job)
            if followed is None or followed.called != poll.called:
                poll.fork.end()  # the reading after its Epilog has the rest
            elif (reply := poll.fork.poll()) and not reply.cursor:
                followed.tries -= 1
            elif reply:
                followed.log_paths, followed.cursor, changed = followed.log_paths or reply.log_paths, reply.cursor, True
                if progress := _worth_sending(followed, reply.progress, self._report_interval(calls[job])):
                    news.append(bundle.JobProgress(job, followed.called, progress))
            if poll.fork.gone():
                del self._polls[job]
        for job_progress in news:
            made = bundle.Bundle(
                calls[job_progress.job].node, self._boot, time.time(), time.monotonic(), progress=[job_progress]
            )
            self._put(bundle.encode(made), spool.ROUTINE)
        return changed

    def _report_interval(self, call: JobEvent) -> float:
        return self.report_every and self.report_every / max(len(call.hosts()), 1)

    def _start(self, calls: Mapping[str, JobEvent], formats: throughput_formats.Formats) -> None:
        for job, call in calls.items():
            if job not in self._jobs:
                self._jobs[job] = _Followed(call.called, cursor=None if _may_be_ours(call) else Cursor([]))
            if (cursor := self._jobs[job].cursor) and self._jobs[job].log_paths and job not in self._polls:
                self._add_redirected(cursor, job)
        now = time.monotonic()
        wanted = [
            (followed.due, job)
            for job, followed in self._jobs.items()
            if followed.due <= now and job not in self._polls and followed.needs_polling
        ]
        for _, job in sorted(wanted)[:AT_ONCE]:
            followed = self._jobs[job]
            is_silent = followed.quiet > PATIENT_POLLS  # a report would have reset the count
            followed.due = now + self._every * (QUIET_POLLS if is_silent else 1)
            followed.tries += not followed.cursor
            poll = partial(_read_as_owner, self._settings, calls[job], followed.cursor, formats)
            self._polls[job] = _Poll(followed.called, Forked(poll, _Reply, self._deadline, MAX_BYTES))

    def _add_redirected(self, cursor: Cursor, job: str) -> None:
        """Follows the first two files of the latest step too, beside the job's stdout and stderr."""
        log_paths = self._jobs[job].log_paths
        by_step: dict[str, list[str]] = defaultdict(list)
        for log_file in self._open.of(job):
            if log_paths and not log_file.appended and log_file.path not in log_paths.patterns:
                by_step[log_file.step].append(log_file.path)
        if log_paths and (paths := [path for own in by_step.values() for path in own[:2]]):
            cursor.patterns = log_paths.patterns + paths[len(log_paths.patterns) - MOST_FOLLOWED :]


def _may_be_ours(call: JobEvent) -> bool:
    """Returns whether this is the job's first node. Without a list of its nodes, the scheduler's answer decides."""
    return call.uid is not None and call.hosts()[:1] in ([], [call.node])


def _read_as_owner(
    settings: Settings, call: JobEvent, cursor: Cursor | None, formats: throughput_formats.Formats
) -> _Reply:
    if cursor is None and not claim.claim(settings, call):
        return _Reply(None, None, Progress())
    become_owner(call)
    log_paths = None
    if cursor is None:
        log_paths = job_runtime().locate_logs(call.job)
        ours = bool(call.nodes) or log_paths.batch_host == call.node
        cursor = Cursor(log_paths.patterns if ours else [], log_paths.requeued)
    progress = output_progress.since_last_read(cursor, call.called, time.time(), formats, call.sizes)
    return _Reply(log_paths, cursor, progress)


def _worth_sending(followed: _Followed, new: Progress, interval: float) -> Progress | None:
    """Returns the unsent progress if a report is due. A job that never prints progress costs the server nothing."""
    progress = followed.unsent = merge(followed.unsent or Progress(), new)
    followed.quiet += 1
    has_advanced = followed.cursor is not None and followed.cursor.advanced is not None
    followed.must_send |= bool(new.advanced or new.sockets or (has_advanced and followed.quiet >= QUIET_POLLS))
    if followed.must_send:
        followed.quiet = 0
        if abs(time.time() - (followed.sent or followed.called)) >= interval:
            followed.unsent, followed.must_send, followed.sent = None, False, time.time()
            return progress
    return None
