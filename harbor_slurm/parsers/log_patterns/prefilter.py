"""Finds where any of thousands of regular expressions may match, at a speed that hardly depends on their number.

Hyperscan seeks each one's fixed text, or the expression itself where that text is too short to be rare.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

import hyperscan
from msgspec import Struct

from harbor_slurm.parsers.log_patterns import literals

RARE_FROM = 10  # characters
_ANY_LINE = r"[^\r\n](?:[\r\n]|\z)"


class Built(Struct):
    """A compiled prefilter, in a form that can be cached."""

    database: bytes
    owners: list[list[int]]  # for each expression in it, the regexes that it stands for


def build(sources: Sequence[str]) -> Built:
    """Compiles a prefilter for these RE2 patterns."""
    try:
        return _build([_expressions(source) for source in sources])
    except hyperscan.error:  # RE2 knows a few things that Hyperscan does not
        return _build([_usable_expressions(source) for source in sources])


def _build(expressions: list[list[str]]) -> Built:
    owners = defaultdict(list)
    for index, own in enumerate(expressions):
        for expression in own:
            owners[expression].append(index)
    return Built(hyperscan.dumpb(_compile(list(owners))), list(owners.values()))


def _compile(expressions: list[str]) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile([expression.encode() for expression in expressions], list(range(len(expressions))), flags=0)
    return database


def _expressions(source: str) -> list[str]:
    if min(map(len, literals.required(source))) < RARE_FROM and source.isascii():
        return [literals.unanchored(source)]
    return _fixed_texts(source)


def _usable_expressions(source: str) -> list[str]:
    expressions = _expressions(source)
    try:
        if expressions != _fixed_texts(source):
            _compile(expressions)
    except hyperscan.error:
        return _fixed_texts(source)
    return expressions


def _fixed_texts(source: str) -> list[str]:
    texts, case = literals.required(source), "(?i)" * literals.ignores_case(source)
    return [_ANY_LINE] if "" in texts else [case + re.escape(text) for text in sorted(texts)]


class Prefilter:
    """A loaded prefilter. Making one raises ValueError if it was built for another kind of processor."""

    def __init__(self, built: Built) -> None:
        try:
            self._database = hyperscan.loadb(built.database, hyperscan.HS_MODE_BLOCK)
        except hyperscan.error as error:
            raise ValueError(str(error)) from None
        self.owners = built.owners
        self._of_thread = threading.local()

    def scan(self, data: bytes | memoryview, on_match: Callable[[int, int, int, int, object], bool | None]) -> bool:
        """Calls `on_match` for each match, and returns whether the scan reached the end.

        Its first argument is an index into `owners`, and its third is where the match ends. It may stop the scan with
        True.
        """
        if not hasattr(self._of_thread, "scratch"):
            self._of_thread.scratch = hyperscan.Scratch(self._database)
        try:
            self._database.scan(data, on_match, scratch=self._of_thread.scratch)  # type: ignore[type-var]
        except hyperscan.ScanTerminated:
            return False
        return True

    def candidates(self, line: bytes) -> list[int]:
        """Returns the indexes of the regexes that may match the line, in order."""
        indexes: set[int] = set()
        self.scan(line, lambda index, *_: indexes.update(self.owners[index]))
        return sorted(indexes)
