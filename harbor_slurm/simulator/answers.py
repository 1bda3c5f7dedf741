"""What a simulated machine's NVML answers, as a table that both stand-in libraries play back.

A key is a function, a handle and the function's number arguments. Its answer is a return code and the bytes
for each output pointer. A handle is 1 + the GPU's position; a MIG instance's is 100 times that, plus its own.
"""

import ctypes
import struct
from copy import deepcopy
from functools import cache, lru_cache

import pynvml

from harbor_slurm.gpus.nvidia.activity import throttle_fields
from harbor_slurm.gpus.nvidia.nvml_calls import GPU_LOST, NOT_SUPPORTED, UNKNOWN
from harbor_slurm.simulator.hardware import Gpu, Hardware

Key = tuple[str, int, int, int]
Answer = tuple[int, list[bytes]]
NOT_FOUND, INSUFFICIENT_SIZE = 6, 7
AMPERE, HOPPER = 7, 9
HEALTHY_FABRIC = 0x1AA  # every answer of the health mask
_last_nvlinks: dict[int, tuple[object, dict[Key, Answer]]] = {}  # by handle: most of the table, and seldom new

# Function: whether a handle comes first, and how many number arguments follow. It exports no others,
# so that the newest calls fail as they do on an older driver.
FUNCTIONS = {
    "nvmlInitWithFlags": (0, 0), "nvmlShutdown": (0, 0), "nvmlDeviceGetCount_v2": (0, 0),
    "nvmlDeviceGetHandleByIndex_v2": (0, 1), "nvmlDeviceGetPciInfo_v3": (1, 0), "nvmlDeviceGetUUID": (1, 0),
    "nvmlDeviceGetName": (1, 0), "nvmlDeviceGetSerial": (1, 0), "nvmlDeviceGetMinorNumber": (1, 0),
    "nvmlDeviceGetCurrPcieLinkWidth": (1, 0), "nvmlDeviceGetMaxPcieLinkWidth": (1, 0),
    "nvmlDeviceGetCurrPcieLinkGeneration": (1, 0), "nvmlDeviceGetMaxPcieLinkGeneration": (1, 0),
    "nvmlDeviceGetUtilizationRates": (1, 0), "nvmlDeviceGetTemperature": (1, 1), "nvmlDeviceGetPowerUsage": (1, 0),
    "nvmlDeviceGetEnforcedPowerLimit": (1, 0), "nvmlDeviceGetClockInfo": (1, 1), "nvmlDeviceGetMaxClockInfo": (1, 1),
    "nvmlDeviceGetCurrentClocksEventReasons": (1, 0), "nvmlDeviceGetTotalEccErrors": (1, 2),
    "nvmlDeviceGetRemappedRows": (1, 0), "nvmlDeviceGetPcieReplayCounter": (1, 0), "nvmlDeviceGetMigMode": (1, 0),
    "nvmlDeviceGetMaxMigDeviceCount": (1, 0), "nvmlDeviceGetMigDeviceHandleByIndex": (1, 1),
    "nvmlDeviceGetC2cModeInfoV": (1, 0), "nvmlDeviceGetFieldValues": (1, 0),
    "nvmlSystemGetDriverVersion": (0, 0), "nvmlDeviceGetVbiosVersion": (1, 0), "nvmlDeviceGetArchitecture": (1, 0),
    "nvmlDeviceGetPowerManagementDefaultLimit": (1, 0), "nvmlDeviceGetMarginTemperature": (1, 0),
    "nvmlDeviceGetTemperatureThreshold": (1, 1), "nvmlDeviceGetViolationStatus": (1, 1),
    "nvmlDeviceGetNvLinkState": (1, 1), "nvmlDeviceGetNvLinkErrorCounter": (1, 2), "nvmlDeviceGetGpuFabricInfo": (1, 0),
    "nvmlDeviceGetComputeRunningProcesses_v3": (1, 0), "nvmlGpmQueryDeviceSupport": (1, 0),
    "nvmlDeviceGetGpuFabricInfoV": (1, 0),
    "nvmlDeviceGetUnrepairableMemoryFlag_v1": (1, 0), "nvmlDeviceGetRepairStatus": (1, 0),
    "nvmlGpmSampleAlloc": (0, 0), "nvmlGpmSampleFree": (0, 0), "nvmlGpmSampleGet": (1, 0), "nvmlGpmMetricsGet": (0, 0),
}  # fmt: skip


@lru_cache(4096)
def _u32(*values: int) -> bytes:
    return struct.pack(f"={len(values)}I", *values)


def _u64(value: int) -> bytes:
    return struct.pack("=Q", value)


