"""The signature library: the shipped ones, as the site's files add to, tune and disable them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from harbor_slurm.model.signature import Signature
from harbor_slurm.parsers import patterns, site
from harbor_slurm.parsers.patterns import Pattern
from harbor_slurm.parsers.throughput_formats import SitePattern
from harbor_slurm.util import buildcache, resources, yamlfile
from harbor_slurm.util.errors import BadInput

Fields = dict[str, Any]
_JUDGING = ("on", "when", "unless", "gathers")  # with one of these changed, the shipped tests no longer hold


@dataclass
class Item:
    signature: Signature
    origin: str = "shipped"  # or the site's file that last touched it
    disabled: bool = False
    tested_as: list[Signature] = field(default_factory=list)


@dataclass
class Library:
    items: dict[str, Item]
    problems: list[str]
    patterns: list[Pattern]  # the site's


def signatures() -> list[Signature]:
    """Those in force. Refuses a site file that has a mistake."""
    return _in_force(site.edition())


@lru_cache(1)
def _in_force(edition: object) -> list[Signature]:
    return buildcache.cached("signatures", edition, _without_a_mistake, list[Signature])


def _without_a_mistake() -> list[Signature]:
    library = load(site.files())
    if library.problems:
        raise BadInput(f"{library.problems[0]} (`harbor signatures test` lists all that is wrong)")
    return [item.signature for item in library.items.values() if not item.disabled]


def shipped_files() -> list[Path]:
    return [path for path in sorted(resources.folder("signatures").glob("*/*.yaml")) if path.parent.name != "patterns"]


def as_shipped() -> list[Signature]:
    return [signature for _, signature in shipped().values()]


@cache
def shipped() -> dict[str, tuple[Fields, Signature]]:
    by_id: dict[str, tuple[Fields, Signature]] = {}
    for path in shipped_files():
        listed = yamlfile.read(path, shipped=True)
        if not (isinstance(listed, list) and all(isinstance(one, dict) and "id" in one for one in listed)):
            raise BadInput(f"{path}: expected a list of signatures, each with an id")
        for fields in listed:
            if fields["id"] in by_id:
                raise BadInput(f"{path}: the id {fields['id']} is taken")
            by_id[fields["id"]] = fields, _build(fields, f"{path}: {fields['id']}")
    return by_id


def load(installed: Sequence[Path], drafts: Sequence[Path] = ()) -> Library:
    sources = {name: fields for name, (fields, _) in shipped().items()}
    library = Library(
        {name: Item(signature, tested_as=[signature]) for name, (_, signature) in shipped().items()}, [], []
    )
    entries = [*site.entries(installed, library.problems), *site.entries(drafts, library.problems, installed=False)]
    for entry in entries:
        try:
            if entry.log is None:
                _apply(entry, sources, library.items)
            elif entry.log == site.THROUGHPUT:
                entry.convert(SitePattern)
            else:
                library.patterns.append(patterns.of_the_site(entry))
        except BadInput as error:
            library.problems.append(str(error))
    return library


def _apply(entry: site.Entry, sources: dict[str, Fields], items: dict[str, Item]) -> None:
    changes = dict(entry.fields)
    name, disabled, tuned = changes.get("id"), changes.pop("disabled", False), changes.get("tune", {})
    if not isinstance(name, str):
        raise BadInput(f"{entry.where}: lacks an id, which is text")
    if not isinstance(disabled, bool) or not isinstance(tuned, dict):
        raise BadInput(f"{entry.where}: disabled is true or false, and tune is a mapping of names to values")
    old = sources.get(name, {})
    if not old and not {"when", "gathers", "title"} & changes.keys():
        hint = "".join(f"; did you mean {close}?" for close in get_close_matches(name, sources, 1))
        raise BadInput(f"{entry.where}: no signature has this id{hint}")
    rewritten = not old or any(key in changes for key in _JUDGING)
    if unknown := set() if rewritten else tuned.keys() - old.get("tune", {}).keys():
        offered = ", ".join(old.get("tune", ())) or "nothing; give it another `when`"
        raise BadInput(f"{entry.where}: tune: it has no {min(map(str, unknown))}, only {offered}")
    fields: Fields = (
        old | ({"tests": []} if rewritten or tuned else {}) | changes | {"tune": old.get("tune", {}) | tuned}
    )
    signature = _build(fields, entry.where)
    # The shipped tests hold for the shipped limits. A site's own tests are run against its own.
    tested_as = [signature] if rewritten else items[name].tested_as
    tested_as = tested_as + [signature] * ("tests" in changes and not rewritten)
    sources[name], items[name] = fields, Item(signature, entry.where.rpartition(": ")[0], disabled, tested_as)


def _build(fields: Fields, where: str) -> Signature:
    limits = fields.get("tune", {})

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        if isinstance(value, str) and value.startswith("$") and value[1:].isidentifier():
            if value[1:] not in limits:
                raise BadInput(f"{where}: {value} is not among its `tune` values")
            return limits[value[1:]]
        return value

    judging = {key: filled(fields[key]) for key in (*_JUDGING, "slows_if") if limits and key in fields}
    return yamlfile.convert(fields | judging, Signature, where)
