"""Turns a signature as a file writes it into the fields of `model.signature.Signature`, and back.

A file may use the short form, with `kills:` and `slows:` blocks and many defaults, or the long form, in which every key
is at the top level. Evidence packs store the long form. Whatever has the wrong shape is passed on unchanged, so that
`yamlfile.convert` can name the mistake.
"""

from functools import cache
from typing import Any, get_args

import msgspec

from harbor_slurm.model.signature import Signature
from harbor_slurm.model.signature_conditions import OPERATOR, Condition, Level
from harbor_slurm.model.signature_values import did_you_mean
from harbor_slurm.util import resources, yamlfile
from harbor_slurm.util.errors import BadInput

Fields = dict[str, Any]

# Each key of the long form that the short form names differently, with its place there.
LONG_KEYS = {
    "kills_within": "kills.within",
    "explains_states": "kills.states",
    "needs_onset": "kills.needs_onset",
    "transient": "kills.transient",
    "needs_proof": "kills.needs_proof",
    "fatal_within": "kills.fatal_within",
    "cleared_by": "kills.cleared_by",
    "unspecific": "kills.unspecific",
    "ruled_out": "kills.ruled_out",
    "only_if_slow": "slows.only",
    "slows_if": "slows.when",
    "gpus_meanwhile": "slows.gpus",
    "rests_on": "slows.rests_on",
    "ending": "fallback",
    "says_lifted": "says_several",
}
# The short form's roles, with the names that the long form and JSON give them.
ROLES = {"fault": "fault", "suspect": "suspicion", "symptom": "echo", "warning": "echo"}
TENANTS_LAYERS = ("workload", "framework")
GPUS_BY_LAYER = {
    **dict.fromkeys(("gpu", "pcie", "nvlink", "network"), "spin"),
    **dict.fromkeys(("workload", "storage", "host"), "idle"),
}
OPERATORS = {str(shape.__struct_config__.tag): shape for shape in get_args(Condition)}

_BLOCKS = ("kills", "slows")
_NESTING = ("all", "any", "not", "while", "lasted")
# On an operator that does not take them, these keys do nothing, and must not stop a site's file from loading.
_HARMLESS = {
    "where",
    "besides",
    "times",
    "scale",
    "floor",
    "origin",
    "by_at_least",
    "on_days",
    "at_least",
    "or_ongoing",
}


def merged(base: Fields, entry: Fields, where: str) -> Fields:
    """Returns the fields of the signature `base` as an entry changes them. For a new signature, `base` is empty."""
    fields = base | {block: dict(base.get(block, {})) for block in _BLOCKS}
    for key, value in entry.items():
        if key not in _BLOCKS:
            block, _, name = LONG_KEYS[key].rpartition(".") if key in LONG_KEYS else ("", "", key)
            (fields[block] if block else fields)[name] = value
        elif isinstance(value, dict):
            fields[key] |= value
        elif not isinstance(value, bool):
            raise BadInput(f"{where}: {key} is true, false or a mapping")
    fields |= _role_and_effect(base, entry, where)
    if isinstance(entry.get("causes"), list):
        fields["causes"] = [edge for written in entry["causes"] for edge in _edges(written, where)]
    if not base:
        layer = str(fields.get("layer"))
        fields.setdefault("tag", fields.get("id"))
        fields.setdefault("owner", "tenant" if layer in TENANTS_LAYERS else "provider")
        if entry.get("slows", False) is not False:
            fields["slows"].setdefault("gpus", GPUS_BY_LAYER.get(layer))
    return fields


def _role_and_effect(base: Fields, entry: Fields, where: str) -> Fields:
    """Works out `role`, `effect` and `also_slows`, which the short form gives by its role and by the blocks it has."""
    fields: Fields = {}
    if (role := entry.get("role")) is not None:
        if str(role) not in (*ROLES, *ROLES.values()):
            raise BadInput(f"{where}: role: {role!r} is not one of its choices: {', '.join(ROLES)}")
        fields["role"] = ROLES.get(role, role)
    if "effect" in entry:
        return fields
    if role == "warning":
        if any(entry.get(block) for block in _BLOCKS):
            raise BadInput(f"{where}: a warning is never a cause, so it takes neither kills nor slows")
        return fields | {"effect": "warns", "also_slows": False}
    if any(block in entry for block in _BLOCKS):
        effect = base.get("effect", "kills") if base else None
        slows = entry.get("slows", effect == "slows" or base.get("also_slows", False)) is not False
        kills = entry.get("kills", effect == "kills" if base else not slows) is not False
        fields |= {"effect": "kills" if kills else "slows" if slows else "warns", "also_slows": kills and slows}
    return fields


