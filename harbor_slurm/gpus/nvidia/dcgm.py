"""Parses a scrape of dcgm-exporter, and the JSON of `dcgmi diag -j` in its 3.x and 4.x shapes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from harbor_slurm.gpus.nvidia import xid_catalogue
from harbor_slurm.gpus.nvidia.codes import CLOCK_REASON_BITS, RECOVERY_FLAGS
from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.documents import json_at
from harbor_slurm.parsers.numbers import number, whole
from harbor_slurm.parsers.regexes import compiled

_OF_A_SCRAPE = (  # the readings that mean something at a single moment
    *("gpu.temperature", "gpu.memory_temperature", "gpu.utilization", "gpu.sm_clock", *CLOCK_REASON_BITS),
    *("pcie.replays", "pcie.width", "ecc.uncorrectable", "remap.uncorrectable", "remap.failed", "remap.pending"),
    *("remap.unrepairable", "ecc.sram_threshold", *RECOVERY_FLAGS),
)
_BLANK = 0x7FFFFFF0  # and above: DCGM's markers for no value
_OF_THE_HARDWARE = re.compile("remap|retire|inforom", re.I)  # the rest of "Deployment" is about set-up
# Error ids from dcgm_errors.h of DCGM 4.6: the test could not run as it should, through no fault of the GPU.
_NOT_RUN = {
    *(
        11,
        18,
        *range(21, 30),
        32,
        37,
        44,
        47,
        48,
        49,
        53,
        55,
        56,
        59,
        60,
        61,
        68,
        *range(72, 79),
        82,
        89,
        90,
        91,
        96,
        97,
    ),
    *(108, 112, 117, 122, 123, 124, 130),
}
_OF_A_FAULT = {4, 6, 7, 8, 9, 57, 80, 81, 83, 84, 85, 103, 118, 120, 125, 126, 128, 132}  # even in "Deployment"
# Versions before 3.3 give no id, and a failed call of CUDA has one id whatever its reason.
_NOT_RUN_WORDS = re.compile(
    "couldn't allocate at least|cannot allocate|out of memory|permission|aborted early|skipp(?:ed|ing)"
    "|cannot open library|could not connect to the host engine|internal error during|could not be accessed"
    "|bad parameter|persistence mode|enforced power limit|unable to (?:add field watches|generate / collect stat)"
    "|no valid gpus|corresponding cuda device|busy or unavailable|not yet initialized|driver version is insufficient"
    "|no kernel image|cannot reliably read|could not query field|graphics contexts open|environment variable",
    re.I,
)
_SAYS_TOO_LITTLE = (None, 1, 2, 19, 51, 64, 65, 66, 67)


@known_by("DCGM_FI_DEV_")
def read_scrape(text: str) -> list[Device]:
    from harbor_slurm.telemetry import mapping, samples  # every run of `harbor explain` imports the readers

    exporter = next(other for other in mapping.load() if other.id == "dcgm-exporter")
    gpu = exporter.parts[0]
    rules = defaultdict(list)
    for rule in gpu.readings:
        for name in mapping.listed(rule.metric) if rule.reading in _OF_A_SCRAPE or rule.tells == "last-xid" else ():
            rules[name].append(rule)
    devices: dict[tuple[str, str], Device] = {}
    for metric, labelled, reading in compiled(r"(?m)^\s*(DCGM_FI_DEV_\w+)\{(.*)\} (\S+)").findall(text):
        labels, value = dict(re.findall(r'\b(\w+)="([^"]*)"', labelled)), number(reading)
        if not re.fullmatch("[0-9]{1,4}", labels.get("gpu", "")):
            continue
        identity = {key: _label(labels, mapping.listed(gpu.labels[key])) for key in ("pci", "uuid", "model")}
        host = _label(labels, exporter.node_labels)
        host = host if re.fullmatch(r"\w[\w.-]{0,252}", host) and host.partition(".")[0] != "localhost" else ""
        device = devices.setdefault((host, identity["uuid"] or labels["gpu"]), _gpu(int(labels["gpu"]), exporter.id))
        with suppress(ValueError):
            device.location = locations.pci_from_text(identity["pci"])
        device.attrs |= {key: identity[key] for key in ("uuid", "model") if identity[key]}
        device.peer_group, device.host = identity["model"], host or None
        if value is not None and value < _BLANK:
            for rule in rules.get(metric, ()):
                for _, level in samples.converted([(0, value)], rule, ()):
                    if rule.reading or _is_serious(int(level)):
                        device.values[rule.reading or "gpu.last_xid"] = level
    return list(devices.values())


def _is_serious(code: int) -> bool:
    """Returns whether an Xid of unknown age is worth reporting. A program's says nothing of this job or of the GPU."""
    harmless = (*xid_catalogue.OF_NO_HARM, "application", "peer-refused")
    return code > 0 and xid_catalogue.XIDS.get(code, xid_catalogue.UNKNOWN).kind not in harmless


