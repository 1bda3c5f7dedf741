"""Tests a pattern's sample lines, by reading them as any file would be read."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from harbor_slurm.model.digest import Hit
from harbor_slurm.parsers.devices import ToolParser
from harbor_slurm.parsers.files import recognise
from harbor_slurm.parsers.files.inputs import Inputs
from harbor_slurm.parsers.log_patterns.pattern_set import PatternSet
from harbor_slurm.parsers.log_patterns.patterns import Pattern


def failures(pattern: Pattern, parsers: Sequence[ToolParser], among: PatternSet | None = None) -> Iterator[str]:
    """Yields a problem for each sample line that the pattern gets wrong.

    `among` holds the pattern and all others that may take a line from it. By default they are the installed ones.
    """
    name = pattern.id[-200:]
    for text in pattern.matches:
        if name not in [hit.pattern for hit in _hits_in(text, parsers, among)]:
            others = ", ".join(dict.fromkeys(hit.pattern or hit.name for hit in _hits_in(text, parsers, among)))
            yield f"it does not match {text[:200]!r}" + (f"; that is read as {others}" if others else "")
    for text in pattern.ignores:
        if name in [hit.pattern for hit in _hits_in(text, parsers, among)]:
            yield f"it matches {text[:200]!r}, which it must ignore"


def _hits_in(text: str, parsers: Sequence[ToolParser], among: PatternSet | None) -> list[Hit]:
    files = Inputs().unpack("test.log", BytesIO(f"{text}\n".encode()))
    read = (contents for file in files for contents in recognise.read(file, patterns=among, parsers=parsers))
    return [hit for contents in read if contents.digest for hit in contents.digest.hits]
