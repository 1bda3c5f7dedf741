"""The settings that say who is told of an incident, and how."""

from msgspec import Struct, field


class Mail(Struct, frozen=True, forbid_unknown_fields=True):
    smtp: str = "localhost:25"
    sender: str | None = field(default=None, name="from")
    to: tuple[str, ...] = ()


class Team(Struct, frozen=True, forbid_unknown_fields=True):
    layers: tuple[str, ...] = ()
