"""Reads all of a job's output files into digests. This runs only as the job's owner."""

import os
import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.agent.output import digests as output_digests
from harbor_slurm.agent.output import files, search, sizes, unwritable
from harbor_slurm.agent.output import progress as output_progress
from harbor_slurm.agent.output.files import LogFile, ReadTask
from harbor_slurm.agent.output.trimming import trimmed
from harbor_slurm.model.digest import Digest, Output
from harbor_slurm.model.progress import MOST_LOGS, Progress, merge
from harbor_slurm.parsers.files.recognise import is_binary
from harbor_slurm.parsers.logs import log_kinds
from harbor_slurm.parsers.speed.throughput_formats import Formats
from harbor_slurm.parsers.speed.throughput_times import SKEW
from harbor_slurm.parsers.text import lines
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.schedulers.runtime_backend import job_runtime
from harbor_slurm.util.disk import open_regular
from harbor_slurm.util.errors import HarborError

LAST_BYTES, LAST_OF_OTHERS = 512 << 20, 16 << 20
MOST_PROGRESS_LOGS = 4
LATE = 2  # seconds after the Epilog, past which a write is not the job's
FROM_BEFORE = "it is appended to, and this part may be from an earlier run"
_find_logs = job_runtime().log_finder()  # imported now: the owner may have no right to read Harbor's files


class Logs(Struct):
    """What the owner's process hands back to root."""

    output: Output
    log_paths: LogPaths | None = None


def read(task: ReadTask, home: str, formats: Formats) -> Logs:
    """Reads the job's stdout and stderr, and the other files that it named or was seen to write."""
    call, output = task.call, Output(partial=not task.in_charge)
    log_paths, runtime = task.log_paths, job_runtime()
    try:
        log_paths = log_paths or (runtime.locate_logs(call.job) if task.in_charge else None)
    except HarborError as error:
        output.gaps.append(f"{runtime.name} did not say where it is: {error}"[:500])
    ask_for_script, ask_for_steps = task.may_ask or not task.log_paths, task.may_ask and call.failed is not False
    sources = _find_logs(call, log_paths, home, ask_for_script, ask_for_steps)
    if sources.error and task.in_charge:
        output.gaps.append(f"{runtime.name} did not say where its steps wrote: {sources.error}"[:500])

    values = {"j": call.job, "u": _user()} | sources.values | (log_paths.values if log_paths else {})
    # After a requeue the scheduler tells when the next attempt will start.
    starts = (log_paths and log_paths.started, sources.start, int(call.began or 0))
    started = next((start for start in starts if start and start <= call.called + SKEW / 4), 0)
    started, workdir = min(started, int(call.began or started)), sources.workdir
    reader = _Reader(
        call, output, formats, started, workdir, values, sources.failed_steps, bool(task.log_paths), sources.appends
    )

    own = files.matching(log_paths.patterns, started, values) if log_paths and task.in_charge else []
    for path in own:
        reader.read_stdout(path)
    names = sources.named if started else []
    if not task.in_charge:  # the working folder is shared, as a rule
        names = [name for name in names if not name.pattern.startswith(f"{workdir}/")]
    named = search.of_names(names, values, started, len(call.hosts()) or 1)
    for log_file in search.chosen(task.files + named, own, started, output.gaps):
        reader.read_another(log_file)
    for name in (name for name in names[: search.MOST_NAMES] if name.by_launcher and task.in_charge):
        if "%" not in os.path.dirname(name.pattern) and not output.unwritable:
            output.unwritable = unwritable.why(name.pattern, workdir)
    if log_paths and not log_paths.patterns and not output.digests:
        output.gaps.append("it went to a terminal, or nowhere")
    if output.progress:
        output.progress.logs.sort(key=lambda log: -sum(len(track.readings) for track in log.tracks))
        del output.progress.logs[MOST_PROGRESS_LOGS:]
    return Logs(trimmed(output), log_paths and replace(log_paths, started=started))


