"""Calls NVML, and makes its errors and blank values plain. The one-shot hook imports this before it answers."""

from __future__ import annotations

import ctypes
import struct

import pynvml

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from harbor_slurm.collectors.child import Watchdog

NOT_SUPPORTED, LIBRARY_NOT_FOUND, FUNCTION_NOT_FOUND = 3, 12, 13
GPU_LOST, RESET_REQUIRED, UNKNOWN = 15, 16, 999
DRIVER_NOT_LOADED, VERSIONS_DIFFER = 9, 18
NEVER_OFFERED = (NOT_SUPPORTED, FUNCTION_NOT_FOUND, 25, 26)  # also: wrong struct version, deprecated
BLANK = (2**32 - 1, 2**64 - 1)
FIELD_LAYOUT, UNSIGNED_64 = "=24xIIQ", 3  # after its id, scope and times: its type, its return code and its value
VALUE_MEMBERS = ("dVal", "uiVal", "ulVal", "ullVal", "sllVal", "siVal", "usVal")
_blank_fields: dict[tuple[object, ...], bytes] = {}


class Failed(Exception):
    """NVML returned this error code."""

    def __init__(self, code: int) -> None:
        self.code = code

    def raise_if_fatal(self) -> None:
        """Raises this again if it concerns the whole GPU, and not only one value."""
        if self.code in (GPU_LOST, RESET_REQUIRED):
            raise self


class Hurry(Exception):
    """A hook is waiting, so the reading stops here."""


class Library:
    """Makes every call to pynvml, and shows the watchdog each one."""

    def __init__(self) -> None:
        self.watchdog: Watchdog | None = None
        self.may_stop = False
        self.never_offered: dict[tuple[object, ...], int] = {}

    def call(self, name: str, *arguments: Any, starting: bool = False) -> Any:
        assert self.watchdog
        if self.may_stop and self.watchdog.hurry:
            raise Hurry
        function = _field_values if name == "nvmlDeviceGetFieldValues" else getattr(pynvml, name, None)
        if function is None:
            raise Failed(FUNCTION_NOT_FOUND)
        self.watchdog.beat(starting)
        try:
            return function(*arguments)
        except pynvml.NVMLError as error:
            raise Failed(error.value) from None
        except UnicodeDecodeError:  # some drivers return bytes that are no text as a name
            raise Failed(UNKNOWN) from None


class Gpu:
    """One open GPU."""

    def __init__(self, library: Library, location: str, handle: Any) -> None:
        self.library, self.location, self.handle = library, location, handle

    def get(self, functions: tuple[str, ...], *arguments: Any, remember_as: str | None = None) -> Any:
        """Calls the first of the functions that this driver and GPU offer, and remembers those they do not."""
        code, never_offered = FUNCTION_NOT_FOUND, self.library.never_offered
        for function in functions:
            key = (self.location, function, remember_as or arguments)
            if key in never_offered:
                code = never_offered[key]
                continue
            try:
                return self.library.call(f"nvmlDeviceGet{function}", self.handle, *arguments)
            except Failed as error:
                if error.code not in NEVER_OFFERED:
                    raise
                code = never_offered[key] = error.code
        raise Failed(code)

    def optional(self, function: str, *arguments: Any, remember_as: str | None = None) -> Any:
        """Returns None where there is no answer, and raises only if the GPU itself is gone."""
        try:
            value = self.get((function,), *arguments, remember_as=remember_as)
        except Failed as error:
            error.raise_if_fatal()
            return None
        return None if isinstance(value, int) and value in BLANK else value

    def fields(self, ids: Sequence[int | tuple[int, int]]) -> list[float | None]:
        """Returns the value of each field, or None. A field is an id, or an id and a link."""
        fields = self.optional("FieldValues", ids, remember_as="fields")
        if fields is None:
            return [None] * len(ids)
        # Through ctypes, a GPU's NVLinks would cost more than all else that an Epilog waits for.
        return [
            None
            if code  # the call succeeds even where a field fails
            else whole
            if kind == UNSIGNED_64 and whole < 2**63 and whole not in BLANK
            else _field_value(fields[i])
            for i, (kind, code, whole) in enumerate(struct.iter_unpack(FIELD_LAYOUT, bytes(fields)))
        ]


def _field_values(handle: Any, ids: Sequence[int | tuple[int, int]]) -> Any:
    """Does what pynvml's function does, from a cached array. Filling it in anew takes most of an Epilog's reading."""
    if (key := tuple(ids)) not in _blank_fields:
        _blank_fields[key] = b"".join(
            struct.pack("=II32x", *((field, 0) if isinstance(field, int) else field)) for field in ids
        )
    values = (pynvml.c_nvmlFieldValue_t * len(ids)).from_buffer_copy(_blank_fields[key])
    function = pynvml._nvmlGetFunctionPointer("nvmlDeviceGetFieldValues")
    pynvml._nvmlCheckReturn(function(handle, ctypes.c_int32(len(ids)), ctypes.byref(values)))
    return values


def _field_value(field: Any) -> float | None:
    if (kind := field.valueType) >= len(VALUE_MEMBERS):
        return None
    value: float | None = getattr(field.value, VALUE_MEMBERS[kind], None)
    return value if value is not None and 0 <= value < 2**63 and value not in BLANK else None


def describe(code: int) -> str:
    """Returns an error code in words, for a gap."""
    if code in NEVER_OFFERED:
        return "this GPU or driver does not report it"
    words = {
        4: "no permission",
        DRIVER_NOT_LOADED: "the driver is not loaded",
        10: "the driver timed out",
        LIBRARY_NOT_FOUND: "libnvidia-ml.so.1 is not installed",
        VERSIONS_DIFFER: "the driver and its library differ in version",
    }
    return words.get(code, f"NVML error {code}")