def table(machine: Hardware) -> dict[Key, Answer]:
    """Returns every answer that the machine gives now."""
    counted = [(position + 1, gpu) for position, gpu in enumerate(machine.gpus) if gpu.lost in (None, "error")]
    answers: dict[Key, Answer] = {
        ("nvmlInitWithFlags", 0, 0, 0): (0, []),
        ("nvmlShutdown", 0, 0, 0): (0, []),
        ("nvmlSystemGetDriverVersion", 0, 0, 0): (0, [machine.driver_version.encode() + b"\0"]),
        ("nvmlGpmSampleAlloc", 0, 0, 0): (0, [_u64(1)]),
        ("nvmlGpmSampleFree", 0, 0, 0): (0, []),
        ("nvmlDeviceGetCount_v2", 0, 0, 0): (0, [_u32(len(counted))]),
    }
    for index, (handle, gpu) in enumerate(counted):
        code = UNKNOWN if gpu.lost else gpu.errors.get("HandleByIndex", 0)
        answers["nvmlDeviceGetHandleByIndex_v2", 0, index, 0] = (code, [_u64(handle)])
    for handle, gpu in enumerate(machine.gpus, 1):
        answers |= _keyed(gpu, handle, _of_gpu(gpu, handle) | _activity(gpu, machine.driver_version))
        links = gpu.nvlinks, +gpu.nvlink_errors, gpu.fabric, gpu.architecture, gpu.mig, gpu.lost, gpu.errors
        if handle not in _last_nvlinks or _last_nvlinks[handle][0] != links:
            _last_nvlinks[handle] = deepcopy(links), _keyed(gpu, handle, _nvlinks(gpu))
        answers |= _last_nvlinks[handle][1]
        for slot in range(7):
            instance = 100 * handle + slot
            answers["nvmlDeviceGetMigDeviceHandleByIndex", handle, slot, 0] = (
                (0, [_u64(instance)]) if slot < len(gpu.mig) else (NOT_FOUND, [])
            )
            if slot < len(gpu.mig):
                answers["nvmlDeviceGetUUID", instance, 0, 0] = (0, [gpu.mig[slot].encode() + b"\0"])
    if not machine.errors:
        return answers
    return {key: (machine.errors.get(key[0], code), outputs) for key, (code, outputs) in answers.items()}


def _keyed(gpu: Gpu, handle: int, calls: dict[tuple[str, int, int], list[bytes] | None]) -> dict[Key, Answer]:
    answers = {}
    for (name, first, second), outputs in calls.items():
        code = NOT_SUPPORTED if outputs is None else 0
        if gpu.lost or gpu.errors:
            code = GPU_LOST if gpu.lost else gpu.errors.get(f"field {first}" if name == "field" else name, code)
        answers[_function(name), handle, first, second] = (code, outputs or [])
    return answers


@cache
def _function(name: str) -> str:
    return name if name == "field" or name.startswith("nvml") else f"nvmlDeviceGet{name}"


