"""Splits a text that holds several files' or hosts' output, from `grep -H`, `head`, `tail`, `clush -b` or `dshbak`."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

from harbor_slurm.parsers.files.unwrap import Lines, in_blocks, in_lines
from harbor_slurm.parsers.logs import log_kinds
from harbor_slurm.parsers.text import error_lines
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

_FILES_HEADING = re.compile(rb"==> (.{1,400}) <==")
# ansible's and pssh's.
_A_HOSTS_HEADING = re.compile(
    rb"([\w.-]{1,64}) \| [A-Z]+!? \| rc=-?\d+ >>|\[\d+\] [\d:]{8} \[(?:SUCCESS|FAILURE)\] ([\w.-]{1,64}).*"
)
_RULE = re.compile(rb"-{15,16}")
_HOSTS_HEADING = re.compile(rb"([A-Za-z][\w.,\[\]-]{0,2000})(?: \(\d+\))?")
_STARTS_WITH_HOSTS = re.compile(rb"(?m)^-{15,16}\r?\n%s\r?\n-{15,16}\r?$" % _HOSTS_HEADING.pattern)
_GREPS_NAME = re.compile(rb"([\w./+@~-]{1,300}|\(standard input\)):(?:\d+:)?")
_A_FILES_NAME = re.compile(
    r"^\.{0,2}/|(?:^|/)(?:messages|syslog|dmesg)|^\(st|\.(?:log|out|err|txt|dmesg[\w-]*|smi|gz|csv|xml|jsonl?|std\w+"
    r"|[oe]?\d+)$"
)
# `solver.f90:12: message` is a program's own word, and `gpu07.cluster:41:90 [2]` is NCCL's.
_NOT_FROM_GREP = re.compile(rb"[^:]+:(?:\d+:)* \S|[^:]+:\d+:\d+ \[|[^:]+:(?://|:)|[^:]+: *$")


class Section(NamedTuple):
    """The part of a text that came from one file, or from one set of hosts."""

    head: bytes
    rest: Iterator[bytes]
    first_line: int = 1
    file: str | None = None  # that it came from
    hosts: tuple[str, ...] = ()  # all of which gave just this


class _Origin(NamedTuple):
    file: str | None = None
    hosts: tuple[str, ...] = ()


_Labelled = Iterator[tuple[_Origin, bytes]]


def sections(head: bytes, rest: Iterator[bytes]) -> Iterator[Section]:
    """Yields the sections of a text. Each must be read before the next is asked for."""
    label = _labeller(head)
    if label is None:
        yield Section(head, rest)
        return
    for origin, numbered in groupby(enumerate(label(in_lines(chain([head], rest))), 1), lambda pair: pair[1][0]):
        number, (_, first) = next(numbered)
        start, more = in_blocks(chain([first], (line for _, (_, line) in numbered)))  # noqa: B031
        if start.strip():
            yield Section(start, more, number, *origin)


def _labeller(head: bytes) -> Callable[[Lines], _Labelled] | None:
    """Returns a function that gives each line its origin, or None if the text has only one."""
    sample = [line for line in head[:65536].splitlines()[:200] if line.strip() and line != b"--"]
    for heading in (_FILES_HEADING, _A_HOSTS_HEADING):
        if any(map(heading.fullmatch, sample[:3])):
            return partial(_under_headings, heading=heading)
    if _STARTS_WITH_HOSTS.search(b"\n".join(sample[:6])):
        return _under_hosts_names
    names = [name for line in sample if (name := _file_in(line))]
    of_context = sum(line.startswith(tuple(name + b"-" for name in set(names))) for line in sample)
    runs = len([name for name, _ in groupby(names)])
    if 10 * (len(names) + of_context) >= 9 * (len(sample) - 1) and names and runs <= 2 * len(set(names)):
        numbered = all(re.match(rb"[^:]+(?::\d+:|-\d+-)", line) for line in sample[:-1] or sample)
        # A logger that names its source file on each line is no `grep` of that source.
        if all(log_kinds.what_else(name.decode(), []) for name in names) and any(map(_is_an_error, sample)):
            return None
        if 2 * sum(not _NOT_FROM_GREP.match(line) for line in sample) > len(sample):
            return partial(_behind_files_names, after=rb"[:-]\d+[:-]" if numbered else rb"[:-]")
    return None


def _is_an_error(line: bytes) -> bool:
    error = error_lines.error_in(_GREPS_NAME.sub(b"", line, count=1).decode(errors="replace"))
    return bool(error and error.level > error_lines.Level.TROUBLE)


def _file_in(line: bytes) -> bytes | None:
    match = _GREPS_NAME.match(line)
    name = match[1].decode() if match else ""
    return match[1] if match and (_A_FILES_NAME.search(name) or log_kinds.what_else(name, [])) else None


def _behind_files_names(lines: Lines, after: bytes) -> _Labelled:
    origin, own = _Origin(), re.compile(rb"--$")
    for line in lines:
        if not own.match(line) and (name := _file_in(line)):
            origin, own = _Origin(name.decode()), re.compile(b"--$|" + re.escape(name) + after)
        match = own.match(line)
        yield origin, line[match.end() :] if match else line


def _under_headings(lines: Lines, heading: re.Pattern[bytes]) -> _Labelled:
    origin = _Origin()
    for line in lines:
        if match := heading.fullmatch(line):
            name = match[match.lastindex or 0].decode(errors="replace")
            origin = _Origin(name) if heading is _FILES_HEADING else _Origin(None, (name,))
        yield origin, b"" if match else line


def _under_hosts_names(lines: Lines) -> _Labelled:
    origin, held = _Origin(), list[bytes]()
    for line in lines:
        held.append(line)
        if len(held) == 3 and _RULE.fullmatch(held[0]) and _RULE.fullmatch(line) and (hosts := _hosts(held[1])):
            origin, held = _Origin(None, hosts), [b""] * 3
        while len(held) > 2:
            yield origin, held.pop(0)
    yield from ((origin, line) for line in held)


def _hosts(line: bytes) -> tuple[str, ...]:
    try:
        return tuple(hostlist.expand(match[1].decode())) if (match := _HOSTS_HEADING.fullmatch(line)) else ()
    except BadInput:
        return ()
