"""Reads each line that the scan has found, and hands it to whatever keeps its kind."""

from collections.abc import Iterable
from typing import Protocol

from harbor_slurm.model.digest import Digest
from harbor_slurm.parsers.log_patterns.matching import Matcher
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.parsers.log_patterns.positions import Position
from harbor_slurm.parsers.logs import rank_lines
from harbor_slurm.parsers.logs.job_hits import JobHits, is_the_kernels
from harbor_slurm.parsers.logs.system_hits import SystemHits
from harbor_slurm.parsers.text import lines
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix


class Counted(Protocol):
    """Something that stands for a number of like lines."""

    count: int


class Hits:
    """Collects the hits of one log."""

    def __init__(self, patterns: PatternSet, prefix: Prefix, system: bool, job: bool) -> None:
        """`system` and `job` say whether the log may have a system's lines, and whether it may have a job's."""
        self._prefix, self._system, self._job = prefix, system, job
        self._matcher = Matcher(patterns, prefix, system, job)
        self._of_system, self._of_job = SystemHits(prefix), JobHits(prefix, self._matcher)
        self._ranks = rank_lines.RankLines(prefix)

    def read(self, position: Position, shape: bytes) -> Counted | None:
        """Reads one line. Returns the record whose count further lines like it should add to, if there is one."""
        text = position.text
        if self._ranks.keep_if_known(text, position.number, shape):
            return None
        matched = self._matcher.match(position, text)
        if matched is None:
            if self._job and not (self._system and is_the_kernels(text)):
                return self._of_job.last_error.note(position, lines.of_job(text, self._prefix), shape)
        elif matched.pattern.event == rank_lines.EVENT:
            self._ranks.keep(matched, position.number, shape)
        else:
            return (self._of_job if matched.pattern.log == "job" else self._of_system).keep(matched, position)
        return None

    def add_to(self, digest: Digest, end: Position, last_lines: Iterable[Line]) -> None:
        """Adds all hits to the digest, in order. `end` lies past the last line, and `last_lines` are a system log's."""
        self._of_system.add_to(digest, last_lines)
        if self._job:
            self._of_job.add_to(digest, end)
            self._ranks.add_to(digest)
        digest.hits.sort(key=lambda hit: hit.line)
