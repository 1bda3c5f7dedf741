"""Undoes what changes a log's lines themselves: hard wrapping, a container runtime's split lines, and JSON.

Line numbers stay the file's. Lines that one record holds are parted by carriage returns, and a line that was joined
to the one before leaves an empty one.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, pairwise

from harbor_slurm.parsers.files import json_logs
from harbor_slurm.parsers.text.prefixes import RFC_3339

BLOCK = 1 << 20
SAMPLE = 128 << 10
COMMONEST_WIDTHS = (80, 100, 120, 132)
USUAL_WIDTHS = (*COMMONEST_WIDTHS, 60, 64, 70, 72, 74, 75, 76, 78, 79, 90, 110, 128, 160)
Lines = Iterator[bytes]
_SPLIT_BY_THE_RUNTIME = re.compile(rf"{RFC_3339} std(?:out|err) ([PF]) ?".encode())
_QUOTE = re.compile(rb"[a-z][a-z_.-]*\d[\w.-]*: |(?:> ?)*")
_DIGITS = re.compile(rb"\d+")
_BEGINS_A_LINE = re.compile(
    rb"  (?!.{0,20}$)|\t|  File |\[(?:rank|default|\s*\d+\.\d|[A-Z]|\d{4}-)|\d{4}-\d\d-\d\d[ T]\d"
    rb"|[A-Z][a-z]{2} [ \d]\d \d\d:|[IWEF]\d{4} |Traceback \(|(?:[a-z_.]+\.)?[A-Z]\w*(?:Error|Exception): "
    rb"|(?:srun|slurmstepd|ERROR|WARNING|INFO|NVRM): |\{\"|([-=*#])\1{5}"
)


def unwrapped(head: bytes, rest: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Returns the text with its lines restored. Text that needs no repair comes back as it is, at no cost."""
    for undoing in (_split_lines, _hard_wrapping, _json):
        if undo := undoing(head):
            head, rest = in_blocks(undo(in_lines(chain([head], rest))))
    return head, rest


def in_lines(blocks: Iterable[bytes]) -> Lines:
    """Yields the lines of these blocks, without their ends. One longer than four blocks comes in pieces."""
    open_ = b""
    for block in blocks:
        *whole, open_ = (open_ + block).replace(b"\r\n", b"\n").split(b"\n")
        yield from whole
        if len(open_) > 4 * BLOCK:
            yield open_
            open_ = b""
    if open_:
        yield open_


def in_blocks(lines: Lines) -> tuple[bytes, Iterator[bytes]]:
    """Joins lines into blocks, and returns the first block and an iterator of the rest."""

    def block() -> bytes:
        taken, size = [], 0
        for line in lines:
            taken.append(line)
            if (size := size + len(line) + 1) >= BLOCK:
                break
        return b"\n".join([*taken, b""])

    return block(), iter(block, b"")


def _joined(lines: Lines, carried_on: Callable[[bytes, bytes, bytes], bytes | None]) -> Lines:
    """Joins lines that were split.

    `carried_on` is given a line's first and latest pieces and the next line. It returns what that line adds, or None.
    """
    pieces: list[bytes] = []
    latest = b""
    for line in lines:
        more = carried_on(pieces[0], latest, line) if 0 < len(pieces) < 1000 else None
        if more is None:
            yield from [b"".join(pieces), *[b""] * (len(pieces) - 1)] if pieces else ()
            pieces.clear()
        pieces.append(line if more is None else more)
        latest = line
    yield from [b"".join(pieces), *[b""] * (len(pieces) - 1)] if pieces else ()


def _split_lines(head: bytes) -> Callable[[Lines], Lines] | None:
    def carried_on(_: bytes, latest: bytes, line: bytes) -> bytes | None:
        before, now = _SPLIT_BY_THE_RUNTIME.match(latest), _SPLIT_BY_THE_RUNTIME.match(line)
        return line[now.end() :] if before and now and before[1] == b"P" else None

    is_split = _SPLIT_BY_THE_RUNTIME.match(head) and (b" stdout P " in head or b" stderr P " in head)
    return (lambda lines: _joined(lines, carried_on)) if is_split else None


