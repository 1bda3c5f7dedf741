"""`ibnetdiscover -p` and `iblinkinfo -l`: each host's adapters, with their rates and switch ports."""

import re

from harbor_slurm.parsers.devices import Device, known_by

_LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}
_SIGNALLING = {14.0625: 14, 25.78125: 25, 53.125: 50, 106.25: 100, 212.5: 200}
_DISCOVERED = re.compile(
    r"^CA +\d+ +(?P<own>\d+) +0x\w+ +(?P<lanes>\d{1,2})x +(?P<speed>\w+) +- +SW +\d+ +(?P<port>\d+) +0x\w+ +"
    r"\( '(?P<adapter>[^']*)' - '(?P<switch>[^']*)' \)",
    re.M,
)
_LISTED = re.compile(
    r'^0x\w+ "(?P<adapter>[^"]*)" +\d+ +(?P<own>\d+)\[ *\] ==\( *(?P<lanes>\d{1,2})X +'
    r"(?P<speed>\d{1,3}\.?\d*) Gbps +Active/ *LinkUp\)"
    r'==> +0x\w+ +\d+ +(?P<port>\d+)\[ *\] "(?P<switch>[^"]*)"',
    re.M,
)
_ADAPTER = re.compile(r"([\w.-]+) (HCA-\d+|mlx\d_\w+|hfi\w+)")  # a switch's own agents have other names


@known_by(r"(?m)^CA +\d+ +\d+ 0x|\] ==\( *\d+X ")
def read(text: str) -> list[Device]:
    devices = []
    for link in (*_DISCOVERED.finditer(text), *_LISTED.finditer(text)):
        speed = link["speed"]
        lane = _SIGNALLING.get(float(speed), float(speed)) if re.fullmatch(r"[0-9.]+", speed) else _LANE_GBPS.get(speed)
        if lane and (adapter := _ADAPTER.fullmatch(link["adapter"].strip())):
            name = adapter[2] if link["own"] == "1" else f"{adapter[2]}:{link['own']}"
            labels = {"name": name, "far_end": f"{link['switch'].strip()[:64]} port {link['port']}"}
            rate = {"ib.rate": lane * int(link["lanes"])}
            devices.append(Device(f"nic/{name}", "nic", "the fabric", {**labels}, rate, link["own"], adapter[1]))
    return devices
