"""Shortens mounts' names for all but admins: an automounted home or project is named after its owner."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
Named = tuple[str, str | None]  # a part's id, and its name
_PATH = re.compile(r"(?<![\w/:.])/[^\s,;:]*[^\s,;:.]")
# A mount straight under / is the site's if it is called as sites call theirs.
_A_SITES = re.compile(
    r"/(?:apps?|archive|beegfs|ceph(?:fs)?|checkpoints?|cluster|data(?:sets?)?|efs|exports?|fsx|gpfs|groups?|homes?"
    r"|lustre|mnt|models|net|nfs|opt|proj(?:ects?)?|scratch|shared?|software|srv|storage|sw|users?|vast|weka"
    r"|work(?:space)?)\d*"
)


def is_a_mount(part: str) -> bool:
    return "/mount/" in part


def first_in(words: str) -> str | None:
    """Shortened. For words that were stored without the parts that they name."""
    path = _PATH.search(words)
    return shortened(path[0]) if path and shortened(path[0]) != path[0] else None


def shortened(path: str) -> str:
    first, _, rest = path.lstrip("/").partition("/")
    if rest:
        return f"{'//' if path.startswith('//') else '/'}{first}/..."
    return path if not first or _A_SITES.fullmatch(path) else "/..."


def discreet(value: T, mounts: Iterable[Named] = (), is_own: Callable[[Named], bool] = lambda _: False) -> T:
    """Of a mount's path and its export, the first folder is left.

    `mounts`: ids and names of parts of any kind, besides those that `value` itself pairs.
    """
    named = {
        one
        for one in (*mounts, *_named_in(msgspec.to_builtins(value)))
        if is_a_mount(one[0]) or one[0].startswith("fs/")
    }
    own = {one[0] for one in named if is_own(one)}
    kept = {path for one in named if one[0] in own for path in _paths(one)}
    short = {path: shortened(path) for one in named for path in _paths(one) if path not in kept}
    if all(path == cut for path, cut in short.items()):
        return value
    longest_first = sorted({*short, *kept}, key=len, reverse=True)
    any_path = re.compile(f"(?:{'|'.join(map(re.escape, longest_first))})(?![\\w-]|/?\\.\\.\\.)")
    return with_words(value, lambda words: any_path.sub(lambda found: short.get(found[0], found[0]), words))


def with_words(value: T, change: Callable[[str], str]) -> T:
    """A copy in which every string is changed."""

    def within(item: Any) -> Any:
        if isinstance(item, str):
            return change(item)
        if isinstance(item, dict):
            return {key: within(inner) for key, inner in item.items()}
        return [within(inner) for inner in item] if isinstance(item, list | tuple) else item

    return msgspec.convert(within(msgspec.to_builtins(value)), type(value))


def for_this_user(value: T) -> T:
    """Of a check that a user runs on the node itself."""
    places = [os.environ.get(name, "") for name in ("HOME", "PWD", "SLURM_SUBMIT_DIR")]
    return value if os.geteuid() == 0 else discreet(value, is_own=lambda mount: holds_any(mount, places))


def holds_any(mount: Named, paths: Iterable[str]) -> bool:
    return bool(mount[1]) and any(f"{path}/".startswith(f"{mount[1]}/") for path in paths)


def _paths(mount: Named) -> set[str]:
    """Where it is mounted, and what the server exports. CIFS has `//server/share`, and NFS and Ceph `server:/path`."""
    source = mount[0].removeprefix("fs/") if mount[0].startswith("fs/") else mount[0].partition("/mount/")[2]
    told = (source, mount[1] or "")
    return {path for one in told if (path := one if one.startswith("/") else one[one.find(":/") + 1 :])[:1] == "/"}


def _named_in(item: Any) -> Iterator[Named]:
    """A finding and a gap have a `device`, a node's device a `name`, and a step of a chain only its words."""
    if isinstance(item, dict):
        if isinstance(part := item.get("part"), str):
            yield part, item.get("device") if "device" in item else item.get("name")
            if is_a_mount(part) and "device" not in item:
                yield from ((part, path) for path in _PATH.findall(item.get("summary", "")))
        item = list(item.values())
    for inner in item if isinstance(item, list | tuple) else ():
        if isinstance(inner, dict | list | tuple):
            yield from _named_in(inner)


shorten_mounts, map_strings = discreet, with_words
