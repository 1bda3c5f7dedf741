"""Finds the lines of a log that matter, in one pass and bounded memory.

The prefilter runs over large blocks of bytes, and only the lines that it finds are decoded. Lines that differ in
nothing but their numbers are read a few hundred times, and from then on counted.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from harbor_slurm.model.digest import Digest, Hit
from harbor_slurm.parsers.errors import service_errors
from harbor_slurm.parsers.log_patterns import pattern_set
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.parsers.log_patterns.patterns import LOGS
from harbor_slurm.parsers.log_patterns.positions import AROUND, LONGEST_LINE, Position
from harbor_slurm.parsers.logs import log_kinds
from harbor_slurm.parsers.logs.hits import Hits
from harbor_slurm.parsers.speed.throughput import Throughput
from harbor_slurm.parsers.text import lines, prefixes

THREADS = 2
FEW = 8  # matches; a thread must wait for the interpreter at each, so it leaves a block that has more
REPEATS = 200  # of lines with one shape, after which only the last in each block is read
MOST_SHAPES = 50_000
SHOWN = 30
_NUMBERS = b"0123456789abcdef"


def scan(
    file: str,
    head: bytes,
    rest: Iterator[bytes],
    of_a_job: bool | None = None,
    throughput: Throughput | None = None,
    patterns: PatternSet | None = None,
    first_line: int = 1,
) -> Digest:
    """Returns the digest of a log, whose bytes are `head` and then `rest`.

    If `of_a_job` is true, nothing in it may pass for the kernel's word. If it is false, nothing may pass for a job's.
    """
    first_lines = _lines(head[: 4 * AROUND])
    prefix = prefixes.detect(first_lines)
    system = not of_a_job and (of_a_job is False or log_kinds.is_a_system_log(first_lines, prefix))
    patterns = patterns or pattern_set.load(*(log for log in LOGS if (not system if log == "job" else not of_a_job)))
    hits = Hits(patterns, prefix, system=not of_a_job, job=not system)
    finder = _Finder(patterns, hits)

    data, number, offset = head, first_line, 0
    for raw, window, matches in finder.looking_ahead(_windows(head, rest)):
        data, number = window.data, finder.read(window, matches, number)
        if throughput and not system:
            throughput.feed(*raw, base=offset - raw.start)
        offset += raw.stop - raw.start

    last_lines = _lines(data[-AROUND:])
    digest = Digest(file, "system", lines=number - data.endswith(b"\n"), gaps=finder.gaps())
    digest.tail = [line[:300] for line in last_lines if line][-SHOWN:]
    if system:
        opening, closing = (
            [lines.of_system(text, prefix) for text in part] for part in (first_lines[:300], last_lines)
        )
        digest.hosts = {line.host: 0 for line in (*opening, *closing) if line.host}
        dated = ((line.stamp for line in part) for part in (opening, closing[::-1]))
    else:
        closing = []
        dated = ((lines.stamp_of(text, prefix) for text in part) for part in (first_lines, last_lines[::-1]))
    digest.first, digest.last = (next(filter(None, part), None) for part in dated)
    end = Position(data + b"\n", len(data) + 1, len(data) + 1, number + 1)
    hits.add_to(digest, end, closing)
    if system and not any(hit.role == "cause" for hit in digest.hits):
        numbered = [(position.number, lines.of_system(position.text, prefix)) for position in islice(end.earlier(), 40)]
        digest.hits += filter(None, [service_errors.last_error(numbered[::-1])])
    if not system and (of_a_job or not log_kinds.has_only_system_hits(digest)):
        digest.kind = "job"
    return digest


def _lines(data: bytes) -> list[str]:
    return [lines.decode(raw) for raw in re.split(rb"[\r\n]+", data)]


class _Window(NamedTuple):
    """Whole lines from `start` to `stop`, with some of the log on each side."""

    data: bytes
    start: int
    stop: int

    def without_colour(self) -> "_Window":
        data, start, stop = self
        if b"\x1b" not in data:
            return self
        before, own, after = map(lines.without_colour, (data[:start], data[start:stop], data[stop:]))
        return _Window(before + own + after, len(before), len(before) + len(own))


def _windows(data: bytes, rest: Iterator[bytes]) -> Iterator[_Window]:
    start = 0
    for block in rest:
        limit = max(len(data) - AROUND, start)
        stop = (data.rfind(b"\n", start, limit) + 1) or (data.rfind(b"\r", start, limit) + 1)
        stop = stop or (data.rfind(b"  ", start, limit) + 1) or limit
        yield _Window(data, start, stop)
        keep = max(stop - AROUND, 0)
        data, start = data[keep:] + block, stop - keep
    yield _Window(data, start, len(data))


_Matches = list[tuple[int, int]]  # where a match ends, counted from the window's start, and the prefilter's index


class _Finder:
    """Runs the prefilter over a log, and decides which of the lines that it finds are read and which only counted."""

    def __init__(self, patterns: PatternSet, hits: Hits) -> None:
        self._patterns, self._hits = patterns, hits
        self._seen: Counter[bytes] = Counter()
        self._only_counted: Counter[str] = Counter()
        self._matters: dict[tuple[int, bytes], bool] = {}
        self._crowded = False

    def looking_ahead(self, windows: Iterator[_Window]) -> Iterator[tuple[_Window, _Window, _Matches]]:
        """Yields each window as it is, without colour, and with its matches.

        Hyperscan lets go of the GIL, so threads scan the next windows meanwhile.
        """
        first = list(islice(windows, 2))
        ahead: deque[tuple[_Window, _Window, Future[_Matches | None] | None]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for raw in chain(first, windows, [None] * 2 * THREADS):
                if raw:
                    window, alone = raw.without_colour(), self._crowded or len(first) == 1
                    ahead.append((raw, window, None if alone else pool.submit(self._find, window, FEW)))
                if ahead and (not raw or len(ahead) > 2 * THREADS):
                    earliest, window, future = ahead.popleft()
                    matches = future.result() if future else None
                    matches = self._find(window) or [] if matches is None else matches
                    self._crowded = len(matches) > FEW
                    yield earliest, window, matches

    def _find(self, window: _Window, most: float = float("inf")) -> _Matches | None:
        """Returns the prefilter's matches in a window, or None if there are more than `most`."""
        matches: _Matches = []

        def keep(index: int, _start: int, end: int, _flags: int, _context: object) -> bool:
            matches.append((end, index))
            return len(matches) > most

        return (
            matches
            if self._patterns.prefilter.scan(memoryview(window.data)[window.start : window.stop], keep)
            else None
        )

    def read(self, window: _Window, matches: _Matches, number: int) -> int:
        """Reads the lines that matched, and returns the number of the line at the window's end."""
        data, numbered = window.data, window.start
        for start, end, shape, others in self._worth_reading(window, matches):
            number, numbered = number + newlines(data[numbered:start]), max(start, numbered)
            counted = self._hits.read(Position(data, start, end, number), shape)
            if counted and others:
                counted.count += others
                if isinstance(counted, Hit) and counted.role == "cause":
                    self._only_counted[counted.name] += others
        if len(self._seen) > MOST_SHAPES:
            self._seen.clear()
            self._matters.clear()
        return number + newlines(data[numbered : window.stop])

    def _worth_reading(self, window: _Window, matches: _Matches) -> list[tuple[int, int, bytes, int]]:
        """Returns the lines to read, in order, each with its shape and the number of others that it stands for."""
        data, base, _ = window
        each_line, seen, carriages = self._patterns.each_line, self._seen, bool(matches) and b"\r" in data
        chosen: dict[int, tuple[int, int, bytes, int]] = {}
        last: dict[bytes, list[tuple[int, int]]] = {}
        start, end, shape = 0, -1, b""
        for at, index in sorted(matches):
            at += base
            if at > end:
                floor, limit = max(at - LONGEST_LINE // 2, 0), at + LONGEST_LINE // 2
                if carriages or (end := data.find(b"\n", at - 1, limit)) < 0:
                    start, end = lines.start_of(data, at - 1, floor), lines.end_of(data, at - 1, limit)
                else:
                    start = data.rfind(b"\n", floor, at - 1) + 1 or floor
                shape = data[start:end].translate(None, _NUMBERS)
                if shape in last:
                    last[shape].append((start, end))
                elif seen[shape] >= REPEATS:
                    last[shape] = [(start, end)]
                else:
                    seen[shape] += 1
                    chosen[start] = start, end, shape, 0
            if each_line[index] and self._numbers_matter(index, shape, data[start:end]):
                chosen[start] = start, end, shape, 0
        for shape, like in last.items():
            if unread := [span for span in like if span[0] not in chosen]:
                chosen[unread[-1][0]] = *unread[-1], shape, len(unread) - 1
        return sorted(chosen.values())

    def _numbers_matter(self, index: int, shape: bytes, line: bytes) -> bool:
        if (index, shape) not in self._matters:
            self._matters[index, shape] = self._patterns.numbers_matter(index, lines.decode(line))
        return self._matters[index, shape]

    def gaps(self) -> list[str]:
        return [
            f"{count:,} further {name} lines, alike but for their numbers, were only counted"
            for name, count in self._only_counted.items()
        ]


def newlines(data: bytes) -> int:
    """Counts line ends. `replace` finds them with memchr, which is five times as fast as `count`."""
    return len(data) - len(data.replace(b"\n", b""))
