"""`ibstat` and `ibstatus`."""

import re

from harbor_slurm.readers.devices import Device, number

_NO_ADDRESS = ("0", "65535", "0x0", "0xffff")


def read(text: str) -> list[Device]:
    devices = []
    pieces = re.split(r"^\s*(?:CA|Infiniband device) '(\w+)'(?: port (\d+) status:)?", text, flags=re.M)[1:]
    for name, only_port, body in zip(*[iter(pieces)] * 3, strict=True):
        model = re.search(r"CA type: (\S+)", body)
        ports = ["", only_port, body] if only_port else re.split(r"^\s*Port (\d+):", body, flags=re.M)
        for port, lines in zip(ports[1::2], ports[2::2], strict=True):
            fields = {key.lower(): value.strip() for key, value in re.findall(r"^\s*([\w ]+):[ \t]*(.*)", lines, re.M)}
            state, physical = (
                fields.get("state", "").lower(),
                fields.get("physical state", fields.get("phys state", "")),
            )
            if not state:
                continue
            label = name if port == "1" else f"{name}:{port}"
            device = Device(f"nic/{label}", "nic", "ibstat", {"name": label})
            device.likeness = f"{model and model[1]}|{fields.get('link layer', fields.get('link_layer'))}"
            if "disabled" not in physical.lower():
                device.values["ib.down"] = int("down" in state)
                device.values["ib.unconfigured"] = int("init" in state or "arm" in state)
                # The subnet manager gives an address only to a port whose link is up.
                device.values["ib.addressed"] = int(fields.get("base lid", "0") not in _NO_ADDRESS)
            if "active" in state and (rate := number(fields.get("rate"))):
                device.values["ib.rate"] = rate
            devices.append(device)
    return devices
