"""Shortens mounts' names for all but admins: an automounted home or project is named after its owner."""

from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
_MOUNT = "/mount/"


def discreet(value: T, mounts: Iterable[tuple[str, str | None]]) -> T:
    """`mounts`: ids and names of parts of any kind. Of a mount's path and its export, the first folder is left."""
    paths = {path for part, name in mounts if _MOUNT in part for path in (name or "", part.partition(":")[2])}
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
