"""GPU readings through NVML. Any call can hang, so this runs only in a child (see child.py)."""

from __future__ import annotations

import time

import pynvml

from harbor_slurm.evidence import places
from harbor_slurm.evidence.nvidia import CLOCK_REASON_BITS, GENERATION_GTS
from harbor_slurm.node.sample import COUNTERS, DETAILS, LEVELS, Ask, Sample

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from harbor_slurm.node.child import Pulse

SOURCE = "nvml"
NOT_SUPPORTED, LIBRARY_NOT_FOUND, FUNCTION_NOT_FOUND, GPU_LOST, RESET_REQUIRED, UNKNOWN = (
    3,
    12,
    13,
    15,
    16,
    999,
)
NEVER_OFFERED = (NOT_SUPPORTED, FUNCTION_NOT_FOUND, 25, 26)  # also: wrong struct version, deprecated
LOST_ERRORS = (GPU_LOST, UNKNOWN)  # when asked for a handle
NO_ATTACH = 2
BLANK = (2**32 - 1, 2**64 - 1)
VALUE_MEMBERS = ("dVal", "uiVal", "ulVal", "ullVal", "sllVal", "siVal", "usVal")
RECOVERY_FIELD, MEMORY_TEMPERATURE_FIELD = 230, 82
RECOVERY_BY_RESET = (1, 2)  # under "drain and reset", running work may still finish

# name: field id, and the call that drivers without the field offer (function, arguments, place in its result)
COUNTER_FIELDS: dict[str, tuple[int, str, tuple[int, ...], int | None]] = {
    "ecc.correctable": (3, "TotalEccErrors", (0, 0), None),
    "ecc.uncorrectable": (4, "TotalEccErrors", (1, 0), None),
    "ecc.correctable_lifetime": (5, "TotalEccErrors", (0, 1), None),
    "ecc.uncorrectable_lifetime": (6, "TotalEccErrors", (1, 1), None),
    "pcie.replays": (94, "PcieReplayCounter", (), None),
    "remap.correctable": (142, "RemappedRows", (), 0),
    "remap.uncorrectable": (143, "RemappedRows", (), 1),
    "remap.pending": (144, "RemappedRows", (), 2),
    "remap.failed": (145, "RemappedRows", (), 3),
}
FIELD_IDS = [field[0] for field in COUNTER_FIELDS.values()] + [RECOVERY_FIELD, MEMORY_TEMPERATURE_FIELD]


def _watts(milliwatts: int) -> int:
    return round(milliwatts / 1000)


# name, functions (the newest first), arguments, conversion
LEVEL_CALLS: list[tuple[str, tuple[str, ...], tuple[int, ...], Callable[[Any], float | None]]] = [
    ("gpu.utilization", ("UtilizationRates",), (), lambda rates: rates.gpu),
    ("pcie.speed", ("CurrPcieLinkGeneration",), (), GENERATION_GTS.get),
    ("pcie.width", ("CurrPcieLinkWidth",), (), lambda width: width or None),
    ("gpu.temperature", ("TemperatureV", "Temperature"), (0,), int),
    ("gpu.power", ("PowerUsage",), (), _watts),
    ("gpu.sm_clock", ("ClockInfo",), (1,), int),
    ("gpu.clock_reasons", ("CurrentClocksEventReasons", "CurrentClocksThrottleReasons"), (), int),
]
DETAIL_CALLS: list[tuple[str, tuple[str, ...], tuple[int, ...], Callable[[Any], float | None]]] = [
    ("pcie.speed_max", ("MaxPcieLinkGeneration",), (), GENERATION_GTS.get),
    ("pcie.width_max", ("MaxPcieLinkWidth",), (), lambda width: width or None),
    ("gpu.c2c", ("C2cModeInfoV1",), (), lambda mode: mode.isC2cEnabled),
    ("gpu.mig", ("MigMode",), (), lambda modes: modes[0]),
    ("gpu.power_limit", ("EnforcedPowerLimit",), (), _watts),
    ("gpu.sm_clock_max", ("MaxClockInfo",), (1,), int),
    ("gpu.memory_clock", ("ClockInfo",), (2,), int),
]
LIMITS = ("pcie.speed_max", "pcie.width_max", "gpu.sm_clock_max")  # in every sample, beside what they limit
IDENTITY_CALLS = {"uuid": "UUID", "model": "Name", "serial": "Serial", "minor": "MinorNumber"}


