"""Reads a job's speed from its log, at a cost that hardly grows with the log: a large one is sampled evenly."""

import os
from typing import NamedTuple

from harbor_slurm.parsers.speed.throughput_formats import Formats
from harbor_slurm.parsers.speed.throughput_lines import Memory, ThroughputLines
from harbor_slurm.parsers.text.lines import end_of, start_of

PIECE = 16 << 10
LONGEST_LINE = 2000
TAIL = 2 << 10  # bytes at the end, in which the last progress lies


class Budget(NamedTuple):
    """How much work reading one log's speed may take."""

    lines: int  # parsed, spread evenly; a fifth more where they come thick at the start
    searched: int  # bytes


WHOLE_LOG = Budget(2000, 32 << 20)
LARGE_LOG, LARGE_AFTER = Budget(800, 16 << 20), 64 << 20


class Throughput:
    """Samples a log's bytes from `start` to `stop`. If the end is not known, `stop` is the least that it can be."""

    def __init__(
        self, formats: Formats, start: int, stop: int, budget: Budget | None = None, memory: Memory | None = None
    ) -> None:
        self.lines = ThroughputLines(formats, memory or Memory())
        self._budget = budget or (LARGE_LOG if stop - start > LARGE_AFTER else WHOLE_LOG)
        self._cues, self._start, self._stop = formats.cues, start, stop
        self._wanted = self.fed = start
        self._lines_left, self._bytes_left = self._budget.lines / 5, self._budget.searched / 16

    def feed(self, data: bytes, start: int, stop: int, base: int) -> None:
        """Reads whole lines from `start` to `stop` of `data`, which begins at the offset `base` of the log."""
        self.fed = base + stop
        while (at := max(self._wanted - base, start)) < stop:
            limit = min(_line_end(data, min(at + PIECE, stop), stop) + 1, stop)
            if match := self._cues.search(data, at, limit):
                cue = match.start()
                begin = start_of(data, cue, max(cue - LONGEST_LINE, start))
                end = _line_end(data, cue, stop)
                self.lines.read(data[begin:end], base + begin)
                self._lines_left -= 1
                limit = min(end + 1, stop)
            self._bytes_left -= limit - at
            self._move(base + limit)

    def read_file(self, descriptor: int, to_the_end: bool) -> None:
        """Reads only the parts that are wanted. A half-written last line is left, unless nothing more will come."""
        while self._wanted < self._stop:
            base = max(self._wanted - LONGEST_LINE, self.fed)
            data = os.pread(descriptor, min(2 * PIECE, self._stop - base), base)
            whole = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
            is_last = len(data) < 2 * PIECE
            if (to_the_end and is_last) or len(data) - whole > LONGEST_LINE:
                whole = len(data)
            self.feed(data, 0, whole, base)
            if is_last:
                return

    def _move(self, offset: int) -> None:
        """Advances to an offset. Each byte passed adds to the budget, and bytes are skipped while it is overspent."""
        extent = max(self._stop, offset) - self._start
        lines, searched = self._budget.lines / extent, self._budget.searched / extent  # for each byte
        passed = offset - self._wanted
        debt = max((1 - self._lines_left) / lines, -self._bytes_left / searched) - passed
        skip = max(int(debt), 0)
        if offset <= self._stop:
            skip = min(skip, max(self._stop - TAIL - offset, 0))
        if skip:
            self.lines.skipped()
        self._lines_left += (passed + skip) * lines
        self._bytes_left += (passed + skip) * searched
        self._wanted = offset + skip


def _line_end(data: bytes, start: int, stop: int) -> int:
    return end_of(data, start, min(start + LONGEST_LINE, stop))
