"""Reads what a GPU has been doing: the time that it was throttled, its tensor activity, and its processes."""

from __future__ import annotations

import time

import pynvml

from harbor_slurm.gpus.nvidia.nvml_calls import Failed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from harbor_slurm.gpus.nvidia.nvml_calls import Gpu, Library

THROTTLE_TIMES = ("gpu.capped_ms", "gpu.thermal_ms", "gpu.hw_thermal_ms", "gpu.braked_ms")
VIOLATION_POLICIES = {"gpu.capped_ms": 0, "gpu.thermal_ms": 1}
ANY_TENSOR = 5
SHORTEST_INTERVAL = 0.2


def throttle_fields(driver: str) -> tuple[int, ...]:
    """Returns this driver's field ids for the times throttled. Other drivers use the same ids for power smoothing."""
    version = tuple(int(number) for number in driver.split(".")[:2] if number.isdecimal())
    if version >= (580, 82):
        return 74, 269, 270, 271
    return (74, 251, 252, 253) if (575,) <= version <= (580, 65) and len(version) == 2 else ()


def read_throttled_time(gpu: Gpu, driver: str, values: dict[str, float]) -> None:
    nanoseconds: dict[str, float | None] = {}
    if fields := throttle_fields(driver):
        nanoseconds = dict(zip(THROTTLE_TIMES, gpu.fields(fields), strict=True))
    for name, policy in VIOLATION_POLICIES.items():
        if nanoseconds.get(name) is None and (status := gpu.optional("ViolationStatus", policy)) is not None:
            nanoseconds[name] = status.violationTime
    values.update((name, int(value // 1_000_000)) for name, value in nanoseconds.items() if value is not None)


class TensorMeter:
    """Measures tensor activity since the last reading, which Hopper and later tell between two samples."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._samples: dict[str, tuple[Any, Any, float | None] | None] = {}

    def read(self, gpu: Gpu, values: dict[str, float]) -> None:
        call = self._library.call
        try:
            if gpu.location not in self._samples:
                self._samples[gpu.location] = None
                if call("nvmlGpmQueryDeviceSupport", gpu.handle).isSupportedDevice:
                    self._samples[gpu.location] = (call("nvmlGpmSampleAlloc"), call("nvmlGpmSampleAlloc"), None)
            if not (held := self._samples[gpu.location]) or (
                held[2] and time.monotonic() - held[2] < SHORTEST_INTERVAL
            ):
                return
            older, newer, taken = held
            call("nvmlGpmSampleGet", gpu.handle, newer)
            self._samples[gpu.location] = (newer, older, time.monotonic())
            if taken is not None:
                request = pynvml.c_nvmlGpmMetricsGet_t(version=1, numMetrics=1, sample1=older, sample2=newer)
                request.metrics[0].metricId = ANY_TENSOR
                metric = call("nvmlGpmMetricsGet", request).metrics[0]
                if not metric.nvmlReturn and 0 <= metric.value <= 100:
                    values["gpu.tensor_activity"] = round(metric.value)
        except Failed as error:
            error.raise_if_fatal()

    def forget(self) -> None:
        """Drops the last samples, which mean nothing once NVML is shut down. Their memory is used again."""
        self._samples = {location: held and (*held[:2], None) for location, held in self._samples.items()}


def process_ids(gpu: Gpu) -> list[int] | None:
    processes = gpu.optional("ComputeRunningProcesses")
    return None if processes is None else [process.pid for process in processes]
