"""The terminal that a report is laid out for."""

from typing import Annotated

from msgspec import Meta, Struct


class Display(Struct, frozen=True):
    """The caller's terminal, since the server does the rendering."""

    width: Annotated[int, Meta(ge=40, le=1000)] = 100
    zone: str | None = None
    utc_offset: Annotated[int, Meta(gt=-86_400, lt=86_400)] = 0
    unicode: bool = True
