"""Parses `lspci -vv` for the links of GPUs and fabric adapters, and for what is below each port.

Many other devices are narrow by design, and are left out.
"""

import re
from collections import defaultdict

from harbor_slurm.model import locations
from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.numbers import number
from harbor_slurm.parsers.regexes import compiled

_FUNCTION = re.compile(r"^[ \t]*((?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2})\.([0-7]) (.+)$", re.M)
_KINDS = {
    "gpu": r"(3D|VGA compatible|Display) controller.*NVIDIA",
    "nic": r"Infiniband controller|Ethernet controller.*Mellanox",
}


@known_by(r"LnkSta:|\(rev ff\)")
def read(text: str) -> list[Device]:
    pieces = iter(_FUNCTION.split(text)[1:])
    functions = [
        (f"0000:{address}" if address.count(":") == 1 else address, function, title, body)
        for address, function, title, body in zip(*[pieces] * 4, strict=True)
    ]
    devices = []
    for address, function, title, body in functions:
        kind = next((kind for kind, pattern in _KINDS.items() if re.match(pattern, title)), None)
        if kind is None or function != "0" or "Virtual Function" in title:
            continue
        model = re.sub(r" \((rev|prog-if) .*", "", title.partition(": ")[2])[:100]
        location = locations.pci_from_text(address)
        device = Device(location if kind == "gpu" else location.replace("pci", kind), kind, "lspci")
        device.attrs["model"] = model
        for register, suffix in (("LnkCap", "_max"), ("LnkSta", "")):
            if link := compiled(rf"{register}:.*?Speed ([\d.]+) ?GT/s.*?Width x(\d+)").search(body):
                speed, width = number(link[1]), number(link[2])
                if speed and width and width <= 32:
                    device.values |= {f"pcie.speed{suffix}": speed, f"pcie.width{suffix}": width}
        if kind == "gpu":  # a device that does not answer reads as all ones
            device.values["gpu.lost"] = int("(rev ff)" in title or "Unknown header type 7f" in body)
        device.peer_group = f"{model}|{device.values.get('pcie.width_max')}"
        devices.append(device)
    return devices + _ports(functions)


def _ports(functions: list[tuple[str, str, str, str]]) -> list[Device]:
    on_bus = defaultdict(set)
    for address, *_ in functions:
        on_bus[address.rpartition(":")[0]].add(address)
    ports = []
    for address, function, _, body in functions:
        if buses := re.search(r"Bus: primary=\w\w, secondary=(\w\w), subordinate=(\w\w)", body):
            bus = f"{address.partition(':')[0]}:{buses[1]}"
            # The output may be of the port alone, or leave out what has fallen off the bus.
            below = on_bus[bus] or ({f"{bus}:00"} if buses[1] == buses[2] != "00" else set())
            port = Device(locations.port(f"{address}.{function}"), "pcie-port", "lspci")
            port.attrs = {"pci": f"{address}.{function}", "below": min(below) if len(below) == 1 else ""}
            ports.append(port)
    return ports
