"""Reads GPUs through NVML. Any call can hang, so this runs only in a child (see collectors/child.py)."""

from __future__ import annotations

import ctypes
import time

import pynvml

from harbor_slurm.collectors.sample import COUNTERS, DETAILS, LEVELS, ReadRequest, Sample
from harbor_slurm.gpus import base
from harbor_slurm.gpus.nvidia import activity, nvlink
from harbor_slurm.gpus.nvidia.codes import CLOCK_REASON_BITS, GENERATION_GTS, RECOVERY_FLAGS, REFUSALS, SOURCE
from harbor_slurm.gpus.nvidia.nvml_calls import (
    BLANK,
    DRIVER_NOT_LOADED,
    LIBRARY_NOT_FOUND,
    NEVER_OFFERED,
    NOT_SUPPORTED,
    RESET_REQUIRED,
    VERSIONS_DIFFER,
    Failed,
    Gpu,
    Hurry,
    Library,
    describe,
)
from harbor_slurm.model import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from harbor_slurm.collectors.child import Watchdog

NO_ATTACH = 2
START_ERRORS = {
    DRIVER_NOT_LOADED: base.DRIVER_NOT_LOADED,
    LIBRARY_NOT_FOUND: base.NO_LIBRARY,
    VERSIONS_DIFFER: base.VERSIONS_DIFFER,
}
NVLINK_EVERY = 9.0  # seconds, among routine readings
RECOVERY_FIELD, MEMORY_TEMPERATURE_FIELD = 230, 82
# GPUs before Ampere retire pages, where later ones remap rows.
RETIRED_PAGE_FIELDS = {"remap.correctable": 29, "remap.uncorrectable": 30, "remap.pending": 31}

# name: field id, and the call that drivers without the field offer (function, arguments, index in its result)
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
    ("gpu.power_limit_default", ("PowerManagementDefaultLimit",), (), _watts),
    ("gpu.thermal_margin", ("MarginTemperature",), (), int),
    (
        "gpu.memory_temperature_limit",
        ("TemperatureThreshold",),
        (2,),
        lambda limit: limit if 60 < limit < 130 else None,
    ),
    ("gpu.sm_clock_max", ("MaxClockInfo",), (1,), int),
    ("gpu.memory_clock", ("ClockInfo",), (2,), int),
    ("remap.unrepairable", ("UnrepairableMemoryFlag_v1",), (), lambda flag: int(bool(flag))),
    ("remap.repair_pending", ("RepairStatus",), (), lambda pending: int(any(pending))),
]
LIMITS = ("pcie.speed_max", "pcie.width_max", "gpu.sm_clock_max")  # in every sample, beside what they limit
IDENTITY_CALLS = {
    "uuid": "UUID",
    "model": "Name",
    "serial": "Serial",
    "minor": "MinorNumber",
    "firmware": "VbiosVersion",
}
NOT_IN_EVERY_GENERATION = (
    "gpu.thermal_margin",
    "gpu.memory_temperature_limit",
    "gpu.c2c",
    "remap.unrepairable",
    "remap.repair_pending",
)


