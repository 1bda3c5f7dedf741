"""The signature library: the shipped signatures, as the site's files add to, tune and disable them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from harbor_slurm.model.signature import Signature
from harbor_slurm.model.signature_values import did_you_mean
from harbor_slurm.parsers.log_patterns import patterns, site
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from harbor_slurm.parsers.speed.throughput_formats import SitePattern
from harbor_slurm.signatures import forms
from harbor_slurm.signatures.forms import Fields
from harbor_slurm.util import buildcache, resources, yamlfile
from harbor_slurm.util.errors import BadInput

SHIPPED = "shipped"
DEFAULTS = "defaults"  # the key of an entry that gives defaults to the new signatures below it in its file
_DECIDING = {"on", "when", "unless", "gathers"}  # with one of these changed, the shipped tests do not hold


@dataclass
class Item:
    """One signature of the library, with where it came from."""

    signature: Signature
    fields: Fields  # what it was built from, which a later entry may change
    origin: str = SHIPPED  # or the site's file that last changed it
    disabled: bool = False
    tested_as: list[Signature] = field(default_factory=list)  # the versions of it whose tests must pass
    ignored_keys: list[str] = field(default_factory=list)


@dataclass
class Library:
    """All that a set of files defines, and all that is wrong with them."""

    items: dict[str, Item]
    problems: list[str]
    patterns: list[Pattern]  # the site's


def signatures() -> list[Signature]:
    """Returns the signatures in force, and refuses a site's file that has a mistake."""
    return _in_force(site.ruleset_version())


@lru_cache(1)
def _in_force(version: object) -> list[Signature]:
    return buildcache.cached("signatures", version, _load_or_refuse, list[Signature])


def _load_or_refuse() -> list[Signature]:
    library = load(site.files())
    if library.problems:
        raise BadInput(f"{library.problems[0]} (`harbor signatures test` lists all that is wrong)")
    return [item.signature for item in library.items.values() if not item.disabled]


def build(fields: Fields, where: str = "signature") -> Signature:
    """Makes one whole signature from its keys, in either form."""
    return forms.build(forms.merged({}, fields, where), where)


def shipped_files() -> list[Path]:
    return [path for path in sorted(resources.folder("signatures").glob("*/*.yaml")) if path.parent.name != "patterns"]


def as_shipped() -> list[Signature]:
    """Returns the shipped signatures, untouched by the site's files."""
    return [item.signature for item in _shipped().values()]


@cache
def _shipped() -> dict[str, Item]:
    items: dict[str, Item] = {}
    for path in shipped_files():
        entries = yamlfile.read(path, shipped=True)
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            raise BadInput(f"{path}: expected a list of signatures")
        defaults: Fields = {}
        for entry in entries:
            where = f"{path}: {entry.get('id')}"
            if DEFAULTS in entry:
                defaults = _defaults(entry, str(path))
            elif entry.get("id") in items:
                raise BadInput(f"{path}: the id {entry['id']} is taken")
            else:
                fields, ignored = forms.merged({}, {"layer": path.parent.name} | defaults | entry, where), list[str]()
                signature = forms.build(fields, where, ignored)
                items[signature.id] = Item(signature, fields, tested_as=[signature], ignored_keys=ignored)
    return items


def load(installed: Sequence[Path], drafts: Sequence[Path] = ()) -> Library:
    """Applies the installed files and then the drafts to the shipped signatures. A mistake costs only its entry."""
    library = Library(dict(_shipped()), [], [])
    entries = [*site.entries(installed, library.problems), *site.entries(drafts, library.problems, installed=False)]
    defaults: dict[Path, Fields] = {}
    for entry in entries:
        try:
            if DEFAULTS in entry.fields:
                defaults[entry.path] = _defaults(entry.fields, entry.where)
            elif entry.log is None:
                item = _applied(entry, defaults.get(entry.path, {}), library.items)
                library.items[item.signature.id] = item
            elif entry.log == site.THROUGHPUT:
                entry.convert(SitePattern)
            else:
                library.patterns.append(patterns.of_the_site(entry))
        except BadInput as error:
            library.problems.append(str(error))
    return library


def _defaults(entry: Fields, where: str) -> Fields:
    defaults = entry[DEFAULTS]
    if len(entry) > 1 or not isinstance(defaults, dict):
        raise BadInput(f"{where}: {DEFAULTS} is an entry of its own, and holds a mapping of a signature's keys")
    return defaults


def _applied(entry: site.Entry, defaults: Fields, items: dict[str, Item]) -> Item:
    """Returns the signature that a site's entry adds, or the one that it changes, as changed."""
    name = entry.fields.get("id")
    if not isinstance(name, str):
        raise BadInput(f"{entry.where}: lacks an id, which is text")
    old = items.get(name)
    changes = dict(entry.fields) if old else defaults | entry.fields
    disabled, tuned = changes.pop("disabled", False), changes.get("tune", {})
    if not isinstance(disabled, bool) or not isinstance(tuned, dict):
        raise BadInput(f"{entry.where}: disabled is true or false, and tune is a mapping of names to values")
    if not old and not {"when", "gathers", "title"} & entry.fields.keys():
        raise BadInput(f"{entry.where}: no signature has this id{did_you_mean(name, items)}")
    base = old.fields if old else {}
    limits, rewritten = base.get("tune", {}), not old or bool(_DECIDING & changes.keys())
    if not rewritten and (unknown := tuned.keys() - limits.keys()):
        offered = ", ".join(limits) or "nothing; give it another `when`"
        raise BadInput(f"{entry.where}: tune: it has no {min(map(str, unknown))}, only {offered}")
    # The shipped tests hold for the shipped limits. A site's own tests are run against its own.
    changes = ({"tests": []} if rewritten or tuned else {}) | changes | {"tune": limits | tuned}
    fields, ignored = forms.merged(base, changes, entry.where), list[str]()
    signature = forms.build(fields, entry.where, ignored)
    tested_as = [*old.tested_as, *[signature] * ("tests" in entry.fields)] if old and not rewritten else [signature]
    return Item(signature, fields, str(entry.path), disabled, tested_as, ignored)
