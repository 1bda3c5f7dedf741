"""The ids of parts. An id names where a part sits, and not the device there.

A node leaves out its own name, and the server adds it. The one-shot hook imports this, so it imports nothing.
"""

NODE = ""
DRIVER = "driver"
GPU_SET = "gpus"
ROOM = "room/all"
_OF_THE_FLEET = ("switch/", "fs/", "room/")


def pci(domain: int, bus: int, device: int) -> str:
    return f"pci/{domain:04x}:{bus:02x}:{device:02x}"


def pci_from_text(address: str) -> str:
    """Returns the same id for every spelling: 0000:9b:00, 0000:9b:00.0 and 00000000:9B:00.0."""
    domain, bus, device = address.partition(".")[0].split(":")
    return pci(int(domain, 16), int(bus, 16), int(device, 16))


def on_node(node: str, location: str) -> str:
    """Returns a part's id in the whole fleet. A part that nodes share keeps the id that it has."""
    if location.startswith(_OF_THE_FLEET):
        return location
    return f"{node}/{location}" if location else node


def nic(address: str, port: int = 1) -> str:
    """Returns the id of a card's port. The first has the card's own address, as in the kernel log."""
    function = address.partition(".")[2].strip("0")
    return f"nic{pci_from_text(address)[3:]}{'.' + function if function else ''}{f':{port}' if port > 1 else ''}"


def port(address: str) -> str:
    """Returns the id of a PCIe port. It keeps the function, as the ports of one switch can differ in nothing else."""
    return f"port/{address}"


def allocation(job: str) -> str:
    return f"cpus/{job}"


def drive(name: str) -> str:
    return f"drive/{name}"


def switch(key: str) -> str:
    return f"switch/{key}"


def switch_port(key: str, port: str) -> str:
    return f"{switch(key)}/{port}"


def sensor(name: str) -> str:
    return f"sensor/{name}"