class _Failed(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class _Hurry(Exception):
    pass


class NvmlCollector:
    def __init__(self) -> None:
        self._open = False
        self._handles: dict[str, Any] = {}
        self._roll: list[str | int] | None = None
        self._never_offered: dict[tuple[object, ...], int] = {}
        self._limits: dict[str, dict[str, float]] = {}
        self._may_stop = False

    def read(self, ask: Ask, pulse: Pulse) -> Sample:
        self._pulse = pulse
        sample = Sample(SOURCE, time.time())
        sample.asked = ask.gpus
        self._roll = self._roll or ask.roll
        try:
            if ask.gpus != []:
                self._start()
                self._read_gpus(ask, sample)
        except _Failed as error:
            absent = error.code == LIBRARY_NOT_FOUND
            sample.gap(places.NODE, SOURCE, f"NVML cannot be used: {_describe(error.code)}", unsupported=absent)
            self._let_go()
        except _Hurry:
            pass
        self._may_stop = False
        # NVML cannot close one GPU, so it closes all, and the next reading opens those that it needs.
        if not ask.keep or not self._handles.keys() <= set(ask.keep):
            self._let_go()
        return sample

    def _start(self) -> None:
        if not self._open:
            try:
                self._call("nvmlInitWithFlags", NO_ATTACH, starting=True)
            except _Failed as error:
                if error.code not in (2, *NEVER_OFFERED):
                    raise
                self._call("nvmlInit", starting=True)
            self._open = True

    def _let_go(self) -> None:
        self._handles.clear()
        if self._open:
            self._open = False
            try:
                self._call("nvmlShutdown", starting=True)
            except _Failed:
                pass  # the child's exit closes what is left

    def _read_gpus(self, ask: Ask, sample: Sample) -> None:
        # A job's own counters come first and are never cut short: they are its baseline.
        urgent = ask.gpus if ask.depth == COUNTERS else ask.keep
        if urgent and urgent != ask.gpus:
            self._attach(urgent, sample, ask.depth)
            self._read_counters(urgent, ask, sample)
        self._may_stop = urgent != ask.gpus
        self._attach(ask.gpus, sample, ask.depth)
        gpus = [place for place in self._handles if ask.gpus is None or place in ask.gpus]
        self._read_counters([place for place in gpus if place not in sample.values], ask, sample)
        self._may_stop = True
        for place in gpus:
            if ask.depth & DETAILS or (ask.depth & LEVELS and place not in self._limits):
                self._guarded(self._details, place, sample)
            if ask.depth & LEVELS:
                self._guarded(self._levels, place, sample)

    def _read_counters(self, gpus: list[str], ask: Ask, sample: Sample) -> None:
        started = time.monotonic()
        for place in gpus if ask.depth & COUNTERS else ():
            self._guarded(self._counters, place, sample)
        sample.counter_seconds += time.monotonic() - started

    def _attach(self, wanted: list[str] | None, sample: Sample, depth: int) -> None:
        """Opens the wanted GPUs and, unless the numbering has changed, no other."""
        if wanted is not None and self._handles.keys() >= set(wanted) and not depth & LEVELS:
            return None
        count = self._call("nvmlDeviceGetCount", starting=True)
        roll: list[str | int] = list(self._roll) if self._roll and len(self._roll) == count else [0] * count
        unplaced = wanted is None or any(place not in roll for place in wanted)
        for index, entry in enumerate(roll):
            needed = unplaced if isinstance(entry, int) else wanted is None or entry in wanted
            if entry == 0 or (needed and entry not in self._handles):
                roll[index] = self._open_gpu(index)
                if isinstance(entry, str) and isinstance(roll[index], str) and roll[index] != entry:
                    self._roll = None  # other GPUs than we remembered: start the roll call again
                    return self._attach(wanted, sample, depth | LEVELS)
        self._roll = sample.roll = roll
        self._handles = {place: handle for place, handle in self._handles.items() if place in roll}
        sample.values[places.DRIVER] = {"driver.hung": 0}
        return None

    def _open_gpu(self, index: int) -> str | int:
        try:
            handle = self._call("nvmlDeviceGetHandleByIndex", index, starting=True)
            address = self._call("nvmlDeviceGetPciInfo", handle)
        except _Failed as error:
            return error.code
        place = places.pci(address.domain, address.bus, address.device)
        self._handles[place] = handle
        return place

    def _guarded(self, read: Callable[[str, dict[str, float], Sample], None], place: str, sample: Sample) -> None:
        if place not in self._handles:
            return
        values = sample.values.setdefault(place, {})
        try:
            read(place, values, sample)
        except _Failed as error:
            if error.code == RESET_REQUIRED:
                values["gpu.reset_required"] = 1
                return
            values["gpu.lost"] = 1
        if values.keys() - {"gpu.lost", *LIMITS}:
            values.setdefault("gpu.lost", 0)
        if values.get("gpu.lost") != 0:
            del self._handles[place]  # nothing answered: asking for a new handle will tell whether it is lost

    def _counters(self, place: str, values: dict[str, float], sample: Sample) -> None:
        try:
            fields = [_field_value(field) for field in self._get(place, ("FieldValues",), FIELD_IDS)]
        except _Failed as error:
            if error.code in (GPU_LOST, RESET_REQUIRED):
                raise
            fields = [None] * len(FIELD_IDS)
        *counters, recovery, memory_temperature = fields
        for (name, (_, function, arguments, position)), value in zip(COUNTER_FIELDS.items(), counters, strict=True):
            if value is None:
                value = self._value(place, sample, name, (function,), arguments, _picker(position))
            if value is not None:
                values[name] = value
        if recovery is not None:
            values["gpu.reset_required"] = int(recovery in RECOVERY_BY_RESET)
        if memory_temperature:  # zero: there is no sensor
            values["gpu.memory_temperature"] = memory_temperature

    def _levels(self, place: str, values: dict[str, float], sample: Sample) -> None:
        levels = dict(self._limits.get(place, {}))
        for name, functions, arguments, convert in LEVEL_CALLS:
            if (value := self._value(place, sample, name, functions, arguments, convert)) is not None:
                levels[name] = value
        # A link that changed power state between two calls would seem narrow at full speed.
        if "pcie.speed" in levels and levels.get("pcie.width", 0) < levels.get("pcie.width_max", 0):
            if self._value(place, sample, *LEVEL_CALLS[1]) != levels["pcie.speed"]:
                levels.pop("pcie.width", None)
        if "gpu.clock_reasons" in levels:
            mask = int(levels["gpu.clock_reasons"])
            levels.update((name, int(bool(mask & bit))) for name, bit in CLOCK_REASON_BITS.items())
        values.update(levels)

    def _details(self, place: str, values: dict[str, float], sample: Sample) -> None:
        attrs: dict[str, str | int | float] = {}
        for key, function in IDENTITY_CALLS.items():
            label = self._value(place, sample, "", (function,), (), lambda label: label)
            if label is not None:
                attrs[key] = label
        sample.parts[place] = ("gpu", attrs)
        for name, functions, arguments, convert in DETAIL_CALLS:
            if (value := self._value(place, sample, name, functions, arguments, convert)) is not None:
                values[name] = value
        self._limits[place] = {name: values[name] for name in LIMITS if name in values}
        attrs["mig"] = ",".join(self._mig_instances(place)) or "on" if values.get("gpu.mig") else ""

    def _mig_instances(self, place: str) -> list[str]:
        uuids = []
        try:
            for index in range(self._get(place, ("MaxMigDeviceCount",))):
                try:
                    instance = self._call("nvmlDeviceGetMigDeviceHandleByIndex", self._handles[place], index)
                    uuids.append(self._call("nvmlDeviceGetUUID", instance))
                except _Failed:
                    continue  # an empty slot
        except _Failed:
            pass
        return uuids

    def _value(
        self,
        place: str,
        sample: Sample,
        name: str,
        functions: tuple[str, ...],
        arguments: tuple[int, ...],
        convert: Callable[[Any], Any],
    ) -> Any:
        try:
            value = convert(self._get(place, functions, *arguments))
        except _Failed as error:
            if error.code in (GPU_LOST, RESET_REQUIRED):
                raise
            code = error.code
        else:
            if value is not None and value not in BLANK:
                return value
            code = NOT_SUPPORTED
        if name:
            sample.gap(place, name, _describe(code), unsupported=code in NEVER_OFFERED)
        return None

    def _get(self, place: str, functions: tuple[str, ...], *arguments: Any) -> Any:
        """Calls the first of the functions that this driver and GPU offer, and remembers those they do not."""
        code = FUNCTION_NOT_FOUND
        for function in functions:
            key = (place, function, *(() if function == "FieldValues" else arguments))
            if key in self._never_offered:
                code = self._never_offered[key]
                continue
            try:
                return self._call(f"nvmlDeviceGet{function}", self._handles[place], *arguments)
            except _Failed as error:
                if error.code not in NEVER_OFFERED:
                    raise
                code = self._never_offered[key] = error.code
        raise _Failed(code)

    def _call(self, name: str, *arguments: Any, starting: bool = False) -> Any:
        if self._may_stop and self._pulse.hurry:
            raise _Hurry
        function = getattr(pynvml, name, None)
        if function is None:
            raise _Failed(FUNCTION_NOT_FOUND)
        self._pulse.beat(starting)
        try:
            return function(*arguments)
        except pynvml.NVMLError as error:
            raise _Failed(error.value) from None
        except UnicodeDecodeError:  # some drivers return bytes that are no text as a name
            raise _Failed(UNKNOWN) from None


def _picker(position: int | None) -> Callable[[Any], int]:
    return int if position is None else lambda result: int(result[position])


def _field_value(field: Any) -> float | None:
    """The call succeeds even where a field fails."""
    if field.nvmlReturn or field.valueType >= len(VALUE_MEMBERS):
        return None
    value: float | None = getattr(field.value, VALUE_MEMBERS[field.valueType], None)
    return value if value is not None and 0 <= value < 2**63 and value not in BLANK else None


def _describe(code: int) -> str:
    if code in NEVER_OFFERED:
        return "this GPU or driver does not report it"
    words = {
        4: "no permission",
        9: "the driver is not loaded",
        10: "the driver timed out",
        LIBRARY_NOT_FOUND: "libnvidia-ml.so.1 is not installed",
        18: "the driver and its library differ in version",
    }
    return words.get(code, f"NVML error {code}")
