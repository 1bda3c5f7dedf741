"""The site's own signatures and patterns: the YAML files in `signatures.d`, beside harbor.yaml."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harbor_slurm import config, yamlfile
from harbor_slurm.errors import BadInput

T = TypeVar("T")
FOLDER = "signatures.d"
THROUGHPUT = "throughput"


@dataclass
class Entry:
    where: str  # its file, and its name or number there
    fields: dict[str, Any]

    @property
    def log(self) -> Any:
        """Which patterns it joins; None for a signature."""
        usual = THROUGHPUT if "unit" in self.fields else "kernel" if "match" in self.fields else None
        return self.fields.get("log", usual)

    def convert(self, shape: type[T], fields: dict[str, Any] | None = None) -> T:
        own = {key: value for key, value in self.fields.items() if key != "log"}
        return yamlfile.convert(own if fields is None else fields, shape, self.where)


def files() -> list[Path]:
    folder = Path(config.path_in_use()).parent / FOLDER
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}") from None
    return [folder / name for name in names if name.lower().endswith((".yaml", ".yml")) and name[0] != "."]


def edition() -> tuple[object, ...]:
    """Changes whenever the files do."""
    try:
        return tuple((path, (info := path.stat()).st_ctime_ns, info.st_size) for path in files())
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None


def entries(paths: Sequence[Path], problems: list[str], installed: bool = True) -> Iterator[Entry]:
    """A file that cannot be read adds to `problems`, and costs no other file."""
    for path in paths:
        try:
            if installed:
                config.refuse_if_others_can_write(str(path))
            content = yamlfile.read(path)
        except BadInput as error:
            problems.append(str(error))
            continue
        for number, fields in enumerate(content if isinstance(content, list) else [content] if content else [], 1):
            if isinstance(fields, dict):
                name = fields.get("id") or fields.get("event") or fields.get("name") or f"entry {number}"
                yield Entry(f"{path}: {name}", {key: value for key, value in fields.items() if value is not None})
            else:
                problems.append(f"{path}: entry {number} is not a mapping of keys such as id and when")


def usable(log: str, convert: Callable[[Entry], T]) -> list[T]:
    """The site's patterns for one log. A mistake costs that pattern, and must not stop a node's recording."""
    found, problems = [], list[str]()
    try:
        for entry in entries(files(), problems):
            try:
                found += [convert(entry)] if entry.log == log else []
            except BadInput as error:
                problems.append(str(error))
    except BadInput as error:
        problems.append(str(error))
    for problem in problems:
        logging.getLogger(__name__).warning("%s", problem)
    return found