def _of_gpu(gpu: Gpu, handle: int) -> dict[tuple[str, int, int], list[bytes] | None]:
    pci = pynvml.nvmlPciInfo_t(domain=gpu.domain, bus=gpu.bus, device=gpu.device)
    pci.busId = f"0000{gpu.address.upper()}.0"
    busy = gpu.utilization > 0
    ecc = {3: gpu.correctable, 4: gpu.uncorrectable, 5: gpu.correctable, 6: gpu.uncorrectable_lifetime}
    fields = ecc | {82: gpu.memory_temperature or gpu.temperature + 8, 94: gpu.replays, 230: gpu.recovery_action}
    pages = gpu.architecture < AMPERE
    fields |= {} if gpu.mig else dict(enumerate(gpu.remapped[:3], 29) if pages else enumerate(gpu.remapped, 142))
    plain: dict[str, list[bytes] | None] = {
        "PciInfo_v3": [ctypes.string_at(ctypes.addressof(pci), ctypes.sizeof(pci))],
        "UUID": [gpu.uuid.encode() + b"\0"],
        "Name": [gpu.model.encode() + b"\0"],
        "Serial": [gpu.serial.encode() + b"\0"],
        "MinorNumber": [_u32(gpu.minor)],
        "CurrPcieLinkWidth": [_u32(gpu.width)],
        "MaxPcieLinkWidth": [_u32(gpu.max_width)],
        "CurrPcieLinkGeneration": [_u32(gpu.generation)],
        "MaxPcieLinkGeneration": [_u32(gpu.max_generation)],
        "UtilizationRates": None if gpu.mig else [_u32(gpu.utilization, gpu.utilization // 2)],
        "Temperature": [_u32(gpu.temperature)],
        "PowerUsage": [_u32(1000 * (gpu.power or 0) or min(71_000 + 5_600 * gpu.utilization, 1000 * gpu.power_limit))],
        "EnforcedPowerLimit": [_u32(1000 * gpu.power_limit)],
        "PowerManagementDefaultLimit": [_u32(700_000)],
        "VbiosVersion": [gpu.firmware.encode() + b"\0"],
        "Architecture": [_u32(gpu.architecture)],
        "MarginTemperature": [struct.pack("=Ii", 0, 87 - gpu.temperature)],
        "CurrentClocksEventReasons": [_u64(gpu.clock_reasons | (0x4 if busy else 0x1))],
        "RemappedRows": None if gpu.mig or pages else [_u32(value) for value in gpu.remapped],
        "PcieReplayCounter": [_u32(gpu.replays)],
        "MigMode": [_u32(bool(gpu.mig))] * 2,
        "MaxMigDeviceCount": [_u32(7)],
        "C2cModeInfoV": [_u32(1)] if gpu.c2c else None,
        "UnrepairableMemoryFlag_v1": [_u32(0, gpu.unrepairable)],
        "RepairStatus": [_u32(0, gpu.repair_pending, 0)],
        "FieldValues": [],
    }
    return (
        {(name, 0, 0): outputs for name, outputs in plain.items()}
        | {("ClockInfo", 1, 0): [_u32(gpu.sm_clock or (1980 if busy else 345))], ("ClockInfo", 2, 0): [_u32(2619)]}
        | {("MaxClockInfo", 1, 0): [_u32(1980)], ("TemperatureThreshold", 2, 0): [_u32(95)]}
        | {("TotalEccErrors", (field + 1) % 2, field // 5): [_u64(value)] for field, value in ecc.items()}
        | {("field", field, 0): [_u64(value)] for field, value in fields.items()}
    )


def _activity(gpu: Gpu, driver: str) -> dict[tuple[str, int, int], list[bytes] | None]:
    tensor = gpu.utilization * 0.6 if gpu.tensor_activity is None else gpu.tensor_activity
    processes = b"".join(struct.pack("=IxxxxQII", pid, 1 << 30, 0, 0) for pid in gpu.processes)
    times = zip(throttle_fields(driver), (0x4, 0x20, 0x40, 0x80), strict=False)
    fields = dict.fromkeys((251, 252, 253, 269, 270, 271), 0) | {field: gpu.throttled_ns[bit] for field, bit in times}
    return {
        ("ComputeRunningProcesses_v3", 0, 0): [_u32(len(gpu.processes)), processes],
        ("ViolationStatus", 0, 0): [_u64(0) + _u64(gpu.throttled_ns[0x4])],
        ("ViolationStatus", 1, 0): [_u64(0) + _u64(gpu.throttled_ns[0x20])],
        ("nvmlGpmQueryDeviceSupport", 0, 0): [_u32(1, gpu.architecture >= HOPPER)],
        ("nvmlGpmSampleGet", 0, 0): [],
        ("nvmlGpmMetricsGet", 0, 0): [struct.pack("=IIQQIId", 1, 1, 1, 1, 5, 0, tensor)],  # for the GPU last sampled
        **{("field", field, 0): [_u64(value)] for field, value in fields.items()},
    }


def _nvlinks(gpu: Gpu) -> dict[tuple[str, int, int], list[bytes] | None]:
    answers: dict[tuple[str, int, int], list[bytes] | None] = {("field", 91, 0): [_u64(len(gpu.nvlinks))]}
    answers["GpuFabricInfo", 0, 0] = [bytes(16) + _u32(gpu.fabric[1], 0) + bytes([gpu.fabric[0]])]
    answers["GpuFabricInfoV", 0, 0] = [bytes(20) + _u32(gpu.fabric[1], 0, gpu.fabric[0], HEALTHY_FABRIC)]
    fields = (
        {161: "replay", 162: "recovery", 163: "crc"}
        if gpu.architecture <= HOPPER
        else {213: "recovery", 214: "failed", 219: "crc"}
    )
    for link, up in enumerate(gpu.nvlinks):
        if gpu.architecture >= HOPPER:
            answers["field", 165, link] = [_u64(up and not gpu.mig)]
            answers |= {("field", field, link): [_u64(gpu.nvlink_errors[kind, link])] for field, kind in fields.items()}
        else:
            answers["NvLinkState", link, 0] = [_u32(up and not gpu.mig)]
            for counter, kind in enumerate(("replay", "recovery", "crc", "data")):
                answers["NvLinkErrorCounter", link, counter] = [_u64(gpu.nvlink_errors[kind, link])]
    return answers


def table_text(machine: Hardware) -> str:
    """Returns the table as the compiled stand-in reads it."""
    lines = [f"{int(machine.call_seconds * 1e6)} {machine.hang or '-'}"]
    for key, (code, outputs) in table(machine).items():
        lines.append(" ".join([":".join(map(str, key)), str(code), *(output.hex() for output in outputs)]))
    return "\n".join(lines)