def _edges(written: Any, where: str) -> list[Any]:
    """Expands one item of `causes`. One without a `scope` takes what it leaves out from signatures/tags.yaml."""
    edge = {"tag": written} if isinstance(written, str) else written
    if not isinstance(edge, dict) or "scope" in edge or not isinstance(name := edge.get("tag"), str):
        return [edge]
    windows, families = tag_table()
    if name not in windows and name not in families:
        hint = did_you_mean(name, [*windows, *families])
        raise BadInput(f"{where}: causes: {name} has no default window, so give it a scope and within{hint}")
    return [windows[tag] | edge | {"tag": tag} for tag in families.get(name, [name])]


@cache
def tag_table() -> tuple[dict[str, Fields], dict[str, list[str]]]:
    """Returns the default window of each tag, and the tags of each family."""
    table = yamlfile.read(resources.folder("signatures") / "tags.yaml", shipped=True)
    return table["windows"], table["families"]


def build(fields: Fields, where: str, ignored: list[str] | None = None) -> Signature:
    """Makes a signature of what `merged` returned. Keys that do nothing where they stand are added to `ignored`."""
    limits = fields.get("tune")

    def tuned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tuned(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(tuned, value))
        if limits and isinstance(value, str) and value.startswith("$") and value[1:].isidentifier():
            if value[1:] not in limits:
                raise BadInput(f"{where}: {value} is not among its `tune` values")
            return limits[value[1:]]
        return value

    def typed(value: Any, path: str) -> Any:
        """Adds the key that tells msgspec each condition's type."""
        if isinstance(value, list):
            return [typed(inner, f"{path}[{index}]") for index, inner in enumerate(value)]
        if not isinstance(value, dict):
            return value
        given = {key: inner for key, inner in value.items() if inner is not None}
        if len(named := given.keys() & OPERATORS.keys()) != 1:
            hint = "" if named else next(filter(None, (did_you_mean(str(key), OPERATORS) for key in given)), "")
            raise BadInput(f"{where}: {path}: a condition takes exactly one of: {', '.join(OPERATORS)}{hint}")
        operator = named.pop()
        if path.endswith(".lasted") and not issubclass(OPERATORS[operator], Level):
            raise BadInput(f"{where}: {path}: lasted takes above, below or off_expected")
        for key in sorted(given.keys() & _HARMLESS.difference(OPERATORS[operator].__struct_encode_fields__)):
            del given[key]
            if ignored is not None:
                ignored.append(f"{path}: {key} does nothing beside {operator}")
        nested = {key: typed(given[key], f"{path}.{key}") for key in _NESTING if key in given}
        return {OPERATOR: operator} | given | nested

    ready = fields | {key: tuned(fields[key]) for key in ("on", "gathers") if key in fields}
    ready |= {key: typed(tuned(fields[key]), key) for key in ("when", "unless") if key in fields}
    ready["slows"] = fields["slows"] | {"when": typed(tuned(fields["slows"].get("when")), "slows.when")}
    return yamlfile.convert(ready, Signature, where)


def long_form(signature: Signature) -> Fields:
    """Returns the signature in the long form, without defaults, since a release refuses a key that it does not know."""
    fields = _without_defaults(signature) | {"effect": signature.effect}
    for key, place in LONG_KEYS.items():
        block, _, name = place.rpartition(".")
        if name in (holder := fields.get(block, {}) if block else fields):
            fields[key] = holder.pop(name)
    return {key: value for key, value in fields.items() if key not in _BLOCKS}


def _without_defaults(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_defaults, value))
    if not isinstance(value, msgspec.Struct):
        return value
    return {
        field.encode_name: _without_defaults(inner)
        for field in msgspec.structs.fields(value)
        if (inner := getattr(value, field.name))
        != (field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
    }
