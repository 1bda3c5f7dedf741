"""Writes docs/reference/signatures.md from the types, and docs/reference/catalogue.md from the shipped signatures."""

import inspect
import re
from itertools import groupby
from typing import get_args

from harbor_slurm.model import signature_conditions as conditions
from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.layers import Layer
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import Causes, Gathers, Kills, Possibility, Signature, SignatureTest, Slows
from harbor_slurm.model.signature_values import Duration
from harbor_slurm.parsers.log_patterns.patterns import Pattern
from harbor_slurm.signatures import forms
from harbor_slurm.signatures.library import as_shipped
from tests.support.reference_settings import Key, keys, table

BLOCKS = {
    "kills": Kills,
    "slows": Slows,
    "causes": Causes,
    "gathers": Gathers,
    "shortlist": Possibility,
    "tests": SignatureTest,
}
NAMES = {
    Duration: "duration",
    Layer: "[layer](#layers)",
    conditions.Condition: "[condition](#conditions)",
    conditions.Above | conditions.Below | conditions.OffExpected: "[condition](#conditions)",
    **{struct: f"[mapping](#{key})" for key, struct in BLOCKS.items()},
}
# Where a file may write more, or less, than the loaded type holds.
AS_WRITTEN = {
    "role": {"type": ", ".join(f"`{role}`" for role in forms.ROLES)},
    "kills": {"type": "boolean or [mapping](#kills)", "default": "`true`, unless it has `slows` or is a warning"},
    "slows": {"type": "boolean or [mapping](#slows)", "default": "`false`"},
    "tag": {"default": "its `id`"},
    "causes": {"type": "list of tags, [families](#families) or [mappings](#causes)"},
    "layer": {"default": "required; for a shipped one, its folder's name"},
    "owner": {"default": f"`tenant` for {' and '.join(f'`{name}`' for name in forms.TENANTS_LAYERS)}, else `provider`"},
}
DISABLED = Key("disabled", "boolean", "`false`", "In a site's file, turns the signature off.", "true")


