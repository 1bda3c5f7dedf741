"""Parses raw /dev/kmsg records, which have the form `priority,sequence,microseconds,flags;text`."""

import re
from typing import NamedTuple

_RECORD = re.compile(rb"([0-9]{1,4}),([0-9]{1,18}),([0-9]{1,18}),[^;]*;(.*)")
_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


class Record(NamedTuple):
    """One kernel message."""

    sequence: int
    since_boot: float
    text: str
    from_kernel: bool


def parse(line: bytes) -> Record | None:
    match = _RECORD.match(line)
    if not match:
        return None
    text = _ESCAPE.sub(lambda code: bytes([int(code[1], 16)]), match[4])
    # What a program writes to /dev/kmsg can never carry facility 0.
    return Record(int(match[2]), int(match[3]) / 1e6, text.decode(errors="replace"), int(match[1]) < 8)
