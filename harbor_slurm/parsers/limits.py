"""Limits how much `harbor explain` reads. Where it can, each limit is checked before the work that it would save."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import Any

from harbor_slurm.util.errors import BadInput

MAX_EXPANDED = 8 << 30
MAX_RATIO, RATIO_AFTER = 500, 128 << 20
MAX_FILES = 20_000
MAX_DEPTH = 4


class TooLarge(BadInput):
    """The input passes a limit, so none of it is diagnosed."""

    def __init__(self, name: str, why: str) -> None:
        super().__init__(f"{name}: refused, as {why}; give the part that matters")


def check_files(name: str, count: int) -> None:
    if count > MAX_FILES:
        raise TooLarge(name, f"it passes the limit of {MAX_FILES:,} files")


def check_depth(name: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise TooLarge(name, f"its archives lie more than {MAX_DEPTH} deep")


def check_expanded(name: str, expanded: int, packed: int) -> None:
    if expanded > MAX_EXPANDED:
        raise TooLarge(name, f"it expands past {MAX_EXPANDED >> 30} GiB")
    if expanded > max(RATIO_AFTER, MAX_RATIO * packed):
        raise TooLarge(name, f"it expands past {MAX_RATIO} times its size")


def try_expanding(name: str, head: bytes, unpack: Callable[[Any], Any], damage: tuple[type[Exception], ...]) -> None:
    """Refuses a file whose start expands too far.

    Unpacking alone is many times as fast as reading, so this is quick.
    """
    packed, expanded = BytesIO(head), 0
    with suppress(*damage):
        stream = unpack(packed)
        while (block := stream.read(1 << 20)) and expanded < MAX_RATIO * len(head) + RATIO_AFTER:
            expanded += len(block)
            check_expanded(name, expanded, len(head))
            if expanded < MAX_RATIO // 10 * (packed.tell() - (128 << 10)):
                return
