"""Parses `nvidia-smi -q`, `-q -x` and `--query-gpu --format=csv`. Each is flattened to paths, which one table reads."""

import csv
import re
from collections.abc import Iterator
from itertools import takewhile
from xml.etree import ElementTree

from harbor_slurm.gpus.nvidia.codes import CLOCK_REASON_BITS, GENERATION_GTS
from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.numbers import number, whole
from harbor_slurm.parsers.regexes import compiled

Flat = dict[str, str]
_ADDRESS = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}(?:\.\d)?"
_HEADING = compiled(rf"(?m)^[ \t]*GPU ({_ADDRESS})[ \t]*$")
DEEPEST, LONGEST_NAME = 6, 100
_YES, _NO = ("active", "yes", "enabled", "true", "1"), ("not active", "no", "disabled", "false", "0")

# The end of a path, in the text, XML and CSV spellings.
_ATTRS = {"model": r"product_name|^(gpu_)?name", "uuid": r"^(gpu_)?uuid", "serial": r"^(gpu_)?serial(_number)?"}
_NUMBERS = {
    "pcie.width": r"link_width/current|current_link_width|link/width/current",
    "pcie.width_max": r"link_width/max|max_link_width|link/width/max",
    "pcie.speed": r"pcie_generation/current|/current_link_gen|link/gen/current",
    "pcie.speed_max": r"pcie_generation/max|max_link_gen|link/gen/max",
    "pcie.replays": r"replays_since_reset|replay_counter",
    "gpu.utilization": r"^utilization/gpu(_util)?",
    "gpu.temperature": r"^temperature/(gpu_current_temp(erature)?|gpu_temp|gpu)",
    "gpu.memory_temperature": r"^temperature/(memory_current_temp(erature)?|memory_temp|memory)",
    "gpu.sm_clock": r"^clocks/(current/)?sm(_clock)?",
    "gpu.sm_clock_max": r"^(max_clocks|clocks/max)/sm(_clock)?",
    "remap.uncorrectable": r"remapped_rows/(uncorrectable(_error)?|remapped_row_unc)",
}
_SUMS = {
    "ecc.uncorrectable": r"^ecc_errors/volatile/([sd]ram_uncorrectable\w*|double_bit/total)|uncorrected/volatile/total",
}
_FLAGS = {
    "gpu.power_brake": r"reasons?[/_].*hw_power_brake_slowdown",
    "gpu.hw_thermal": r"reasons/.*hw_thermal_slowdown",
    "gpu.sw_thermal": r"reasons/.*sw_thermal_slowdown",
    "gpu.hw_slowdown": r"reasons/.*hw_slowdown",
    "gpu.c2c": r"c2c[_/]mode",
    "remap.pending": r"(remapped_rows|retired_pages)/(remapped_row_)?pending|pending_((page_)?blacklist|retirement)",
    "remap.failed": r"remapping_failure_occurred|remapped_row_failure|remapped_rows/failure",
    "ecc.sram_threshold": r"sram_threshold_exceeded",
    "remap.unrepairable": r"unrepairable_memory",
    "remap.repair_pending": r"(channel|tpc)_repair_pending",
    "gpu.reset_required": r"reset_status/reset_required",
    "gpu.drain_required": r"drain_and_reset_recommended",
}
# Words of a recovery action. The first that it holds decides.
_RECOVERY = {
    "drain_and_reset": "gpu.drain_required",
    "reset": "gpu.reset_required",
    "reboot": "gpu.reset_required",
    "drain_p2p": "gpu.recovery_advised",
    "imex": "gpu.recovery_advised",
}
_SOUND_FABRIC = {"status": "success", "route_unhealthy": "false", "incorrect_configuration": "none"}
_NO_ANSWER = re.compile("^n_a$|not_supported|permission|deprecated|lost|requires_reset|^$")


@known_by(
    r"(?i)GPU [0-9a-f]{4,8}:|<nvidia_smi_log>|pcie\.link\.|ecc\.errors\.|clocks[._]\w|\.gpu\b|remapped_rows\."
    r"|fabric\.(?:state|status|health)|gpu_recovery_action"
)
def read(text: str) -> list[Device]:
    if "<nvidia_smi_log>" in text:
        flats = _from_xml(text)
    elif _HEADING.search(text):
        flats = _from_text(text)
    else:
        flats = _from_csv(text)
    return list({device.location: device for device in map(_device, flats)}.values())


def _key(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.strip()[:LONGEST_NAME].lower()).strip("_")


def _from_text(text: str) -> Iterator[Flat]:
    pieces = _HEADING.split(text)[1:]
    for address, body in zip(pieces[::2], pieces[1::2], strict=True):
        flat, sections = {"bus_id": address}, list[tuple[int, str]]()
        for line in takewhile(lambda line: not line[:1].strip(), body.expandtabs(4).splitlines()):
            name, colon, value = line.partition(" : ")
            if name.strip():
                depth = len(name) - len(name.lstrip())
                sections = [*(section for section in sections[:DEEPEST] if section[0] < depth), (depth, _key(name))]
                if colon:
                    flat.setdefault("/".join(key for _, key in sections), value.strip())
        yield flat


