"""The settings under `redfish`."""

from msgspec import Struct


class RedfishSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
