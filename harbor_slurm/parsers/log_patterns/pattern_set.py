"""The patterns in force for some logs, the site's first, ready to be tried on a line."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import Struct

from harbor_slurm.parsers.log_patterns import literals, patterns, prefilter, site
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from harbor_slurm.parsers.regexes import compiled
from harbor_slurm.parsers.text import error_lines
from harbor_slurm.util import buildcache

_NAMES_A_PLACE = re.compile(r"\(\?P?<(?:host|peer|name|address)>")
_NO_PARTICULAR_DIGIT = re.compile(r"\{[\d,]+\}|0-9|\(\?P?<\w+>")


class _Built(Struct):
    patterns: list[msgspec.Raw]  # decoded when a line calls for one
    wordings: list[tuple[int, int]]  # for each regex: its pattern, and its index in that pattern
    prefilter: prefilter.Built
    each_line: list[list[int]]  # by the prefilter's index: its regexes for which a line's numbers matter
    problems: list[str]


class Candidate(NamedTuple):
    """One regex that may match a line, with its pattern."""

    source: str
    pattern: Pattern


class PatternSet:
    """The patterns of some logs, behind a prefilter that says which of them may match a line."""

    def __init__(self, built: _Built) -> None:
        self.prefilter, self.each_line = prefilter.Prefilter(built.prefilter), built.each_line
        self._built = built
        self._decoded: dict[int, Candidate] = {}

    @classmethod
    def of(cls, own: Sequence[Pattern], logs: Sequence[str]) -> "PatternSet":
        """Builds a set of these patterns and the shipped ones, without the installed files and the cache."""
        return cls(_build(_in_order(own, logs), logs, []))

    def candidates(self, line: str) -> Iterator[Candidate]:
        """Returns the regexes that may match the line, in the order in which they are to be tried."""
        indexes = self.prefilter.candidates(line.encode())
        return (self._candidate(index) for index in indexes if index < len(self._built.wordings))  # then come the SIGNS

    def numbers_matter(self, expression: int, line: str) -> bool:
        """Whether lines that differ from this one only in their numbers may differ in meaning."""
        sources = (self._candidate(index).source for index in self.each_line[expression])
        return any(compiled(_loosened(source)).search(line) for source in sources)

    def _candidate(self, index: int) -> Candidate:
        if index not in self._decoded:
            number, wording = self._built.wordings[index]
            pattern = msgspec.msgpack.decode(self._built.patterns[number], type=Pattern)
            self._decoded[index] = Candidate(pattern.sources[wording], pattern)
        return self._decoded[index]


@cache
def _loosened(source: str) -> str:
    return literals.with_any_numbers(literals.unanchored(source))


def _in_order(own: Sequence[Pattern], logs: Sequence[str]) -> list[Pattern]:
    return [pattern for log in logs for pattern in (*own, *patterns.shipped(log)) if pattern.log == log]


def _build(every: Sequence[Pattern], logs: Sequence[str], problems: list[str]) -> _Built:
    wordings = [(number, index) for number, pattern in enumerate(every) for index in range(len(pattern.match))]
    sources = [source for pattern in every for source in pattern.sources]
    each_line = [_numbers_matter(source, pattern) for pattern in every for source in pattern.sources]
    signs = error_lines.SIGNS if "job" in logs else ()
    built = prefilter.build([*sources, *signs])
    each_line += [False] * len(signs)
    encoded = [msgspec.structs.replace(pattern, matches=[], ignores=[], source="", text=[]) for pattern in every]
    return _Built(
        [msgspec.Raw(msgspec.msgpack.encode(pattern)) for pattern in encoded],
        wordings,
        built,
        [[index for index in owners if each_line[index]] for owners in built.owners],
        problems,
    )


def _numbers_matter(source: str, pattern: Pattern) -> bool:
    """Whether each of many like lines must be read, for the host that it names, its code, or its neighbours."""
    return bool(
        pattern.log != "job"
        or pattern.event == "job.whereabouts"
        or pattern.part in ("node", "nic", "peer")
        or pattern.then
        or _NAMES_A_PLACE.search(source)
        or re.search(r"(?<![A-Za-z]{2})\d", _NO_PARTICULAR_DIGIT.sub("", f"{source} {pattern.besides or ''}"))
    )


@cache
def load(*logs: str) -> PatternSet:
    """Returns the patterns in force for these logs.

    A mistake in the site's files is logged, and costs only that pattern.
    """

    def build() -> _Built:
        problems: list[str] = []
        every = _in_order(site.usable(logs, patterns.of_the_site, problems), logs)
        # These can fit no line of a job's log, and would stop the scan at each `0 failed`.
        return _build([pattern for pattern in every if not (pattern.saved_log_only and "job" in logs)], logs, problems)

    built = buildcache.cached("-".join(logs), site.ruleset_version(), build, _Built)
    for problem in built.problems:
        logging.getLogger(__name__).warning("%s", problem)
    try:
        return PatternSet(built)
    except ValueError:  # a home folder that unlike machines mount
        return PatternSet(build())
