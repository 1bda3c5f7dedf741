"""A position in a log, from which the lines around it can be read."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from harbor_slurm.model.digest import Stamp
from harbor_slurm.parsers.log_patterns.patterns import MAX_QUOTE
from harbor_slurm.parsers.text import lines
from harbor_slurm.parsers.text.error_lines import Kind, is_progress, kind_of
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix

AROUND = 16 << 10  # bytes on each side that are at hand
LONGEST_LINE = 4000
WENT_ON = 3  # lines of progress
_MAYBE_PROGRESS = re.compile(rb"loss|/s|/it|elapsed|tps|econds|PerSec|HTTP", re.I)  # a quick first look
_CLOCK = re.compile(rb"\d\d:\d\d:\d\d")


class Position(NamedTuple):
    """One line within a block of a log, by its offsets there and its line number."""

    data: bytes
    start: int
    end: int
    number: int

    @property
    def text(self) -> str:
        return lines.decode(self.data[self.start : self.end])

    def before(self, size: int = AROUND) -> list[bytes]:
        """Returns the lines before it, nearest first."""
        return self.data[max(self.start - size, 0) : self.start].splitlines()[::-1]

    def after(self, size: int = AROUND) -> list[bytes]:
        return self.data[self.end : self.end + size].splitlines()[1:]

    def copied(self) -> "Position":
        """Returns the same position in a copy of its surroundings, so that the rest of its block can be freed."""
        first = max(self.start - AROUND // 2, 0)
        return Position(self.data[first : self.end + AROUND], self.start - first, self.end - first, self.number)

    def earlier(self) -> Iterator["Position"]:
        """Yields the lines before it that are not blank, nearest first."""
        start, number = self.start, self.number
        while start > 0:
            end, number = start - 1, number - (self.data[start - 1] == ord("\n"))
            start = lines.start_of(self.data, end, max(end - LONGEST_LINE, 0))
            if self.data[start:end].strip():
                yield Position(self.data, start, end, number)

    def context(self, after: int) -> list[str]:
        """Returns the lines to show around it: up to eight before, itself, and this many after."""
        around = [*self.before(3000)[:8][::-1], self.data[self.start : self.end], *self.after(3000)[:after]]
        return [lines.decode(raw)[:300] for raw in around]

    def nearest_stamps(self, prefix: Prefix, size: int = AROUND) -> tuple[Stamp | None, Stamp | None]:
        """Returns the nearest times on the lines before it and after it."""

        def nearest(raws: list[bytes]) -> Stamp | None:
            dated = (lines.stamp_of(lines.decode(raw[:400]), prefix) for raw in raws[:200] if _CLOCK.search(raw))
            return next(filter(None, dated), None)

        return nearest(self.before(size)), nearest(self.after(size))

    def progress_follows(self, prefix: Prefix, speaker: Line | None, size: int = AROUND) -> bool:
        """Whether several lines of progress follow it. With a `speaker`, other processes' progress does not count."""
        texts = (lines.decode(raw) for raw in self.after(size)[:100] if _MAYBE_PROGRESS.search(raw))
        progress = (text for text in texts if is_progress(text) and lines.without_labels(text, prefix).may_be(speaker))
        return len(list(islice(progress, WENT_ON))) == WENT_ON

    def what_follows(self, prefix: Prefix, speaker: Line | None, most: int = 120) -> Counter[Kind]:
        """Counts the kinds of line that follow it, up to the next error."""
        kinds: Counter[Kind] = Counter()
        for line in (lines.without_labels(lines.decode(raw), prefix) for raw in self.after()[:most]):
            if (kind := kind_of(line.text)) is Kind.ERROR:
                break
            kinds[kind] += line.may_be(speaker)
        return kinds


_A_RULE = re.compile(r"([-=*#])\1{7,}")


def quoted(line: str, words: str = "") -> str:
    """Returns a line as a quote. A long one is cut to its start and the part that has these words, or else its end."""
    text = " ".join(line.split())
    if len(text) > MAX_QUOTE:
        text = _A_RULE.sub(r"\1\1\1", text)
    if len(text) <= MAX_QUOTE:
        return text
    at, half = text.find(" ".join(words.split())[:40]), MAX_QUOTE // 2
    if at < half:
        return f"{text[: half + half // 4]} ... {text[half // 4 - half + 5 :]}"
    start = min(at - half // 4, len(text) - MAX_QUOTE + half // 2)
    return f"{text[: half // 2 - 5]} ... {text[start : start + MAX_QUOTE - half // 2]}"
