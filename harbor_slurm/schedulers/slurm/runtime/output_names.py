"""Slurm's patterns for the names of output files, such as `logs/%x-%j-%t.out`. From its expand_stdio_fields (26.05)."""

import glob
import os
import re
from collections.abc import Iterator, Mapping

_FIELD = re.compile(r"%(\d*)([A-Za-z%*])")  # `%*` is ours, for any name
_NUMBERS = "AajbnrstJ"


def fitting(pattern: str, values: Mapping[str, str]) -> Iterator[str]:
    """The files that it can mean. A field with no value stands for any number, or any name."""
    if not _FIELD.search(pattern) or os.path.lexists(pattern):
        yield pattern
        return
    wildcards, regex = "", ""
    for at, piece in enumerate(pieces := _FIELD.split(pattern)):
        if at % 3 == 0:
            wildcards, regex = wildcards + glob.escape(piece), regex + re.escape(piece)
        elif at % 3 == 2 and (value := "%" if piece == "%" else values.get(piece)):
            value = value.zfill(min(int(pieces[at - 1] or 0), 10)) if piece in _NUMBERS else value
            wildcards, regex = wildcards + glob.escape(value), regex + re.escape(value)
        elif at % 3 == 2:
            wildcards, regex = wildcards + "*", regex + (r"(?:\d+|batch)" if piece in _NUMBERS else "[^/]+")
    yield from filter(re.compile(regex).fullmatch, glob.iglob(wildcards))


def is_for_one_job(pattern: str) -> bool:
    fields = {letter for _, letter in _FIELD.findall(pattern)}
    return bool(fields & set("jJS")) or fields >= set("Aa")
