"""The settings under `summary`."""

from msgspec import Struct


class SummarySettings(Struct, frozen=True, forbid_unknown_fields=True):
    team: str | None = None  # whose `mail` addresses get it, in place of `mail.to`
