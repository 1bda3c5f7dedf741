"""The site's own signatures and patterns: the YAML files in `signatures.d`, beside harbor.yaml."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from harbor_slurm import config
from harbor_slurm.util import yamlfile
from harbor_slurm.util.errors import BadInput

T = TypeVar("T")
FOLDER = "signatures.d"
THROUGHPUT = "throughput"


@dataclass
class Entry:
    """One mapping in a site's file: a signature, a change to one, or a pattern."""

    path: Path
    where: str  # its file, and its name or number there
    fields: dict[str, Any]
    number: int = 0  # in its file

    @property
    def log(self) -> Any:
        """The log whose patterns it joins, or None if it is a signature."""
        usual = THROUGHPUT if "unit" in self.fields else "kernel" if "match" in self.fields else None
        return self.fields.get("log", usual)

    def convert(self, shape: type[T], fields: dict[str, Any] | None = None) -> T:
        own = {key: value for key, value in self.fields.items() if key != "log"}
        return yamlfile.convert(own if fields is None else fields, shape, self.where)


def files() -> list[Path]:
    """Returns the site's files, in the order in which they apply."""
    folder = Path(config.path_in_use()).parent / FOLDER
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    return [folder / name for name in names if name.lower().endswith((".yaml", ".yml")) and name[0] != "."]


def ruleset_version() -> tuple[object, ...]:
    """Returns a value that changes whenever the files do, or whatever keeps them from being used does."""
    try:
        return tuple(map(_state, files()))
    except BadInput as error:
        return (str(error),)


def _state(path: Path) -> tuple[object, ...]:
    try:
        info = path.stat()
        config.refuse_if_others_can_write(str(path))
    except (OSError, BadInput) as error:
        return path, str(error)
    return path, info.st_ino, info.st_ctime_ns, info.st_size


def entries(paths: Sequence[Path], problems: list[str], installed: bool = True) -> Iterator[Entry]:
    """Yields the entries of these files. A file that cannot be read adds to `problems`, and the others still load."""
    for path in paths:
        try:
            if installed:
                config.refuse_if_others_can_write(str(path))
            content = _content(path, _state(path))
        except BadInput as error:
            problems.append(str(error))
            continue
        for number, fields in enumerate(content if isinstance(content, list) else [content] if content else [], 1):
            if isinstance(fields, dict):
                name = fields.get("id") or fields.get("event") or fields.get("name") or f"entry {number}"
                given = {key: value for key, value in fields.items() if value is not None}
                yield Entry(path, f"{path}: {name}", given, number)
            else:
                problems.append(f"{path}: entry {number} is not a mapping of keys such as id and when")


@lru_cache(64)
def _content(path: Path, _: object) -> Any:
    """Parses a file once for each state of it, since signatures and each log's patterns come from the same files."""
    return yamlfile.read(path)


def usable(logs: Sequence[str], convert: Callable[[Entry], T], problems: list[str]) -> list[T]:
    """Returns the site's patterns for these logs. A mistake adds to `problems`, and the other patterns still load."""
    patterns = []
    try:
        for entry in entries(files(), problems):
            try:
                patterns += [convert(entry)] if entry.log in logs else []
            except BadInput as error:
                problems.append(str(error))
    except BadInput as error:
        problems.append(str(error))
    return patterns
