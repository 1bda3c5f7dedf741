"""`ibstat` and `ibstatus`."""

import re

from harbor_slurm.parsers.devices import Device, known_by
from harbor_slurm.parsers.numbers import number
from harbor_slurm.parsers.regexes import compiled

_NO_ADDRESS = ("0", "65535", "0x0", "0xffff")


@known_by(r"CA '\w+'|Infiniband device '")
def read(text: str) -> list[Device]:
    devices = []
    pieces = compiled(r"(?m)^\s*(?:CA|Infiniband device) '(\w{1,64})'(?: port (\d{1,3}) status:)?").split(text)[1:]
    for name, only_port, body in zip(*[iter(pieces)] * 3, strict=True):
        model = re.search(r"CA type: (\S{1,64})", body)
        ports = ["", only_port, body] if only_port else compiled(r"(?m)^\s*Port (\d{1,3}):").split(body)
        for port, lines in zip(ports[1::2], ports[2::2], strict=True):
            pairs = (line.partition(":") for line in lines.splitlines())
            fields = {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}
            state = fields.get("state", "").lower()
            physical = fields.get("physical state", fields.get("phys state", ""))
            if not state:
                continue
            label = name if port == "1" else f"{name}:{port}"
            device = Device(f"nic/{label}", "nic", "ibstat", {"name": label})
            device.peer_group = f"{model and model[1]}|{fields.get('link layer', fields.get('link_layer'))}"
            if "disabled" not in physical.lower():
                device.values["ib.down"] = int("down" in state)
                device.values["ib.unconfigured"] = int("init" in state or "arm" in state)
                # The subnet manager gives an address only to a port whose link is up.
                device.values["ib.addressed"] = int(fields.get("base lid", "0") not in _NO_ADDRESS)
            if "active" in state and (rate := number(fields.get("rate"))):
                device.values["ib.rate"] = rate
            devices.append(device)
    return devices
