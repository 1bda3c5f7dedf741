"""Regular expressions by RE2, which takes linear time.

It runs those that sites write, and those that search whole files.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import re2


def options(on_bytes: bool = False) -> Any:
    chosen = re2.Options()
    chosen.log_errors = False
    if on_bytes:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


@cache
def compiled(source: str | bytes) -> Any:
    return re2.compile(source, options(isinstance(source, bytes)))


def any_of(sources: Iterable[str]) -> Any:
    """Returns one regex that finds, in a block of bytes, the lines that any of these matches."""
    finding = options(on_bytes=True)
    finding.never_capture, finding.never_nl, finding.max_mem = True, True, 48 << 20
    either = "|".join(f"(?:{source})" for source in sources)
    with_crlf = re.sub(r"\\.|\$", lambda token: r"\r?$" if token[0] == "$" else token[0], either)
    return re2.compile(f"(?m){with_crlf}".encode(), finding)


def vet(source: str) -> None:
    """Raises ValueError for a pattern that a site cannot have meant."""
    try:
        everywhere = compiled(source).search("") is not None
        any_of([source])
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"{source!r} is not an RE2 pattern: {why}") from None
    if everywhere:
        raise ValueError(f"{source!r} matches every line")
