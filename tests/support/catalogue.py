"""Writes docs/catalogue.md from the shipped signatures."""

import re
from itertools import groupby
from typing import get_args

from harbor_slurm.model.kinds import KINDS
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.signature import Layer
from harbor_slurm.signatures.library import as_shipped


def row(one):
    weight = "warning" if one.effect == "warns" else f"{one.role}, {one.effect}"
    limits = ", ".join(f"`{name}`: {value}" for name, value in one.tune.items())
    fix = re.sub(r"{(\w+)}", lambda name: name[1].upper(), one.fix)
    cells = [f"`{one.id}`", f"{one.title} ({weight})", one.owner, fix, " ".join(one.false_positives), limits]
    return f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"


def catalogue():
    lines = ["# Catalogue", "", "Generated from the signatures; see [Tests and figures](testing.md)."]
    ordered = sorted(as_shipped(), key=lambda signature: get_args(Layer).index(signature.layer))
    for layer, group in groupby(ordered, key=lambda signature: signature.layer):
        lines += [
            "",
            f"## {layer}",
            "",
            "| signature | what | owner | fix | false positives | `tune` |",
            "|---" * 6 + "|",
        ]
        lines += map(row, group)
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