def _from_xml(text: str) -> Iterator[Flat]:
    """Parses GPU by GPU, so that a cut file gives those that are whole, and no document type is ever read."""
    for piece in text.split("<gpu id=")[1:]:
        try:
            gpu = ElementTree.fromstring(f"<gpu id={piece.partition('</gpu>')[0]}</gpu>")
        except ElementTree.ParseError:
            continue
        flat, todo = {"bus_id": gpu.get("id", "")}, [(child, child.tag[:LONGEST_NAME]) for child in gpu]
        for element, path in todo:
            todo += [(child, f"{path}/{child.tag[:LONGEST_NAME]}") for child in element if path.count("/") < 4]
            flat.setdefault(path, (element.text or "").strip())
        if re.fullmatch(_ADDRESS, flat["bus_id"]):
            yield flat


def _from_csv(text: str) -> Iterator[Flat]:
    known = r"(?:pcie\.link|ecc\.errors|clocks[._]|remapped_rows|temperature|utilization|fabric\.|gpu_recovery)[\w.]+"
    names_a_column = compiled(rf'(?im)^.*(?:[,;\t][ "]*{known}|^"?{known}.*[,;\t]).*$')
    header = next((line for line in names_a_column.finditer(text[:100_000]) if "--query" not in line[0]), None)
    if not header:
        return
    separator = max(",;\t", key=header[0].count)
    try:
        names, *rows = csv.reader(text[header.start() :].splitlines(), delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return
    paths = [name.partition("[")[0].strip()[:LONGEST_NAME].lower().replace(".", "/") for name in names]
    for position, row in enumerate(row for row in rows if len(row) >= len(paths) and row != names and any(row)):
        flat = dict(zip(paths, map(str.strip, row), strict=False))
        yield flat | {"bus_id": flat.get("pci/bus_id") or flat.get("gpu_bus_id", ""), "position": str(position)}


def _device(flat: Flat) -> Device:
    def every(pattern: str) -> list[str]:
        return [value for path, value in flat.items() if re.search(f"(?:{pattern})$", path)]

    if re.fullmatch(_ADDRESS, flat["bus_id"]):
        device = Device(locations.pci_from_text(flat["bus_id"]), "gpu", "nvidia-smi")
    else:
        device = Device(f"gpu/{flat.get('index') or flat.get('uuid') or flat['position']}", "gpu", "nvidia-smi")
    if (index := whole(flat.get("index"))) is not None:
        device.attrs["index"] = index
    for key, pattern in _ATTRS.items():
        for label in every(pattern)[:1]:
            if not re.search("N/A|lost|Error", label):
                device.attrs[key] = label[:100]
    values = device.values
    for name, pattern in (_NUMBERS | _SUMS).items():
        if numbers := [value for text in every(pattern) if (value := number(text)) is not None]:
            values[name] = sum(numbers) if name in _SUMS else numbers[0]
    for name in ("pcie.speed", "pcie.speed_max"):
        if speed := GENERATION_GTS.get(int(values.pop(name, 0))):
            values[name] = speed
    for mask in every(r"reasons/active"):
        if re.fullmatch("0x[0-9a-fA-F]{1,16}", mask):
            values |= {name: int(bool(int(mask, 16) & bit)) for name, bit in CLOCK_REASON_BITS.items()}
    for name, pattern in _FLAGS.items():
        for word in set(map(str.lower, every(pattern))) & {*_YES, *_NO}:
            values[name] = max(values.get(name, 0), int(word in _YES))
    for action in every("gpu_recovery_action"):
        values |= dict.fromkeys([name for words, name in _RECOVERY.items() if words in _key(action)][:1], 1)
    values |= _fabric(flat)
    if any("requires reset" in value for value in flat.values()):
        values["gpu.reset_required"] = 1
    values["gpu.lost"] = int(any("GPU is lost" in value for value in flat.values()))
    device.peer_group = f"{device.attrs.get('model')}|{values.get('pcie.width_max')}"
    return device


def _fabric(flat: Flat) -> dict[str, float]:
    fields = {path.rpartition("/")[2]: _key(value) for path, value in flat.items() if path.startswith("fabric/")}
    fields = {name: value for name, value in fields.items() if not _NO_ANSWER.search(value)}
    state, summary, bandwidth = fields.get("state"), fields.get("summary", ""), fields.get("bandwidth")
    if state in ("in_progress", "not_started"):
        return {"nvlink.fabric_ready": 0}
    values: dict[str, float] = {"nvlink.fabric_ready": 1} if state == "completed" else {}
    # As the status of a registration that has ended, this is its error. Elsewhere the field could not be read.
    fields = {
        name: value for name, value in fields.items() if value != "unknown_error" or (name == "status" and values)
    }
    wrong = [fields[name] != good for name, good in _SOUND_FABRIC.items() if name in fields]
    if wrong or summary:
        values["nvlink.fabric_failed"] = int(any(wrong) or summary == "unhealthy")
    if summary or bandwidth:
        values["nvlink.fabric_degraded"] = int(summary.startswith("limited") or bandwidth in ("degraded", "true"))
    return values
