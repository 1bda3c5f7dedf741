"""The settings under `panel`."""

from msgspec import Struct


class PanelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: str | None = None  # as a browser reaches it
