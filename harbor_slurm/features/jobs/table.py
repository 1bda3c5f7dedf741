"""Lays out the table of `harbor-job` as sacct would."""

import re
from collections.abc import Sequence
from datetime import tzinfo

from harbor_slurm.features.jobs.api import Row, Value
from harbor_slurm.features.jobs.columns import COLUMNS, Column
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import safe, zone

_STARTS_A_FORMULA = re.compile(r'^( *)([-=+@"])')


def render(
    rows: Sequence[Row], chosen: Sequence[tuple[str, int | None]], display: Display, parsable: bool, header: bool
) -> str:
    """Returns the table. `chosen` has the name and width of each column, in the order of a row's values."""
    columns, local = [COLUMNS[name] for name, _ in chosen], zone(display)
    cells = [
        [_cell(column, value, row.has_cause, local) for column, value in zip(columns, row.values, strict=True)]
        for row in rows
    ]
    head = [[name for name, _ in chosen]] if header else []
    if parsable:
        return "".join("|".join(map(_field, line, columns)) + "\n" for line in head + cells)
    widths = []
    for index, (name, width) in enumerate(chosen):
        longest = max([len(name), *(len(line[index]) for line in cells)])
        widths.append(width or -min(longest, columns[index].widest or longest))
    rule = [["-" * abs(width) for width in widths]] if header else []
    return "".join(" ".join(map(_fit, line, widths)).rstrip() + "\n" for line in head + rule + cells)


def _cell(column: Column, value: Value, has_cause: bool, local: tzinfo | None) -> str:
    if value is None:
        return column.absent
    text = safe(column.show(value, local))
    return f"{text}?" if column.marks_suspects and not has_cause else text


def _field(text: str, column: Column) -> str:
    """Escapes a cell so that it stays one field, and a spreadsheet takes it for neither a formula nor a quotation."""
    text = text.replace("|", "\\x7c")
    return text if column.signed else _STARTS_A_FORMULA.sub(lambda match: f"{match[1]}\\x{ord(match[2]):x}", text)


def _fit(text: str, width: int) -> str:
    """Pads or cuts a cell. A negative width aligns it to the left."""
    text = text if len(text) <= abs(width) else text[: abs(width) - 1] + "+"
    return text.rjust(width) if width > 0 else text.ljust(-width)
