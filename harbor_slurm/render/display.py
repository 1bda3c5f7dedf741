"""The terminal, or the mail, that a report is laid out for."""

from typing import Literal

from msgspec import Struct


class Display(Struct, frozen=True):
    """`commands.connection.display` returns the caller's own."""

    width: int = 100
    zone: Literal["UTC", "local"] = "UTC"  # in which times are shown; "local" is this process's
    unicode: bool = True
