"""The settings under `summary`."""

from msgspec import Struct


class SummarySettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
