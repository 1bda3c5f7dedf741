"""Lays rows out in columns."""

from collections.abc import Sequence

from harbor_slurm.render.text import safe

NOTHING = "-"


def grid(head: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    """Returns the lines of a table, or none if it has no rows. A column that holds only `NOTHING` is left out."""
    if not rows:
        return []
    table = [list(head), *([safe(cell) for cell in row] for row in rows)]
    columns = [column for column in zip(*table, strict=True) if set(column[1:]) != {NOTHING}]
    widths = [max(map(len, column)) for column in columns]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in zip(*columns, strict=True)]
