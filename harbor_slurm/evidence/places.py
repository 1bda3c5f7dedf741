"""Part ids. An id is a place; a node leaves out its own name, and the centre adds it.

The one-shot hook imports this, so it imports nothing.
"""

NODE = ""
DRIVER = "driver"


def pci(domain: int, bus: int, device: int) -> str:
    return f"pci/{domain:04x}:{bus:02x}:{device:02x}"


def pci_from_text(address: str) -> str:
    """One place for every spelling: 0000:9b:00, 0000:9b:00.0 and 00000000:9B:00.0."""
    domain, bus, device = address.partition(".")[0].split(":")
    return pci(int(domain, 16), int(bus, 16), int(device, 16))


def on_node(node: str, place: str) -> str:
    return f"{node}/{place}" if place else node
