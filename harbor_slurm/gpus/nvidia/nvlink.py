"""Reads a GPU's NVLinks and its state in the fabric. Each generation counts errors in its own way."""

from __future__ import annotations

import ctypes

import pynvml

from harbor_slurm.gpus.nvidia.nvml_calls import Failed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from harbor_slurm.gpus.nvidia.nvml_calls import Gpu

AMPERE = 7
COUNT_FIELD, STATE_FIELD = 91, 165
MOST_LINKS = 36
FABRIC_COMPLETED, UNHEALTHY, LIMITED = 3, 2, 3
MASK_TRUE, CONFIGURED_RIGHTLY = 1, 1
BLACKWELL_FIELDS = {"nvlink.recoveries": 213, "nvlink.failed_recoveries": 214, "nvlink.crc_errors": 219}
HOPPER_FIELDS = {"nvlink.replays": 161, "nvlink.recoveries": 162, "nvlink.crc_errors": 163}
OLDER_COUNTERS = ((0, "nvlink.replays"), (1, "nvlink.recoveries"), (2, "nvlink.crc_errors"), (3, "nvlink.crc_errors"))


class Links:
    """One GPU's NVLinks. It finds out once how they can be read."""

    def __init__(self, gpu: Gpu) -> None:
        probes: list[int | tuple[int, int]] = [
            COUNT_FIELD,
            (STATE_FIELD, 0),
            (BLACKWELL_FIELDS["nvlink.recoveries"], 0),
            (161, 0),
        ]
        count, state, blackwell, hopper = gpu.fields(probes)
        self.count = min(int(count), MOST_LINKS) if count is not None else 0
        while count is None and self.count < MOST_LINKS and gpu.optional("NvLinkState", self.count) is not None:
            self.count += 1
        if self.count and (gpu.optional("MigMode") or [0])[0]:  # MIG makes working links read as down
            self.count = 0
        older = self.count and (gpu.optional("Architecture") or 99) <= AMPERE
        fields = (
            {} if older else BLACKWELL_FIELDS if blackwell is not None else HOPPER_FIELDS if hopper is not None else {}
        )
        self._fields = fields | ({} if state is None else {"state": STATE_FIELD})
        self._ids = [(field, link) for field in self._fields.values() for link in range(self.count)]
        self._by_calls = not fields
        self._last: tuple[list[float | None], dict[str, float]] = [], {}

    def read(self, gpu: Gpu, values: dict[str, float], in_full: bool) -> None:
        """Adds the links' states and errors. What needs a call for each link and counter is read only `in_full`."""
        if not self.count:
            return
        flat = gpu.fields(self._ids) if self._ids else []
        if flat != self._last[0]:  # seldom, and an Epilog waits for this
            self._last = flat, self._sum_up(gpu, flat, in_full=False)
        values.update(self._sum_up(gpu, flat, in_full) if in_full else self._last[1])

    def _sum_up(self, gpu: Gpu, flat: list[float | None], in_full: bool) -> dict[str, float]:
        links, values = range(self.count), dict[str, float]()
        columns = [(name, flat[i * self.count : (i + 1) * self.count]) for i, name in enumerate(self._fields)]
        if in_full and "state" not in self._fields:
            columns.append(("state", [gpu.optional("NvLinkState", link) for link in links]))
        for counter, name in OLDER_COUNTERS if in_full and self._by_calls else ():
            columns.append((name, [gpu.optional("NvLinkErrorCounter", link, counter) for link in links]))
        errors = [0.0] * self.count
        for name, column in columns:
            if column.count(None) == self.count:
                continue
            if name == "state":  # a link that sleeps to save power is not down
                down = [link for link in links if column[link] == 0]
                if None not in column:
                    values["nvlink.count"], values["nvlink.active"] = self.count, self.count - len(down)
                    values["nvlink.down"] = sum(1 << link for link in down)
            elif None not in column:  # a sum with a part missing would fall, and then seem to rise
                values[name] = values.get(name, 0) + sum(filter(None, column))
                errors = [total + (count or 0) for total, count in zip(errors, column, strict=True)]
                values["nvlink.erring"] = sum(1 << link for link in links if errors[link])
        values.update((f"nvlink.errors_link{link}", int(count)) for link, count in enumerate(errors) if count)
        return values


def read_fabric(gpu: Gpu, values: dict[str, float]) -> None:
    """Adds the fabric's health, from the newest structure that both the binding and the driver know."""
    for function, shape in (
        ("GpuFabricInfoV", "c_nvmlGpuFabricInfo_v3_t"),
        ("GpuFabricInfoV", "c_nvmlGpuFabricInfoV_t"),
        ("GpuFabricInfo", "c_nvmlGpuFabricInfo_t"),
    ):
        if not hasattr(pynvml, shape):
            continue
        info = getattr(pynvml, shape)()
        try:
            gpu.get((function,), ctypes.byref(info), remember_as=shape)
        except Failed as error:
            error.raise_if_fatal()
            continue
        if info.state:
            values.update(_fabric_health(info))
        return


def _fabric_health(info: Any) -> dict[str, int]:
    """Decodes the summary, which came with NVML 13.0, and the older mask, in which 0 means "not supported"."""
    summary, mask = getattr(info, "healthSummary", 0), getattr(info, "healthMask", 0)
    bandwidth, route, configuration = mask & 0x3, mask >> 4 & 0x3, mask >> 8 & 0xF
    unhealthy = summary == UNHEALTHY or route == MASK_TRUE or configuration > CONFIGURED_RIGHTLY
    health = {
        "nvlink.fabric_ready": int(info.state == FABRIC_COMPLETED),
        "nvlink.fabric_failed": int(info.state == FABRIC_COMPLETED and (info.status != 0 or unhealthy)),
    }
    if summary or bandwidth:
        health["nvlink.fabric_degraded"] = int(summary == LIMITED or bandwidth == MASK_TRUE)
    return health
