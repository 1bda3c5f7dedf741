"""A scrape of dcgm-exporter, and the JSON of `dcgmi diag -j` in its 3.x and 4.x shapes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from harbor_slurm.evidence import places
from harbor_slurm.evidence.nvidia import CLOCK_REASON_BITS
from harbor_slurm.readers.devices import Device, known_by
from harbor_slurm.readers.documents import json_at
from harbor_slurm.readers.numbers import number
from harbor_slurm.readers.regexes import compiled

_OF_A_SCRAPE = (  # the readings that one moment can be judged by
    *("gpu.temperature", "gpu.memory_temperature", "gpu.utilization", "gpu.sm_clock", *CLOCK_REASON_BITS),
    *("pcie.replays", "pcie.width", "ecc.uncorrectable", "remap.uncorrectable", "remap.failed", "remap.pending"),
)
_BLANK = 0x7FFFFFF0  # and above: DCGM's markers for no value
_OF_THE_HARDWARE = re.compile("remap|retire|inforom", re.I)  # the rest of "Deployment" is about set-up


@known_by("DCGM_FI_DEV_")
def read_scrape(text: str) -> list[Device]:
    from harbor_slurm.telemetry import mapping, samples  # every run of `harbor explain` imports the readers

    exporter = next(one for one in mapping.load() if one.id == "dcgm-exporter")
    gpu = exporter.parts[0]
    rules = defaultdict(list)
    for rule in gpu.readings:
        for name in mapping.listed(rule.metric) if rule.reading in _OF_A_SCRAPE else ():
            rules[name].append(rule)
    devices: dict[tuple[str, str], Device] = {}
    for metric, labelled, reading in compiled(r"(?m)^\s*(DCGM_FI_DEV_\w+)\{(.*)\} (\S+)").findall(text):
        labels, value = dict(re.findall(r'\b(\w+)="([^"]*)"', labelled)), number(reading)
        if not re.fullmatch("[0-9]{1,4}", labels.get("gpu", "")):
            continue
        told = {key: _label(labels, mapping.listed(gpu.labels[key])) for key in ("pci", "uuid", "model")}
        host = _label(labels, exporter.node_labels)
        host = host if re.fullmatch(r"\w[\w.-]{0,252}", host) and host.partition(".")[0] != "localhost" else ""
        device = devices.setdefault((host, told["uuid"] or labels["gpu"]), _gpu(int(labels["gpu"]), exporter.id))
        with suppress(ValueError):
            device.place = places.pci_from_text(told["pci"])
        device.attrs |= {key: told[key] for key in ("uuid", "model") if told[key]}
        device.likeness, device.host = told["model"], host or None
        if value is not None and value < _BLANK:
            for rule in rules.get(metric, ()):
                device.values |= {str(rule.reading): one for _, one in samples.converted([(0, value)], rule, ())}
    return list(devices.values())


def _label(labels: dict[str, str], names: Sequence[str]) -> str:
    return next((labels[name] for name in names if labels.get(name)), "")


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
