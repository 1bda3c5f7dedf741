"""Part ids. An id is a place; a node leaves out its own name, and the server adds it.

The one-shot hook imports this, so it imports nothing.
"""

NODE = ""
DRIVER = "driver"
GPU_SET = "gpus"
ROOM = "room/all"
_OF_THE_FLEET = ("switch/", "fs/", "room/")


def pci(domain: int, bus: int, device: int) -> str:
    return f"pci/{domain:04x}:{bus:02x}:{device:02x}"


def pci_from_text(address: str) -> str:
    """One place for every spelling: 0000:9b:00, 0000:9b:00.0 and 00000000:9B:00.0."""
    domain, bus, device = address.partition(".")[0].split(":")
    return pci(int(domain, 16), int(bus, 16), int(device, 16))


def on_node(node: str, location: str) -> str:
    if location.startswith(_OF_THE_FLEET):
        return location
    return f"{node}/{location}" if location else node


def nic(address: str, port: int = 1) -> str:
    """A card's first port has the card's own place, as the kernel log has it."""
    function = address.partition(".")[2].strip("0")
    return f"nic{pci_from_text(address)[3:]}{'.' + function if function else ''}{f':{port}' if port > 1 else ''}"


def port(address: str) -> str:
    """With its function: the ports of one switch can differ in nothing else."""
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
