"""Shortens mounts' names for all but admins: an automounted home or project is named after its owner."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def is_a_mount(part: str) -> bool:
    return "/mount/" in part


def first_in(words: str) -> str | None:
    """Shortened. For words that were stored without the parts that they name."""
    path = re.search(r"(?<!\w)/[^/]+/", words)
    return path and f"{path[0]}..."


def discreet(value: T, mounts: Iterable[tuple[str, str | None]]) -> T:
    """`mounts`: ids and names of parts of any kind. Of a mount's path and its export, the first folder is left."""
    paths = {path for part, name in mounts if is_a_mount(part) for path in (name or "", part.partition(":")[2])}
    short = {path: f"/{path.split('/')[1]}/..." for path in paths if path.startswith("/") and path.count("/") > 1}
    if not short:
        return value
    longest_first = sorted(short, key=len, reverse=True)

    def within(item: Any) -> Any:
        if isinstance(item, str):
            for path in longest_first:
                item = item.replace(path, short[path])
        elif isinstance(item, dict):
            return {key: within(inner) for key, inner in item.items()}
        elif isinstance(item, list | tuple):
            return [within(inner) for inner in item]
        return item

    return msgspec.convert(within(msgspec.to_builtins(value)), type(value))