class NvmlCollector(base.GpuCollector):
    """Reads GPUs through NVML. It remembers their order, so that it can open one without touching the others."""

    def __init__(self, library: Library | None = None) -> None:
        self._open = False
        self._handles: dict[str, Gpu] = {}
        self._enumeration: list[str | int] | None = None
        self._library = library or Library()
        self._tensor = activity.TensorMeter(self._library)
        self._links: dict[str, nvlink.Links] = {}
        self._links_read: dict[str, float] = {}
        self._driver: str | None = None
        self._limits: dict[str, dict[str, float]] = {}

    def read(self, request: ReadRequest, watchdog: Watchdog) -> Sample:
        self._library.watchdog, self._request = watchdog, request
        sample = Sample(SOURCE, time.time())
        sample.asked = request.gpus
        self._enumeration = self._enumeration or request.enumeration
        try:
            if request.gpus != []:
                self._start()
                self._read_gpus(request, sample)
        except Failed as error:
            sample.error, absent = START_ERRORS.get(error.code, base.OTHER_ERROR), error.code == LIBRARY_NOT_FOUND
            sample.gap(locations.NODE, SOURCE, f"NVML cannot be used: {describe(error.code)}", unsupported=absent)
            self.release()
        except Hurry:
            pass
        self._library.may_stop = False
        # NVML cannot close one GPU, so it closes all, and the next reading opens those that it needs.
        if not request.keep or not self._handles.keys() <= set(request.keep):
            self.release()
        return sample

    def _start(self) -> None:
        if not self._open:
            try:
                self._library.call("nvmlInitWithFlags", NO_ATTACH, starting=True)
            except Failed as error:
                if error.code not in (2, *NEVER_OFFERED):
                    raise
                self._library.call("nvmlInit", starting=True)
            self._open = True

    def release(self) -> None:
        self._handles.clear()
        self._tensor.forget()
        if self._open:
            self._open = False
            try:
                self._library.call("nvmlShutdown", starting=True)
            except Failed:
                pass  # the child's exit closes what is left

    def _read_gpus(self, request: ReadRequest, sample: Sample) -> None:
        # A job's own counters come first and are never cut short: they are its baseline.
        urgent = request.gpus if request.depth == COUNTERS else request.keep
        if urgent and urgent != request.gpus:
            self._attach(urgent, sample, request.depth)
            self._read_counters(urgent, request, sample)
        self._library.may_stop = urgent != request.gpus
        self._attach(request.gpus, sample, request.depth)
        gpus = [location for location in self._handles if request.gpus is None or location in request.gpus]
        self._read_counters([location for location in gpus if location not in sample.values], request, sample)
        self._library.may_stop = request.depth != COUNTERS  # a reset wipes the NVLinks' counters too
        for location in gpus if request.depth & COUNTERS else ():
            self._guarded(self._nvlinks, location, sample)
        self._library.may_stop = True
        for location in gpus:
            if request.depth & DETAILS or (request.depth & LEVELS and location not in self._limits):
                self._guarded(self._details, location, sample)
            if request.depth & LEVELS:
                self._guarded(self._levels, location, sample)

    def _read_counters(self, gpus: list[str], request: ReadRequest, sample: Sample) -> None:
        started = time.monotonic()
        for location in gpus if request.depth & COUNTERS else ():
            self._guarded(self._counters, location, sample)
        sample.counter_seconds += time.monotonic() - started

    def _attach(self, wanted: list[str] | None, sample: Sample, depth: int) -> None:
        """Opens the wanted GPUs and, unless the numbering has changed, no other."""
        if wanted is not None and self._handles.keys() >= set(wanted) and not depth & LEVELS:
            return None
        count = self._library.call("nvmlDeviceGetCount", starting=True)
        enumeration: list[str | int] = (
            list(self._enumeration) if self._enumeration and len(self._enumeration) == count else [0] * count
        )
        unplaced = wanted is None or any(location not in enumeration for location in wanted)
        for index, entry in enumerate(enumeration):
            needed = unplaced if isinstance(entry, int) else wanted is None or entry in wanted
            if entry == 0 or (needed and entry not in self._handles):
                enumeration[index] = self._open_gpu(index)
                if isinstance(entry, str) and isinstance(enumeration[index], str) and enumeration[index] != entry:
                    self._enumeration = None  # other GPUs than we remembered: enumerate them again
                    return self._attach(wanted, sample, depth | LEVELS)
        self._enumeration = sample.enumeration = enumeration
        self._handles = {location: handle for location, handle in self._handles.items() if location in enumeration}
        sample.values[locations.DRIVER] = {"driver.hung": 0}
        return None

    def _open_gpu(self, index: int) -> str | int:
        """Returns the location of the GPU at this index, or NVML's error code."""
        try:
            handle = self._library.call("nvmlDeviceGetHandleByIndex", index, starting=True)
            address = self._library.call("nvmlDeviceGetPciInfo", handle)
        except Failed as error:
            return error.code
        location = locations.pci(address.domain, address.bus, address.device)
        self._handles[location] = Gpu(self._library, location, handle)
        return location

    def _guarded(self, read: Callable[[str, dict[str, float], Sample], None], location: str, sample: Sample) -> None:
        """Runs one reading of a GPU, and turns a fatal error into `gpu.lost` or `gpu.reset_required`."""
        if location not in self._handles:
            return
        values = sample.values.setdefault(location, {})
        try:
            read(location, values, sample)
        except Failed as error:
            if error.code == RESET_REQUIRED:
                values["gpu.reset_required"] = 1
                return
            values["gpu.lost"] = 1
        if values.keys() - {"gpu.lost", *LIMITS}:
            values.setdefault("gpu.lost", 0)
        if values.get("gpu.lost") != 0:
            del self._handles[location]  # nothing answered: asking for a new handle will tell whether it is lost

    def _counters(self, location: str, values: dict[str, float], sample: Sample) -> None:
        *counters, recovery, memory_temperature = self._handles[location].fields(FIELD_IDS)
        read = dict(zip(COUNTER_FIELDS, counters, strict=True))
        if all(read[name] is None for name in RETIRED_PAGE_FIELDS):
            pages = self._handles[location].fields(list(RETIRED_PAGE_FIELDS.values()))
            read.update(zip(RETIRED_PAGE_FIELDS, pages, strict=True))
        for name, (_, function, arguments, position) in COUNTER_FIELDS.items():
            value = read[name]
            if value is None:
                value = self._value(location, sample, name, (function,), arguments, _picker(position))
            if value is not None:
                values[name] = value
        if recovery is not None:
            values.update((name, int(recovery in actions)) for name, actions in RECOVERY_FLAGS.items())
        elif "ecc.uncorrectable" in values:  # an older driver asks for a reset by refusing to answer
            values.setdefault("gpu.reset_required", 0)
        if memory_temperature:  # zero: there is no sensor
            values["gpu.memory_temperature"] = memory_temperature

    def _nvlinks(self, location: str, values: dict[str, float], sample: Sample) -> None:
        gpu, depth, now = self._handles[location], self._request.depth, time.monotonic()
        if depth == COUNTERS | LEVELS and now - self._links_read.get(location, 0) < NVLINK_EVERY:
            return
        self._links_read[location] = now
        if location not in self._links:
            self._links[location] = nvlink.Links(gpu)
        self._links[location].read(gpu, values, in_full=bool(depth & DETAILS))

    def _levels(self, location: str, values: dict[str, float], sample: Sample) -> None:
        levels = dict(self._limits.get(location, {}))
        for name, functions, arguments, convert in LEVEL_CALLS:
            if (value := self._value(location, sample, name, functions, arguments, convert)) is not None:
                levels[name] = value
        # A link that changed power state between two calls would seem narrow at full speed.
        if "pcie.speed" in levels and levels.get("pcie.width", 0) < levels.get("pcie.width_max", 0):
            if self._value(location, sample, *LEVEL_CALLS[1]) != levels["pcie.speed"]:
                levels.pop("pcie.width", None)
        if "gpu.clock_reasons" in levels:
            mask = int(levels["gpu.clock_reasons"])
            levels.update((name, int(bool(mask & bit))) for name, bit in CLOCK_REASON_BITS.items())
        values.update(levels)

    def _details(self, location: str, values: dict[str, float], sample: Sample) -> None:
        attrs: dict[str, str | int | float] = {}
        for key, function in IDENTITY_CALLS.items():
            label = self._value(location, sample, "", (function,), (), lambda label: label)
            if label is not None:
                attrs[key] = label
        sample.parts[location] = ("gpu", attrs)
        for name, functions, arguments, convert in DETAIL_CALLS:
            if (value := self._value(location, sample, name, functions, arguments, convert)) is not None:
                values[name] = value
        self._limits[location] = {name: values[name] for name in LIMITS if name in values}
        attrs["mig"] = ",".join(self._mig_instances(location)) or "on" if values.get("gpu.mig") else ""
        self._activity(self._handles[location], values, sample)
        if "uuid" in attrs:  # it answers, so nothing refuses it
            values.update((name, 0) for code, name in REFUSALS.items() if code != RESET_REQUIRED)

    def _activity(self, gpu: Gpu, values: dict[str, float], sample: Sample) -> None:
        if self._driver is None:
            try:
                self._driver = str(self._library.call("nvmlSystemGetDriverVersion"))
            except Failed:
                self._driver = ""
        sample.parts |= {locations.DRIVER: ("driver", {"version": self._driver})} if self._driver else {}
        nvlink.read_fabric(gpu, values)
        activity.read_throttled_time(gpu, self._driver, values)
        if gpu.location in self._request.keep:
            self._tensor.read(gpu, values)
        if (pids := activity.process_ids(gpu)) is not None:
            values["gpu.processes"], sample.processes[gpu.location] = len(pids), pids
        if sram := getattr(pynvml, "c_nvmlEccSramErrorStatus_v1_t", lambda: None)():
            if gpu.optional("SramEccErrorStatus", ctypes.byref(sram), remember_as="sram") is not None:
                values["ecc.sram_threshold"] = int(bool(sram.bThresholdExceeded))

    def _mig_instances(self, location: str) -> list[str]:
        uuids = []
        try:
            for index in range(self._handles[location].get(("MaxMigDeviceCount",))):
                try:
                    instance = self._library.call(
                        "nvmlDeviceGetMigDeviceHandleByIndex", self._handles[location].handle, index
                    )
                    uuids.append(self._library.call("nvmlDeviceGetUUID", instance))
                except Failed:
                    continue  # an empty slot
        except Failed:
            pass
        return uuids

    def _value(
        self,
        location: str,
        sample: Sample,
        name: str,
        functions: tuple[str, ...],
        arguments: tuple[int, ...],
        convert: Callable[[Any], Any],
    ) -> Any:
        """Returns one converted value, or adds a gap and returns None."""
        try:
            value = convert(self._handles[location].get(functions, *arguments))
        except Failed as error:
            error.raise_if_fatal()
            code = error.code
        else:
            if value is not None and value not in BLANK:
                return value
            code = NOT_SUPPORTED
        if name and name not in NOT_IN_EVERY_GENERATION:
            sample.gap(location, name, describe(code), unsupported=code in NEVER_OFFERED)
        return None


def _picker(position: int | None) -> Callable[[Any], int]:
    return int if position is None else lambda result: int(result[position])
