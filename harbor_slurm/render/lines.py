"""Builds a terminal report from labelled rows that wrap to the terminal's width."""

import textwrap
from collections.abc import Iterable

from harbor_slurm.render.display import Display
from harbor_slurm.util.printable import safe

LABEL_WIDTH, VALUE_WIDTH = 12, 16


def row(display: Display, label: str, value: object, remark: object = "") -> str:
    """Returns a label, a value and a remark, in columns that wrap under themselves. Both texts are made safe."""
    lead, body = f"  {label:<{LABEL_WIDTH - 2}}", safe(value)
    if remark:
        fits = len(body) < VALUE_WIDTH
        lead, body = (lead + body.ljust(VALUE_WIDTH), safe(remark)) if fits else (lead, f"{body}  {safe(remark)}")
    return textwrap.fill(
        body, display.width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False
    )


class Lines:
    """A report that is being written. Every method makes its text safe for a terminal, and `str` gives the whole."""

    def __init__(self, display: Display) -> None:
        self.display = display
        self._lines: list[str] = []

    def add(self, line: str = "") -> None:
        """Adds one line as it is, or an empty one."""
        self._lines.append(safe(line))

    def wrap(self, text: str, first_indent: str = "", indent: str = "  ") -> None:
        """Adds a paragraph."""
        self._lines.append(
            textwrap.fill(safe(text), self.display.width, initial_indent=first_indent, subsequent_indent=indent)
        )

    def row(self, label: str, value: object, remark: object = "") -> None:
        self._lines.append(row(self.display, label, value, remark))

    def rows(self, label: str, values: Iterable[str | tuple[str, str]]) -> None:
        """Adds a row for each value, or pair of value and remark. Only the first has the label."""
        for number, value in enumerate(values):
            self.row("" if number else label, *((value,) if isinstance(value, str) else value))

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)