def reference():
    windows, families = forms.tag_table()
    by_layer = {"default": "[by layer](#layers)"}
    of_its_tag = {"default": "[its tag's](#default-windows)"}
    written = {"slows": {"gpus": by_layer}, "causes": {"scope": of_its_tag, "within": of_its_tag}}
    lines = [
        "# Signature files",
        "",
        "These are the keys of signatures and patterns. [Write a signature](../contributing/signatures.md) shows",
        "how to use them, and the [catalogue](catalogue.md) lists the shipped signatures, the readings and the kinds",
        "of part. This page is generated from the docstrings of the types that the files are read into.",
        "",
        "A file is a list of entries. An entry with `match` or `log` is a [pattern](#patterns). An entry with only",
        "`defaults` gives keys to the new signatures below it in that file. Any other is a signature, or a change to",
        "the signature with its `id`. A duration is a whole number with `s`, `m`, `h` or `d`.",
        "",
        "## Signatures",
        "",
        *table([*_as_written(Signature, AS_WRITTEN), DISABLED]),
        "`says`, `fix` and `check` can use `{node}`, `{device}`, `{value}`, `{expected}`, `{before}`, `{rise}`,",
        "`{far_end}`, the part's labels and an event's fields.",
        "",
    ]
    for key, struct in BLOCKS.items():
        lines += [f"### `{key}`", "", inspect.getdoc(struct), "", *table(_as_written(struct, written.get(key, {})))]
    lines += [
        "## Conditions",
        "",
        "A condition is true, false or unknown. It has exactly one operator, and may have:",
        "",
    ]
    lines += table(common := keys(conditions.BaseCondition, NAMES))
    for operator, struct in forms.OPERATORS.items():
        own = sorted((key for key in keys(struct, NAMES) if key not in common), key=lambda key: key.name != operator)
        lines += [f"### `{operator}`", "", inspect.getdoc(struct), "", *table(own)]
    lines += ["## Patterns", "", inspect.getdoc(Pattern), "", *table(keys(Pattern, NAMES))]
    lines += ["## Layers", "", "| layer | default `slows.gpus` |", "|---|---|"]
    lines += [f"| `{layer}` | `{forms.GPUS_BY_LAYER.get(layer, 'null')}` |" for layer in get_args(Layer)]
    lines += ["", "## Families", "", "In `causes`, a family's name stands for all its tags.", ""]
    lines += ["| family | tags |", "|---|---|"]
    lines += [f"| `{name}` | {', '.join(f'`{tag}`' for tag in tags)} |" for name, tags in families.items()]
    lines += [
        "",
        "## Default windows",
        "",
        "An item of `causes` that has no `scope` takes the keys that it leaves out from this table, which is",
        "`signatures/tags.yaml`. An item that has a `scope` takes nothing from it, and needs `within` too.",
        "",
        "| tag | window |",
        "|---|---|",
    ]
    for tag, window in windows.items():
        lines.append(f"| `{tag}` | `{', '.join(f'{key}: {value}'.lower() for key, value in window.items())}` |")
    lines += [
        "",
        "## The long form",
        "",
        "Every key can also be written at the top level, and the two forms can be mixed.",
        "Evidence packs use the long form.",
        "",
        "| long form | short form |",
        "|---|---|",
        "| `role: suspicion` | `role: suspect` |",
        "| `role: echo` | `role: symptom` |",
        "| `role: echo` with `effect: warns` | `role: warning` |",
        "| `effect: kills` | neither `kills` nor `slows` |",
        "| `effect: slows` | `slows` without `kills`. The long form has no default for `gpus_meanwhile` |",
        "| `effect: kills` with `also_slows: true` | both `kills` and `slows` |",
        "| `effect: warns` | `kills: false` without `slows` |",
        *(f"| `{long}` | `{short}` |" for long, short in forms.LONG_KEYS.items()),
        "",
        "JSON gives a finding's `role` and `effect` in the long form.",
    ]
    return "\n".join([*lines, ""])


def _as_written(struct, changes):
    return [key._replace(**changes.get(key.name, {})) for key in keys(struct, NAMES)]


def _row(signature):
    role = next(short for short, long in forms.ROLES.items() if long == signature.role)
    weight = "warning" if signature.effect == "warns" else f"{role}, {signature.effect}"
    limits = ", ".join(f"`{name}`: {value}" for name, value in signature.tune.items())
    fix = re.sub(r"{(\w+)}", lambda name: name[1].upper(), signature.fix)
    what, harmless = f"{signature.title} ({weight})", " ".join(signature.false_positives)
    cells = [f"`{signature.id}`", what, f"`{signature.tag}`", signature.owner, fix, harmless, limits]
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"


def catalogue():
    lines = [
        "# Catalogue",
        "",
        "These are the shipped signatures, by layer, and the [readings](#readings) that they can test. This page is",
        "generated from them. To change or add one, see [Write a signature](../contributing/signatures.md).",
    ]
    ordered = sorted(as_shipped(), key=lambda signature: get_args(Layer).index(signature.layer))
    for layer, group in groupby(ordered, key=lambda signature: signature.layer):
        lines += ["", f"## {layer}", "", "| signature | what | tag | owner | fix | false positives | `tune` |"]
        lines += ["|---" * 7 + "|", *map(_row, group)]
    lines += ["", "## Readings", "", f"Kinds of part: {', '.join(f'`{name}`' for name in KINDS)}.", ""]
    lines += ["| reading | what | kind |", "|---|---|---|"]
    for name, reading in READINGS.items():
        traits = [
            reading.kind,
            reading.unit,
            "expected" * bool(reading.rated or reading.usual),
            "trend" * reading.trend,
        ]
        lines.append(f"| `{name}` | {reading.label} | {', '.join(filter(None, traits))} |")
    return "\n".join([*lines, ""])
