"""The small values that signatures and their conditions are made of: durations, names and text templates."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from string import Formatter
from typing import Annotated

from msgspec import Meta

Duration = Annotated[str, Meta(pattern=r"^[0-9]+[smhd]$", description="a duration such as 30s, 5m, 2h or 1d")]


@cache
def seconds(duration: str) -> int:
    return int(duration[:-1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[duration[-1]]


def did_you_mean(name: str, known: Collection[str]) -> str:
    """Returns the end of an error message that offers the closest known name, or nothing if none is close."""
    return "".join(f"; did you mean {close}?" for close in get_close_matches(name, list(known), 1))


def check_name(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        raise ValueError(f"no {what} is called {name}{did_you_mean(name, known)}")


def check_template(template: str | None) -> None:
    """Refuses braces that hold anything but a name, since `str.format` would otherwise follow attributes."""
    try:
        plain = all(
            name is None or (name.isidentifier() and not layout and not conversion)
            for _, name, layout, conversion in Formatter().parse(template or "")
        )
    except ValueError:
        plain = False
    if not plain:
        raise ValueError(f"in {template!r}, braces may hold only a name, as in {{node}}")
