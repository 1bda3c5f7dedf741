"""Shortens mounts' names for all but admins, because an automounted home or project is named after its owner."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from harbor_slurm.schedulers.backend import submit_dir

T = TypeVar("T")
Named = tuple[str, str | None]  # a part's id, and its name
_PATH = re.compile(r"(?<![\w/:.])/[^\s,;:]*[^\s,;:.]")
# A mount straight under / is the site's if it is called as sites call theirs.
_SITE_MOUNT = re.compile(
    r"/(?:apps?|archive|beegfs|ceph(?:fs)?|checkpoints?|cluster|data(?:sets?)?|efs|exports?|fsx|gpfs|groups?|homes?"
    r"|lustre|mnt|models|net|nfs|opt|proj(?:ects?)?|scratch|shared?|software|srv|storage|sw|users?|vast|weka"
    r"|work(?:space)?)\d*"
)


def is_a_mount(part: str) -> bool:
    return "/mount/" in part


def first_in(words: str) -> str | None:
    """Returns the first path in a text, shortened, if it needs that.

    It is for text that was stored without its parts.
    """
    path = _PATH.search(words)
    return shortened(path[0]) if path and shortened(path[0]) != path[0] else None


def shortened(path: str) -> str:
    """Returns a path with all but its first folder left out."""
    first, _, rest = path.lstrip("/").partition("/")
    if rest:
        return f"{'//' if path.startswith('//') else '/'}{first}/..."
    return path if not first or _SITE_MOUNT.fullmatch(path) else "/..."


def shorten_mounts(value: T, mounts: Iterable[Named] = (), is_own: Callable[[Named], bool] = lambda _: False) -> T:
    """Returns a copy of `value` in which every mount's path and export is shortened, except the reader's own.

    `mounts` has the ids and names of further parts, of any kind, besides those that `value` itself names.
    """
    named = {
        mount
        for mount in (*mounts, *_named_in(msgspec.to_builtins(value)))
        if is_a_mount(mount[0]) or mount[0].startswith("fs/")
    }
    own = {mount[0] for mount in named if is_own(mount)}
    kept = {path for mount in named if mount[0] in own for path in _paths(mount)}
    short = {path: shortened(path) for mount in named for path in _paths(mount) if path not in kept}
    if all(path == cut for path, cut in short.items()):
        return value
    longest_first = sorted({*short, *kept}, key=len, reverse=True)
    any_path = re.compile(f"(?:{'|'.join(map(re.escape, longest_first))})(?![\\w-]|/?\\.\\.\\.)")
    return map_strings(value, lambda words: any_path.sub(lambda match: short.get(match[0], match[0]), words))


def map_strings(value: T, change: Callable[[str], str]) -> T:
    """Returns a copy in which every string is changed."""

    def within(item: Any) -> Any:
        if isinstance(item, str):
            return change(item)
        if isinstance(item, dict):
            return {key: within(inner) for key, inner in item.items()}
        return [within(inner) for inner in item] if isinstance(item, list | tuple) else item

    return msgspec.convert(within(msgspec.to_builtins(value)), type(value))


def for_this_user(value: T) -> T:
    """Shortens the mounts in the result of a check that a user runs on the node itself."""
    folders = [os.environ.get("HOME", ""), os.environ.get("PWD", ""), submit_dir()]
    return value if os.geteuid() == 0 else shorten_mounts(value, is_own=lambda mount: holds_any(mount, folders))


def holds_any(mount: Named, paths: Iterable[str]) -> bool:
    """Whether any of the paths lies on this mount."""
    return bool(mount[1]) and any(f"{path}/".startswith(f"{mount[1]}/") for path in paths)


def _paths(mount: Named) -> set[str]:
    """Returns where it is mounted, and what the server exports.

    CIFS writes the latter as `//server/share`, and NFS and Ceph as `server:/path`.
    """
    source = mount[0].removeprefix("fs/") if mount[0].startswith("fs/") else mount[0].partition("/mount/")[2]
    names = (source, mount[1] or "")
    return {
        path for name in names if (path := name if name.startswith("/") else name[name.find(":/") + 1 :])[:1] == "/"
    }


def _named_in(item: Any) -> Iterator[Named]:
    """Yields each part that is named anywhere in the data.

    A finding and a gap have a `device`, a node's device has a `name`, and a step of a chain has only its words.
    """
    if isinstance(item, dict):
        if isinstance(part := item.get("part"), str):
            yield part, item.get("device") if "device" in item else item.get("name")
            if is_a_mount(part) and "device" not in item:
                yield from ((part, path) for path in _PATH.findall(item.get("summary", "")))
        item = list(item.values())
    for inner in item if isinstance(item, list | tuple) else ():
        if isinstance(inner, dict | list | tuple):
            yield from _named_in(inner)
