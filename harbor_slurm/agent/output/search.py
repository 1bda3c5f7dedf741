"""Lists the files that a job wrote to, besides its stdout and stderr. This runs only as the job's owner."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress

from harbor_slurm.agent.output import files as output_files
from harbor_slurm.agent.output.files import LogFile
from harbor_slurm.model.digest import numbers_in
from harbor_slurm.parsers.logs.log_kinds import is_named_as_a_log
from harbor_slurm.schedulers.runtime import TORCHRUNS_LOGS, NamedLog

MOST_FILES = 64
MOST_NAMES = 100
MOST_GUESSES = 300  # files that are looked at for one name


def of_names(names: Sequence[NamedLog], values: Mapping[str, str], started: float, nodes: int) -> list[LogFile]:
    """Returns the files that fit the names in a job's commands."""
    log_files = []
    for name in names[:MOST_NAMES]:
        of_step = {"s": name.step, "J": f"{values['j']}.{name.step}"} if name.step else {}
        pattern = name.pattern if name.step else name.pattern.replace("%J", "%j.%s")
        paths, doubt = (
            output_files.filled_in(pattern, started, {**values, **of_step}, MOST_GUESSES if name.guessed else 5000),
            "",
        )
        paths = [path for path in paths if is_named_as_a_log(path) or not name.pattern.endswith("/%*")]
        if pattern.endswith(TORCHRUNS_LOGS):  # each launch makes a folder, whose name is random
            paths = [path for path in paths if (info := _if_a_users_file(path)) and info.st_mtime >= started]
            if len({path.rpartition("/attempt_")[0] for path in paths}) > (1 if pattern.startswith("/tmp/") else nodes):
                doubt = "" if names_the_job(pattern, "", values) else "several launches of torchrun wrote to its folder"
        log_files += [
            LogFile(path, name.step, name.appended, 0, False, name.guessed, name.conditional, doubt) for path in paths
        ]
    return log_files


def names_the_job(path: str, workdir: str, values: Mapping[str, str]) -> bool:
    """Returns whether a path holds the job's id, so that no other job can have written there."""
    numbers = numbers_in(path, workdir)
    return "%j" in path or values["j"] in numbers or {values.get("A"), values.get("a")} <= numbers


def chosen(files: Sequence[LogFile], known: Sequence[str], started: float, gaps: list[str]) -> list[LogFile]:
    """Returns each file once, if it is the owner's and was written during the job.

    Of too many, it keeps those that fell silent first. What it leaves out is added to `gaps`.
    """
    seen = {info.st_ino for info in map(_if_a_users_file, known) if info}
    log_files = []
    for log_file in files:
        info = _if_a_users_file(log_file.path)
        if info and info.st_ino not in seen and info.st_size and info.st_mtime >= started:
            seen.add(info.st_ino)
            log_files.append((info.st_mtime, log_file))
        elif not info and log_file.written_here and not os.path.lexists(log_file.path):
            gaps.append(f"{log_file.path[:300]}: it is gone, or only the job could see it")
    log_files.sort(key=lambda pair: (not pair[1].step, pair[0]))
    if rest := log_files[MOST_FILES:]:
        gaps.append(f"{len(rest):,} more of its files were not read, such as {rest[0][1].path[:300]}")
    return [log_file for _, log_file in log_files[:MOST_FILES]]


def _if_a_users_file(path: str) -> os.stat_result | None:
    with suppress(OSError):
        info = os.stat(path)
        if stat.S_ISREG(info.st_mode) and info.st_uid == os.getuid():
            return info
    return None
