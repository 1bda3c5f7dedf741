"""Mappings from an exporter's metrics to Harbor's readings: the shipped ones, and the site's in `telemetry.d`."""

import math
import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import re2
from msgspec import Meta, Struct, field

from harbor_slurm import config
from harbor_slurm.model.readings import READINGS
from harbor_slurm.util import yamlfile
from harbor_slurm.util.errors import BadInput

FOLDER = "telemetry.d"
_SHIPPED = Path(__file__).parent / "mappings"
_LABEL = r"[A-Za-z_][A-Za-z0-9_]*"
Names = str | Annotated[tuple[str, ...], Meta(min_length=1)]
Kind = Literal["node", "gpu", "nic", "switch-port", "drive", "mount", "fan", "supply", "inlet", "sensor"]
# By kind of part: what labels must tell of it, and what they may.
_ATTRIBUTES = {
    "node": ("", ""),
    "gpu": ("", "pci uuid index model mig job"),
    "nic": ("name", "port model"),
    "switch-port": ("switch port", "peer"),
    "drive": ("name", ""),
    "mount": ("name", "server"),
}
_OF_A_SENSOR = ("name", "number")


def listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


class While(Struct, frozen=True, forbid_unknown_fields=True):
    """A condition on another reading, without which a rule's samples do not count."""

    reading: str
    above: float = -math.inf
    below: float = math.inf
    otherwise: float | None = None


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """Turns one metric into one reading."""

    metric: Names
    reading: str | None = None
    tells: Literal["last-xid", "boot-time", "labels"] | None = None
    far_end: str | None = None
    match: dict[str, str] = {}
    valid: tuple[float, float] = (0, 2.0**63)
    values: dict[str, float] = {}
    bits: Annotated[int, Meta(ge=0)] = 0
    scale: Annotated[float, Meta(gt=0, le=1e18)] = 1
    while_: While | None = field(default=None, name="while")

    def __post_init__(self) -> None:
        _check_names(listed(self.metric), r"[A-Za-z_:][A-Za-z0-9_:]*", "metric")
        _check_match(self.match)
        if (self.reading is None) == (self.tells is None):
            raise ValueError("needs one of reading and tells")
        for name in filter(None, (self.reading, self.far_end)):
            if name not in READINGS:
                hint = "".join(f"; did you mean {close}?" for close in get_close_matches(name, READINGS, 1))
                raise ValueError(f"Harbor has no reading {name!r}{hint}")
        if self.valid[0] > self.valid[1]:
            raise ValueError("valid should be [lowest, highest]")
        for key, value in self.values.items():
            if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key) or not math.isfinite(value):
                raise ValueError(f"values: {key!r}: {value} should turn a number into a number")


class PartRules(Struct, frozen=True, forbid_unknown_fields=True):
    """The rules for one kind of part, and the labels that identify it."""

    on: Kind
    readings: Annotated[tuple[Rule, ...], Meta(min_length=1)]
    labels: dict[str, Names] = {}
    match: dict[str, str] = {}
    sum_over: tuple[str, ...] = ()
    blank: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        needed, optional = (words.split() for words in _ATTRIBUTES.get(self.on, _OF_A_SENSOR))
        if unknown := self.labels.keys() - {*needed, *optional}:
            choices = ", ".join([*needed, *optional]) or "none"
            raise ValueError(f"labels: a {self.on} has no {min(unknown)!r}; its choices: {choices}")
        if missing := [key for key in needed if key not in self.labels]:
            raise ValueError(f"labels: say which label holds the {self.on}'s {missing[0]}")
        if self.on == "gpu" and self.labels.keys().isdisjoint(("pci", "uuid", "index")):
            raise ValueError("labels: say which label holds the gpu's pci, uuid or index")
        _check_names([*self.sum_over, *(name for names in self.labels.values() for name in listed(names))])
        _check_match(self.match)
        for rule in self.readings:
            if rule.while_ and rule.while_.reading not in self.gives:
                raise ValueError(f"while: nothing here gives the reading {rule.while_.reading!r}")
            if rule.far_end and self.on != "switch-port":
                raise ValueError("far_end is only for a switch-port")

    @property
    def gives(self) -> set[str]:
        return {rule.reading for rule in self.readings if rule.reading}


class Mapping(Struct, frozen=True, forbid_unknown_fields=True):
    """All the rules for one exporter."""

    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z")]
    parts: Annotated[tuple[PartRules, ...], Meta(min_length=1)]
    enabled: bool = True
    node_labels: tuple[str, ...] = ()
    node_format: str | None = None
    lag: Annotated[float, Meta(ge=0, le=600)] = 0

    def __post_init__(self) -> None:
        _check_names(self.node_labels)
        if self.node_format is not None and self.node_format.count("{node}") != 1:
            raise ValueError(f"node_format {self.node_format!r} should hold {{node}} once")


@cache
def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _check_names(names: Iterable[str], pattern: str = _LABEL, what: str = "label") -> None:
    for name in names:
        if not re.fullmatch(pattern, name):
            raise ValueError(f"{name!r} is not a {what}'s name")


def _check_match(match: dict[str, str]) -> None:
    _check_names(match)
    for label, pattern in match.items():
        try:
            compiled(pattern)
        except re2.error as error:
            why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise ValueError(f"match: {label}: {pattern!r} is not an RE2 expression: {why}") from None


def site_files() -> tuple[tuple[Path, int], ...]:
    """Returns the site's mapping files, each with the time of its last change."""
    folder = Path(config.path_in_use()).parent / FOLDER
    try:
        names = sorted(os.listdir(folder)) if folder.is_dir() else []
        paths = [folder / name for name in names if re.fullmatch(r"[^.].*\.ya?ml", name, re.I)]
        return tuple((path, path.stat().st_ctime_ns) for path in paths)
    except OSError as error:
        raise BadInput(f"{error.filename}: {error.strerror}") from None


@cache
def _shipped() -> dict[str, dict[str, Any]]:
    return {path.stem: yamlfile.read(path, shipped=True) for path in sorted(_SHIPPED.glob("*.yaml"))}


def load(paths: Iterable[Path] = ()) -> list[Mapping]:
    """Returns the enabled mappings, the site's own first.

    A file with a shipped mapping's id changes the keys that it sets, and adds its parts.
    """
    by_id: dict[str, Mapping] = {}
    for path in paths:
        config.refuse_if_others_can_write(str(path))
        if (fields := yamlfile.read(path)) is None:
            continue
        if not isinstance(fields, dict):
            raise BadInput(f"{path}: should hold one mapping, with keys such as id and parts")
        fields = {key: value for key, value in fields.items() if value is not None}
        if base := _shipped().get(str(fields.get("id"))):
            own = fields.get("parts", [])
            fields = base | fields | {"parts": own + base["parts"] if isinstance(own, list) else own}
        elif "id" in fields and "parts" not in fields:
            raise BadInput(f"{path}: lacks the key `parts`, and its id is none of {', '.join(_shipped())}")
        mapping = yamlfile.convert(fields, Mapping, str(path))
        if by_id.setdefault(mapping.id, mapping) is not mapping:
            raise BadInput(f"{path}: id: another file has {mapping.id} too")
    rest = [yamlfile.convert(fields, Mapping, name) for name, fields in _shipped().items() if name not in by_id]
    return [mapping for mapping in (*by_id.values(), *rest) if mapping.enabled]
