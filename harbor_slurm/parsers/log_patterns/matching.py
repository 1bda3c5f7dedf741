"""Finds the pattern that a line of a log belongs to."""

import re
from itertools import islice
from typing import Any, NamedTuple

from harbor_slurm.model.digest import Hit
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.parsers.log_patterns.patterns import Fields, Pattern, occurrences
from harbor_slurm.parsers.log_patterns.positions import Position, quoted
from harbor_slurm.parsers.numbers import whole
from harbor_slurm.parsers.regexes import compiled
from harbor_slurm.parsers.text import error_lines, lines
from harbor_slurm.parsers.text.lines import Line
from harbor_slurm.parsers.text.prefixes import Prefix

_DENIES = re.compile(r"(?i)\b(?:no|without|free of|retry(?:ing)? (?:on|upon)|in case of|to avoid) (?:an? )?$")
A_DAEMONS_STAMP = re.compile(r"\[(?:\d{4}-\d\d-\d\dT|[A-Z][a-z]{2} \d\d \d{4} )")  # Slurm's and NVIDIA's stamps


class Matched(NamedTuple):
    """A line, and the pattern that matched it."""

    pattern: Pattern
    source: str
    fields: Fields
    line: Line
    words: str  # that the regex covered
    more: str = ""  # the lines after it that `then` needed

    @property
    def quote(self) -> str:
        return quoted(f"{self.line.whole} {self.more}", self.words)

    def hit(self, number: int) -> Hit:
        """Returns the line as a hit. The groups that name a host or a rank move out of its fields."""
        pattern, fields, line = self.pattern, self.fields, self.line
        host = str(fields.pop("host", "")) or line.host
        hit = Hit(pattern.event, pattern.role, "", number, "", fields, stamp=line.stamp, persistent=pattern.persistent)
        hit.host, hit.pattern = None if host and host.partition(".")[0] == "localhost" else host, pattern.id[-200:]
        hit.count = occurrences(fields)
        hit.rank = whole(fields.pop("rank")) if "rank" in fields else line.rank
        hit.local_rank = whole(fields.pop("local_rank")) if "local_rank" in fields else line.local_rank
        hit.task = whole(fields.pop("task")) if "task" in fields else line.task
        return hit


class Matcher:
    """Matches the lines of one log."""

    def __init__(self, patterns: PatternSet, prefix: Prefix, system: bool, job: bool) -> None:
        """`system` and `job` say whether the log may have a system's lines, and whether it may have a job's."""
        self._patterns, self._prefix, self._system, self._job = patterns, prefix, system, job

    def match(self, position: Position, text: str) -> Matched | None:
        """Returns the first pattern that fits the line and its neighbours, unless the line only mentions its words."""
        parsed: dict[bool, Line] = {}
        for source, pattern in self._patterns.candidates(text):
            of_job = pattern.log == "job"
            if not (self._job if of_job else self._system):
                continue
            if of_job not in parsed:
                parsed[of_job] = (lines.of_job if of_job else lines.of_system)(text, self._prefix)
            line = parsed[of_job]
            match = _from_the_kernel(source, line) if pattern.log == "kernel" else _anywhere(source, line)
            fields = pattern.fields_of(match, line.text)
            if fields is not None and (more := self._fit(pattern, fields, line, position)) is not None:
                is_a_mention = pattern.log != "kernel" and _only_speaks_of_it(line, match[0])
                return None if is_a_mention else Matched(pattern, source, fields, line, match[0], more)
        return None

    def _fit(self, pattern: Pattern, fields: Fields, line: Line, position: Position) -> str | None:
        """Returns None if the nearby lines do not fit the pattern, or else the later lines of its message."""
        if pattern.saved_log_only and (self._job or line.program != "kernel" or A_DAEMONS_STAMP.search(line.whole)):
            return None
        if pattern.besides and pattern.log == "job" and compiled(pattern.besides).search(line.whole):
            return None  # a prefix that every line has may be the program's own
        if pattern.after and not compiled(pattern.after).search("\n".join(map(lines.decode, position.before(3000)))):
            return None
        if not pattern.then and not pattern.unless_then:
            return ""
        later = (lines.decode(raw) for raw in position.after(1500) if raw)
        if pattern.log == "job":
            later = (lines.without_labels(text, Prefix()).text for text in later)
        following = "\n".join([line.text, *islice(later, 3)])
        if pattern.unless_then and compiled(pattern.unless_then).search(following):
            return None
        match = compiled(pattern.then or "").search(following)
        if not match:
            return None
        pattern.read(match, fields)
        return " ".join(following.split("\n")[1 : following.count("\n", 0, match.end()) + 1])


def _only_speaks_of_it(line: Line, words: str) -> bool:
    """Whether the line is source code, or denies these words, or says what would be done about them."""
    before = line.whole.partition(words)[0][-40:]
    return bool(_DENIES.search(before)) or error_lines.is_source_code(error_lines.header_off(line.text)[1])


def _anywhere(source: str, line: Line) -> Any:
    """Searches the whole line first, since what looks like a label may be the start of the message."""
    regex = compiled(source)
    return regex.search(line.whole) or ("^" in source and line.text != line.whole and regex.search(line.text))


def _from_the_kernel(source: str, line: Line) -> Any:
    """Matches only at the start of a kernel message, since tenants choose their processes' names.

    A line with no stamp may have any prefix before the message.
    """
    if line.program:
        return line.program == "kernel" and compiled(source).match(line.text)
    behind_a_prefix = compiled(rf"(?:^|[:|>\])\t] *|\d[Z\d] |\b(?:msg|message)=\")(?:{source})")
    return behind_a_prefix.search(line.whole.lstrip()) or compiled(source).match(line.text)
