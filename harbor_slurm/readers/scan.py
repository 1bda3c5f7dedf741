"""Finds the lines of a log that matter, in one pass and bounded memory.

One RE2 alternation of every pattern runs over large blocks of bytes. Only the lines that it hits are decoded.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, Literal, NamedTuple

from harbor_slurm.evidence.digest import Digest
from harbor_slurm.readers import lines
from harbor_slurm.readers.hits import AROUND, Hits, Spot
from harbor_slurm.readers.patterns import OF_A_JOB, load
from harbor_slurm.readers.regexes import any_of
from harbor_slurm.readers.throughput import Throughput

BLOCK = 1 << 20
THREADS = 2
LONGEST_LINE = 4000
FLOOD = 1000  # hits, after which an echo is only counted
REPEATS = 200  # of the very same text, after which it is read once a block
SHOWN = 30
_COLOURED_EXCEPTION = r"(?:Error|Exception)\x1b"
_SIGNS_OF_A_JOB = re.compile(
    r"NCCL|torch|Traceback \(most|srun: |slurmstepd|\[rank ?:? ?\d+\]|[Dd]eep[Ss]peed"
    r"|launch\.py|vllm|submitit|\bjax\b|mpirun|CUDA"
)


def scan(
    file: str, head: bytes, rest: Iterator[bytes], of_a_job: bool = False, throughput: Throughput | None = None
) -> Digest:
    """`of_a_job`: it is a job's output for certain, and nothing in it may pass for the kernel's word."""
    first_lines = [lines.decode(raw) for raw in re.split(rb"[\r\n]+", head[: 4 * AROUND])]
    kind = "job" if of_a_job else _kind(first_lines)
    system = [] if of_a_job else [load("kernel"), load("services")]
    hits = Hits(file, system, [] if kind == "system" else [load("job")])
    finder = _Finder(hits)

    data, number, offset = head, 1, 0
    for window, first in finder.looking_ahead(_windows(head, rest)):
        data, number = window.data, finder.search(window, first, number)
        if throughput and kind != "system":
            throughput.feed(*window, base=offset - window.start)
        offset += window.stop - window.start

    last_lines = [lines.decode(raw) for raw in re.split(rb"[\r\n]+", data[-AROUND:])]
    digest = hits.digest(first_lines, last_lines)
    digest.lines = number - data.endswith(b"\n")
    digest.tail = [line[:300] for line in last_lines if line][-SHOWN:]
    digest.kind = kind
    if kind == "unknown" and digest.hits:
        digest.kind = "job" if any(hit.name.startswith(OF_A_JOB) for hit in digest.hits) else "system"
    elif kind == "unknown" and any(map(hits.is_progress, first_lines + last_lines)):
        digest.kind = "job"
    elif kind == "unknown" and throughput and throughput.lines.tracks():
        digest.kind = "job"
    return digest


class _Window(NamedTuple):
    """Whole lines from `start` to `stop`, with some of the log on each side."""

    data: bytes
    start: int
    stop: int


def _windows(data: bytes, rest: Iterator[bytes]) -> Iterator[_Window]:
    start = 0
    for block in rest:
        limit = max(len(data) - AROUND, start)
        stop = (data.rfind(b"\n", start, limit) + 1) or (data.rfind(b"\r", start, limit) + 1) or limit
        yield _Window(data, start, stop)
        keep = max(stop - AROUND, 0)
        data, start = data[keep:] + block, stop - keep
    yield _Window(data, start, len(data))


def _kind(first_lines: list[str]) -> Literal["job", "system", "unknown"]:
    sample = [line for line in first_lines if line and not line.startswith(("-- ", " "))][:200]
    parsed = [line for line in map(lines.of_system, sample) if line.program]
    if any("nvidia-bug-report" in line for line in sample[:20]):
        return "system"
    # A job may stamp its lines just as dmesg does, so a bare stamp needs the kernel's vocabulary too.
    certain = any(line.host or line.uptime is not None for line in parsed) and not any(
        line.program not in ("kernel", "user") and _SIGNS_OF_A_JOB.search(line.text) and "systemd" not in line.whole
        for line in parsed
    )
    of_a_job = any(_SIGNS_OF_A_JOB.search(line) and "NVRM" not in line for line in sample)
    ctime = any(re.match(r"\[[A-Z][a-z]{2} ?[A-Z\d]|kern *:|\S+,\d{6}[+-]", line.whole) for line in parsed)
    if 2 * len(parsed) >= len(sample) > 0 and (certain or (ctime and not of_a_job)):
        return "system"
    return "job" if of_a_job else "unknown"


class _Finder:
    def __init__(self, hits: Hits) -> None:
        self._hits = hits
        self._sources = [*(source for patterns in hits.patterns for source, _ in patterns.every), _COLOURED_EXCEPTION]
        self._regex = any_of(self._sources)
        self._counted: dict[str, bytes] = {}  # a flooding echo's source, and the literal text to count it by
        self._by_source: Counter[str] = Counter()
        self._by_text: Counter[bytes] = Counter()
        self._meaning: dict[bytes, str | None] = {}

    def looking_ahead(self, windows: Iterator[_Window]) -> Iterator[tuple[_Window, int]]:
        """Each window, with where its first hit starts. RE2 lets go of the GIL, so threads find those."""
        ahead: deque[tuple[_Window, Future[Any]]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for window in chain(windows, [None] * 2 * THREADS):
                if window:
                    ahead.append((window, pool.submit(self._regex.search, *window)))
                if ahead and (not window or len(ahead) > 2 * THREADS):
                    earliest, found = ahead.popleft()
                    yield earliest, found.result().start() if found.result() else earliest.stop

    def search(self, window: _Window, first: int, number: int) -> int:
        """Returns the number of the line at the window's end."""
        data, start, stop = window
        for echo, words in self._counted.items():
            self._hits.count(echo, data.count(words, start, stop))
        at, numbered, read_here = first, start, set()
        while at < stop and (found := self._regex.search(data, at, stop)):
            begin, end = found.span()
            text = data[begin:end]
            line_end = lines.end_of(data, max(end - 1, begin), begin + LONGEST_LINE)
            at = line_end + 1
            self._by_text[text] += 1
            if self._by_text[text] > REPEATS and text in read_here:
                source = self._meaning.get(text)
                self._hits.count(source, 1)
            else:
                line_start = lines.start_of(data, begin + 1, max(begin - LONGEST_LINE, 0))
                number, numbered = number + _newlines(data[numbered:line_start]), max(line_start, numbered)
                source = self._meaning[text] = self._hits.read(Spot(data, line_start, line_end, number))
                read_here.add(text)
            if source:
                self._by_source[source] += 1
                if self._by_source[source] == FLOOD and (literal := self._hits.flood_literal(source)):
                    self._counted[source] = literal
                    self._hits.count(source, data.count(literal, at, stop))
                    self._regex = any_of([one for one in self._sources if one not in self._counted])
        if len(self._by_text) > 50_000:
            self._by_text.clear()
            self._meaning.clear()
        return number + _newlines(data[numbered:stop])


def _newlines(data: bytes) -> int:
    """`replace` finds them with memchr, which is five times as fast as `count`."""
    return len(data) - len(data.replace(b"\n", b""))