def _label(labels: dict[str, str], names: Sequence[str]) -> str:
    return next((labels[name] for name in names if labels.get(name)), "")


class TestResult(NamedTuple):
    """One test of `dcgmi diag` on one GPU."""

    test: str
    gpu: int | None
    failed: bool
    of_the_hardware: bool  # else of the set-up, such as persistence mode
    under_load: bool
    warning: str
    obstacle: bool = False  # a test of the hardware that could not run


@known_by("DCGM (GPU )?Diagnostic")
def read_diagnostic(text: str) -> list[Device]:
    devices: dict[int, Device] = {}
    for test_result in diagnostic_outcomes(text):
        if test_result.gpu is not None:
            device = devices.setdefault(test_result.gpu, _gpu(test_result.gpu, "dcgmi diag"))
            failed = test_result.failed and test_result.of_the_hardware
            if test_result.obstacle:
                device.values["test.not_run"] = 1
                device.attrs |= {"not_run": test_result.test, "obstacle": test_result.warning[:200]}
                continue
            device.values["test.failed"] = max(device.values.get("test.failed", 0), int(failed))
            if failed:
                device.attrs["test"] = test_result.test
    return list(devices.values())


def diagnostic_outcomes(text: str) -> list[TestResult]:
    """Returns the results in the first diagnostic that the text holds."""
    start = re.search(r'\{\s*"(?:DCGM (?:GPU )?Diagnostic|metadata|entity_groups)"\s*:\s*[{\[]', text)
    outcomes: list[TestResult] = []
    with suppress(AttributeError, TypeError, RecursionError):
        outcomes += _results(json_at(text, start.start())) if start else ()
    return outcomes


def diagnostic_error(text: str) -> str | None:
    """Returns why a run could not start, if it says so."""
    reported = re.search(r'"runtime_error"\s*:\s*"((?:[^"\\]|\\.){1,300})|^(Error: .{1,300})', text, re.M)
    return reported[1] or reported[2] if reported else None


def _results(document: Any) -> Iterator[TestResult]:
    """Yields every test that passed or failed. A skipped test has not passed, and is left out."""
    root = document.get("DCGM GPU Diagnostic") or document.get("DCGM Diagnostic") or {}
    for category in filter(None, root.get("test_categories") or ()):
        for test in filter(None, category.get("tests") or ()):
            name = str(test.get("name"))[:60]
            loads = category.get("category") != "Deployment" and name != "software"
            for result in filter(None, test.get("results") or ()):
                ids = next((result[key] for key in ("gpu_ids", "gpu_id", "entity_id") if key in result), "")
                status, warnings = str(result.get("status")).lower(), _warnings(result.get("warnings"))
                faults = [(code, text) for code, text in warnings if not _did_not_run(code, text)]
                obstacle = loads and status == "fail" and bool(warnings) and not faults
                warning = " ".join(text for _, text in faults or warnings)
                # Version 4 has one test, `software`, for all of "Deployment".
                named = _OF_THE_HARDWARE.search(warning if name == "software" else name) and (faults or not warnings)
                loaded = loads and not obstacle
                counts = loaded or bool(named) or any(code in _OF_A_FAULT for code, _ in faults)
                if status in ("pass", "fail") and result.get("entity_group", "GPU") == "GPU":
                    for index in re.findall("[0-9]{1,4}", str(ids)) or [None]:
                        gpu = int(index) if index else None
                        yield TestResult(name, gpu, status == "fail", counts, loaded, warning, obstacle)


def _warnings(reported: Any) -> list[tuple[int | None, str]]:
    """Returns each warning's error id, if it has one, and its text."""
    if isinstance(reported, list):
        return [warning for level in reported for warning in _warnings(level)]
    if isinstance(reported, dict):
        return [(whole(str(reported.get("error_id"))), str(reported.get("warning") or reported.get("warnings") or ""))]
    return [(None, str(reported))] if reported else []


def _did_not_run(code: int | None, text: str) -> bool:
    return code in _NOT_RUN or (code in _SAYS_TOO_LITTLE and bool(_NOT_RUN_WORDS.search(text)))


def _gpu(index: int, source: str) -> Device:
    return Device(f"gpu/{index}", "gpu", source, {"index": index})
