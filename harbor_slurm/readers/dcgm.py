"""A scrape of dcgm-exporter, and the JSON of `dcgmi diag -j` in its 3.x and 4.x shapes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from harbor_slurm.evidence import places
from harbor_slurm.evidence.nvidia import CLOCK_REASON_BITS
from harbor_slurm.readers.devices import Device, known_by
from harbor_slurm.readers.documents import json_at
from harbor_slurm.readers.numbers import number
from harbor_slurm.readers.regexes import compiled

_METRICS = {
    "GPU_TEMP": "gpu.temperature",
    "MEMORY_TEMP": "gpu.memory_temperature",
    "GPU_UTIL": "gpu.utilization",
    "SM_CLOCK": "gpu.sm_clock",
    "PCIE_REPLAY_COUNTER": "pcie.replays",
    "PCIE_LINK_WIDTH": "pcie.width",
    "ECC_DBE_VOL_TOTAL": "ecc.uncorrectable",
    "UNCORRECTABLE_REMAPPED_ROWS": "remap.uncorrectable",
    "ROW_REMAP_FAILURE": "remap.failed",
    "ROW_REMAP_PENDING": "remap.pending",
}
_BLANK = 0x7FFFFFF0  # and above: DCGM's markers for no value
_OF_THE_HARDWARE = re.compile("remap|retire|inforom", re.I)  # the rest of "Deployment" is about set-up


@known_by("DCGM_FI_DEV_")
def read_scrape(text: str) -> list[Device]:
    devices: dict[str, Device] = {}
    for metric, labelled, reading in compiled(r"(?m)^\s*DCGM_FI_DEV_(\w+)\{(.*)\} (\S+)").findall(text):
        labels, value = dict(re.findall(r'\b(\w+)="([^"]*)"', labelled)), number(reading)
        if not re.fullmatch("[0-9]{1,4}", labels.get("gpu", "")):
            continue
        device = devices.setdefault(labels.get("UUID", labels["gpu"]), _gpu(int(labels["gpu"]), "dcgm-exporter"))
        with suppress(KeyError, ValueError):
            device.place = places.pci_from_text(labels["pci_bus_id"])
        device.attrs |= {
            key: labels[label] for key, label in (("uuid", "UUID"), ("model", "modelName")) if label in labels
        }
        device.likeness = labels.get("modelName", "")
        if value is None or value >= _BLANK or (metric == "MEMORY_TEMP" and not value):
            continue
        if metric in _METRICS:
            device.values[_METRICS[metric]] = value
        elif metric in ("CLOCKS_EVENT_REASONS", "CLOCK_THROTTLE_REASONS"):
            device.values |= {name: int(bool(int(value) & bit)) for name, bit in CLOCK_REASON_BITS.items()}
    return list(devices.values())


class TestResult(NamedTuple):
    test: str
    gpu: int | None
    failed: bool
    of_the_hardware: bool  # else of the set-up, such as persistence mode
    under_load: bool
    warning: str


@known_by("DCGM (GPU )?Diagnostic")
def read_diagnostic(text: str) -> list[Device]:
    devices: dict[int, Device] = {}
    for one in diagnostic_outcomes(text):
        if one.gpu is not None:
            device = devices.setdefault(one.gpu, _gpu(one.gpu, "dcgmi diag"))
            failed = one.failed and one.of_the_hardware
            device.values["test.failed"] = max(device.values.get("test.failed", 0), int(failed))
            if failed:
                device.attrs["test"] = one.test
    return list(devices.values())


def diagnostic_outcomes(text: str) -> list[TestResult]:
    start = re.search(r'\{\s*"(?:DCGM (?:GPU )?Diagnostic|metadata|entity_groups)"\s*:\s*[{\[]', text)
    outcomes: list[TestResult] = []
    with suppress(AttributeError, TypeError, RecursionError):
        outcomes += _results(json_at(text, start.start())) if start else ()
    return outcomes


def diagnostic_error(text: str) -> str | None:
    """Why a run could not start."""
    said = re.search(r'"runtime_error"\s*:\s*"((?:[^"\\]|\\.){1,300})|^(Error: .{1,300})', text, re.M)
    return said[1] or said[2] if said else None


def _results(document: Any) -> Iterator[TestResult]:
    """Every result counts, and a skipped test is not a passed one."""
    root = document.get("DCGM GPU Diagnostic") or document.get("DCGM Diagnostic") or {}
    for category in filter(None, root.get("test_categories") or ()):
        for test in filter(None, category.get("tests") or ()):
            name = str(test.get("name"))[:60]
            loads = category.get("category") != "Deployment" and name != "software"
            for result in filter(None, test.get("results") or ()):
                ids = next((result[key] for key in ("gpu_ids", "gpu_id", "entity_id") if key in result), "")
                status, warning = str(result.get("status")).lower(), _warning(result.get("warnings"))
                # Version 4 has one test, `software`, for all of "Deployment".
                counts = loads or bool(_OF_THE_HARDWARE.search(warning if name == "software" else name))
                if status in ("pass", "fail") and result.get("entity_group", "GPU") == "GPU":
                    for index in re.findall("[0-9]{1,4}", str(ids)) or [None]:
                        yield TestResult(name, int(index) if index else None, status == "fail", counts, loads, warning)


def _warning(said: Any) -> str:
    if isinstance(said, list):
        return " ".join(map(_warning, said))
    return str((said.get("warning") or said.get("warnings") if isinstance(said, dict) else said) or "")


def _gpu(index: int, source: str) -> Device:
    return Device(f"gpu/{index}", "gpu", source, {"index": index})
