"""The parts that only events tell of, such as an adapter or a mount that the kernel names."""

from collections.abc import Iterable

from harbor_slurm.model import locations
from harbor_slurm.model.records import Event, Link, Part, Scalar

_OF_A_GPU = ("kernel.xid", "kernel.gpu_")
_OF_AN_AMD_GPU = "kernel.amdgpu_"
_KINDS = {"pci": "pci-device", "port": "pcie-port"}


def add_from_events(parts: dict[str, Part], events: Iterable[Event]) -> list[str]:
    """Adds the parts that the events are on, and returns the ids that were new. Ids leave out the node's name."""
    new = []
    for event in events:
        kind, _, label = event.part.partition("/")
        if event.part not in parts:
            attrs: dict[str, Scalar] = (
                {"pci": label if "." in label else f"{label}.0"} if "pci" in event.fields or kind == "pci" else {}
            )
            kind = str(event.fields.get("kind", kind)) if kind == "sensor" else _KINDS.get(kind, kind)
            parts[event.part] = Part(event.part, kind, attrs)
            new.append(event.part)
        if event.part in new and event.name.startswith(_OF_A_GPU):
            parts[event.part].kind = "gpu"
        driver = "amdgpu" if event.name.startswith(_OF_AN_AMD_GPU) else event.fields.get("driver")
        if event.part in new and event.part.startswith("pci/") and driver in ("nvidia", "amdgpu"):
            parts[event.part].kind = "gpu"
            parts[event.part].attrs["driver"] = driver
        if event.part in new and "name" in event.fields:
            parts[event.part].attrs["name"] = event.fields["name"]
    return new


def file_systems(node: str, parts: Iterable[Part]) -> tuple[list[Part], list[Link]]:
    """Returns the file systems behind a node's mounts, which other nodes may share, and the links to them."""
    servers = {part.id: str(part.attrs.get("server", part.device)) for part in parts if part.kind == "mount"}
    mounts = {mount: Part(f"fs/{server}", "fs", {"name": server}) for mount, server in servers.items()}
    return list(mounts.values()), [
        Link(locations.on_node(node, mount), "mounts", fs.id) for mount, fs in mounts.items()
    ]