def _json(head: bytes) -> Callable[[Lines], Lines] | None:
    return json_logs.as_text if json_logs.has_records(head) else None


def _hard_wrapping(head: bytes) -> Callable[[Lines], Lines] | None:
    """Returns a function that unwraps the text, if no line passes one width and those that reach it go on."""
    sample = head[:SAMPLE].replace(b"\r\n", b"\n").split(b"\n")[: -1 if len(head) > SAMPLE else None]
    if head.lstrip().startswith((b"{\n", b"[\n")):  # JSON that is laid out for reading
        return None
    widths = {measure: max(map(measure, sample), default=0) for measure in (_characters_wide, _bytes_wide)}
    ways = [_Wrapping(measure, widest, b"") for measure, widest in widths.items() if 40 <= widest <= 200]
    for measure, widest in widths.items():
        ways += [_Wrapping(measure, width, b" ") for width in sorted(USUAL_WIDTHS) if 0 <= width - widest < 10][:1]
    wrapping = next((way for way in ways if way.fits(sample)), None)
    return partial(_joined, carried_on=wrapping.carried_on) if wrapping else None


def _bytes_wide(line: bytes) -> int:
    return len(line.rpartition(b"\r")[2].expandtabs())


def _characters_wide(line: bytes) -> int:
    return len(line.rpartition(b"\r")[2].decode(errors="replace").expandtabs())


class _Wrapping:
    """One way to wrap text at `width`: within words if `between` is empty, and otherwise at spaces."""

    def __init__(self, measure: Callable[[bytes], int], width: int, between: bytes) -> None:
        self._measure, self._width, self._between = measure, width, between

    def fits(self, sample: list[bytes]) -> bool:
        full = [(line, following) for line, following in pairwise(sample) if self._is_full(line, following)]
        wrapped = {_DIGITS.sub(b"", line) for line, following in full if self.carried_on(line, line, following)}
        usual = self._width - len(_quote(sample[0])) in USUAL_WIDTHS or self._width in USUAL_WIDTHS
        if self._between:
            at_a_space = sum(line.endswith(b" ") for line in wrapped)
            return usual and (len(wrapped) >= 3 or at_a_space >= (1 if self._width == COMMONEST_WIDTHS[0] else 2))
        # A program that fills its own paragraphs leaves many lines just short of the width.
        short = [line for line in sample if self._width - 8 <= self._measure(line) < self._width]
        if 2 * sum(line.endswith(b" ") for line in (*short, *(line for line, _ in full))) > len(short) + len(full) > 2:
            return False
        if all(line.endswith(b" ") for line, _ in full) and sum(line.endswith(b" ") for line in sample) > len(full):
            return False
        near = len({_DIGITS.sub(b"", line) for line in short})
        enough = 1 if self._width in COMMONEST_WIDTHS else 2 if usual else 3
        return len(wrapped) >= enough and near <= len(full) and (usual or len(full) < len(sample) - 2)

    def _is_full(self, line: bytes, following: bytes) -> bool:
        word = following.removeprefix(_quote(line)).partition(b" ")[0]
        return self._measure(line) + (len(word) + 1) * len(self._between) > self._width - (not self._between)

    def carried_on(self, first: bytes, latest: bytes, line: bytes) -> bytes | None:
        more = line.removeprefix(_quote(first))
        if not more.strip() or not self._is_full(latest, line) or not re.search(rb"\w", latest):
            return None
        if self._between and latest.endswith(b" ") and not latest.endswith(b"  "):
            return more  # `fold -s` leaves the space at which it broke
        alike = len(more) > 12 and _DIGITS.sub(b"", line[:12]) == _DIGITS.sub(b"", first[:12])
        in_a_table = (bar := latest.find(b"|")) >= 0 and line[bar : bar + 1] == b"|"
        if alike or in_a_table or _BEGINS_A_LINE.match(more):
            return None
        return more if latest.endswith(b" ") else self._between + more


def _quote(line: bytes) -> bytes:
    """Returns what a mail program, or pdsh, put before each piece after the wrapping."""
    match = _QUOTE.match(line)
    return match[0] if match else b""
