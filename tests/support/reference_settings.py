"""Writes docs/reference/settings.md from the types in harbor_slurm/config, and has the table maker for other pages."""

import ast
import inspect
import re
import sys
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Literal, NamedTuple, Union, get_args, get_origin

import msgspec
import yaml

from harbor_slurm.config import Settings

HEADER = ["| key | type | default | meaning | example |", "|---|---|---|---|---|"]
_NOUNS = {str: "text", int: "integer", float: "number", bool: "boolean"}
_LIMITS = {"gt": "over", "ge": "at least", "le": "at most"}


class Key(NamedTuple):
    """One row of a reference table."""

    name: str
    type: str
    default: str
    meaning: str
    example: str  # as YAML

    def row(self):
        cells = (f"`{self.name}`", self.type, self.default, self.meaning, self.example and f"`{self.example}`")
        return f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in cells)} |"


def keys(struct, names=None):
    """Returns a row for each field that has a docstring. `names` gives the words for types that have a section."""
    docstrings = {name: text for base in reversed(struct.__mro__) for name, text in _field_docstrings(base).items()}
    rows = []
    for field in msgspec.structs.fields(struct):
        if field.name in docstrings:
            text, _, example = docstrings[field.name].partition(" Example: ")
            meaning, _, default = text.partition(" Default: ")
            default = default.removesuffix(".") or _default(field)
            rows.append(Key(field.encode_name, in_words(field.type, names or {}), default, meaning, example.strip("`")))
    return rows


def table(rows):
    return [*HEADER, *(key.row() for key in rows), ""]


def in_words(shape, names):
    """Describes a type as someone who writes YAML would."""
    origin, inner = get_origin(shape), [part for part in get_args(shape) if part not in (NoneType, ...)]
    for known, words in names.items():
        if shape == known or (origin in (Union, UnionType) and tuple(inner) == get_args(known)):
            return words
    if origin is Annotated:
        limits = [
            f"{word} {limit:,.10g}" for key, word in _LIMITS.items() if (limit := getattr(inner[1], key)) is not None
        ]
        return in_words(inner[0], names) + f" ({', '.join(limits)})" * bool(limits)
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in inner)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(in_words(option, names) for option in inner))
    if origin in (list, tuple):
        return f"list of {in_words(inner[0], names)}"
    if origin is dict:
        return f"mapping to {in_words(inner[1], names)}"
    return _NOUNS[shape]


def sections(shape):
    """Yields the structs that a type holds."""
    if inspect.isclass(shape) and not get_origin(shape) and issubclass(shape, msgspec.Struct):
        yield shape
    for inner in get_args(shape):
        yield from sections(inner)


def _default(field):
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    if value in (None, "", (), [], {}) or isinstance(value, msgspec.Struct):
        return "none"
    return f"`{yaml.safe_dump(value).removesuffix('...' + chr(10)).strip()}`"


def _field_docstrings(struct):
    if not struct.__module__.startswith("harbor_slurm"):
        return {}
    [body] = [node.body for node in _source(struct.__module__) if getattr(node, "name", "") == struct.__name__]
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


@cache
def _source(module):
    return ast.parse(inspect.getsource(sys.modules[module])).body


def sections_by_path():
    """Returns each section's type, with the paths of the keys at which it stands."""
    paths = {Settings: [""]}
    for struct in (todo := [Settings]):
        for field in msgspec.structs.fields(struct):
            for section in sections(field.type):
                todo += [] if section in paths else [section]
                suffix = {dict: ".NAME", tuple: "[]"}.get(get_origin(field.type), "")
                paths.setdefault(section, []).append(f"{paths[struct][0]}.{field.encode_name}{suffix}".lstrip("."))
    return paths


def page():
    paths = sections_by_path()
    titles = {section: ", ".join(f"`{path}`" for path in places if path) for section, places in paths.items()}
    anchors = {section: re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for section, title in titles.items()}
    names = {section: f"[section](#{anchor})" for section, anchor in anchors.items()}
    lines = [
        "# Settings",
        "",
        "These are the keys of `harbor.yaml`. [Configuration](../operators/configuration.md) says where the file goes.",
        "This page is generated from the fields in `harbor_slurm/config/`.",
        "",
    ]
    for section, title in titles.items():
        lines += [f"## {title or 'Top level'}", "", *table(keys(section, names))]
    return "\n".join(lines)