@dataclass
class _Reader:
    """Adds each file that it is given to one job's `Output`."""

    call: JobEvent
    output: Output
    formats: Formats
    started: float
    workdir: str
    values: dict[str, str]
    failed_steps: int
    followed: bool
    appends: bool = False  # the scheduler keeps what an output file holds
    timed: int = 0  # files in which progress was sought

    def read_stdout(self, path: str) -> None:
        try:
            file, info = open_regular(path)
            with file:
                inherited = sizes.inherited(self.call.sizes, file.fileno(), info)
                if inherited == info.st_size > 0 or info.st_mtime < self.started - SKEW:
                    self.output.gaps.append(f"{path[:300]}: the job wrote nothing to it; what it holds is from before")
                else:
                    log = LogFile(path, appended=self.appends and inherited is None)
                    self._read(log, file, info, inherited or 0, LAST_BYTES)
                    return
        except OSError as error:
            self.output.gaps.append(f"{path[:300]}: {error.strerror}")
        self.output.unwritable = self.output.unwritable or unwritable.why(path, self.workdir)

    def read_another(self, log: LogFile) -> None:
        known = len(self.output.digests)
        try:
            file, info = open_regular(log.path)
            with file:
                head = file.read(8192)
                if not (is_binary(head) or log_kinds.what_else(log.path, lines.decode_all(head).split("\n"))):
                    log.appended |= bool(log.step) and self.appends
                    self._read(log, file, info, 0, LAST_OF_OTHERS)
        except OSError as error:
            self.output.gaps.append(f"{log.path[:300]}: {error.strerror}")
        for digest in self.output.digests[known:]:
            digest.redirected, digest.step, digest.written_here = True, log.step, log.written_here
            digest.guessed, digest.conditional = log.guessed, log.conditional

    def _read(self, log: LogFile, file: IO[bytes], info: os.stat_result, start: int, most: int) -> None:
        is_named_for_the_job = search.names_the_job(log.path, self.workdir, self.values)
        digests: list[Digest] = []
        if log.appended and (self.call.restarted or not is_named_for_the_job) and birth_time(log.path) < self.started:
            start = min(log.own_from, info.st_size) or info.st_size
            digests = self._of_an_appended_file(log.path, file, start, most, is_all=start == info.st_size)
        if start < info.st_size or not digests:
            digests += output_digests.of_span(log.path, file, (start, info.st_size), most, self.failed_steps)
        digests[-1].written = min(max(info.st_mtime, self.started), self.call.called)
        overwritten = info.st_mtime > self.call.called + LATE and not (
            is_named_for_the_job or self.call.hook == "prolog"
        )
        for digest in digests:
            digest.doubt = digest.doubt or log.doubt or "it was written to after the job had ended" * overwritten
        self.output.digests += digests
        if self.timed < MOST_LOGS and not (overwritten or log.doubt):
            self.timed += 1
            progress = output_progress.whole(log.path, self.started, self.formats, start, self.followed)
            self.output.progress = merge(self.output.progress or Progress(), progress)

    def _of_an_appended_file(self, path: str, file: IO[bytes], stop: int, most: int, is_all: bool) -> list[Digest]:
        """Digests a file in which nobody saw where the job began. Only its last line is surely the job's."""
        digest = output_digests.of_span(path, file, (0, stop), most)[-1]
        if last := [hit for hit in digest.hits if is_all and hit.line >= digest.lines and hit.role == "cause"]:
            digest.hits, last[0].count = last[:1], 1
        else:
            digest.doubt = FROM_BEFORE
        return [digest]


def birth_time(path: str) -> int:
    """Returns when a file was created, or 0 if its file system does not tell. Python has no statx."""
    with suppress(OSError, ValueError):
        return int(subprocess.run(["/usr/bin/stat", "-L", "--format=%W", "--", path], capture_output=True).stdout)
    return 0


def _user() -> str:
    with suppress(KeyError):
        return pwd.getpwuid(os.getuid()).pw_name
    return ""
