"""Slurm's hostlist notation: node[01-03,7],login1."""

import re
from collections.abc import Iterable
from itertools import groupby, product
from math import prod

from harbor_slurm.util.errors import BadInput

MAX_NAMES = 200_000
LONGEST_NAME = 253


def expand(text: str) -> list[str]:
    """Returns the names in a hostlist. Raises BadInput if it is malformed or has too many."""
    names: list[str] = []
    if re.search(r"[\[\]]", re.sub(r"\[[^\[\]]*\]", "", text)):
        raise BadInput(f"{text!r} is not a hostlist: its brackets do not pair up")
    for item in re.findall(r"(?:[^,\s\[]|\[[^\]]*\])+", text):
        pieces = re.split(r"\[([^\]]*)\]", item)
        brackets = [[_span(span, text) for span in piece.split(",")] for piece in pieces[1::2]]
        digits = sum(max(max(width, len(str(span[-1]))) for span, width in spans) for spans in brackets)
        if len("".join(pieces[::2])) + digits > LONGEST_NAME:
            raise BadInput(f"{text[:60]!r} is not a hostlist: a name has more than {LONGEST_NAME} characters")
        if len(names) + prod(sum(len(span) for span, _ in spans) for spans in brackets) > MAX_NAMES:
            raise BadInput(f"{text[:60]!r} names more than {MAX_NAMES:,} hosts")
        choices = [[piece] for piece in pieces]
        choices[1::2] = [[str(n).zfill(width) for span, width in spans for n in span] for spans in brackets]
        names += map("".join, product(*choices))
    return names


def _span(span: str, text: str) -> tuple[range, int]:
    """Returns the numbers of a span such as `01-03`, and the width that they are padded to."""
    match = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", span)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise BadInput(f"{text!r} is not a hostlist: {span!r} is not a number or a rising range")
    return range(int(match[1]), int(match[2] or match[1]) + 1), len(match[1])


def compress(names: Iterable[str]) -> str:
    """Returns the shortest usual hostlist for these names."""
    split = sorted(map(_stem_and_number, set(names)), key=lambda p: (p[0], len(p[1]), p[1]))
    items = []
    for (stem, numbered), group in groupby(split, key=lambda p: (p[0], bool(p[1]))):
        numbers = [number for _, number in group]
        items.append(f"{stem}[{ranges(numbers)}]" if numbered and len(numbers) > 1 else stem + numbers[0])
    return ",".join(items)


def ranges(numbers: Iterable[str]) -> str:
    """Writes sorted numbers as `1-3,7`, keeping their zero padding."""
    runs: list[list[str]] = []
    for number in numbers:
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)


def _stem_and_number(name: str) -> tuple[str, str]:
    stem = name[:-18] + name[-18:].rstrip("0123456789")  # `expand` reads no longer number
    return stem, name[len(stem) :]
