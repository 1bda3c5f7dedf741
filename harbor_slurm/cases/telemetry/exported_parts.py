"""Finds the location of each device that an exporter shows: a known part, or a new one named as a collector would."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.model import locations
from harbor_slurm.model.records import Link, Part, Scalar
from harbor_slurm.parsers.tools import ipmitool
from harbor_slurm.telemetry.exported_devices import ExportedDevice
from harbor_slurm.telemetry.exporters import switch_key
from harbor_slurm.telemetry.selectors import words_of

SENSORS = ("fan", "supply", "inlet", "sensor")


def cables(record: NodeRecord) -> dict[tuple[str, str], str]:
    """Returns the location of each of the node's switch ports, by its switch's name or GUID and its port."""
    ports = {}
    for link in record.links:
        if link.relation == "in" and link.a.startswith(f"{link.b}/") and (switch := record.parts.get(link.b)):
            for name in (switch.device_id, switch.device or ""):
                ports[switch_key(name), link.a.removeprefix(f"{link.b}/")] = link.a
    return ports


def located(
    record: NodeRecord, devices: list[ExportedDevice], ignores: Callable[[str], bool]
) -> list[tuple[str, ExportedDevice]]:
    """Returns each device after its location, and adds the new parts to the record.

    The `far_end` readings of a switch port come as one more device, at the adapter.
    """
    _number_namesakes(devices)
    pairs: list[tuple[str, ExportedDevice]] = []
    for device in sorted(devices, key=lambda device: device.kind == "switch-port"):  # their labels may name an adapter
        if device.kind == "switch-port":
            pairs += _switch_port(record, device)
        elif not ignores(device.labels.get("name", "")) and (part := _part(record, device)):
            record.parts.setdefault(part.id, part)
            pairs.append((part.id, device))
    return pairs


def _number_namesakes(devices: list[ExportedDevice]) -> None:
    """Numbers the sensors that have the same name, such as `Temp`, as the parser of ipmitool's output does."""
    by_name = defaultdict(list)
    for device in devices:
        if "number" in device.labels and "name" in device.labels:
            by_name[device.source, device.labels["name"]].append(device)
    for (_, name), alike in by_name.items():
        alike.sort(key=lambda device: device.labels["number"].zfill(8))
        for position, device in enumerate(alike if len(alike) > 1 else (), 1):
            device.labels["name"] = f"{name} {position}"


def _part(record: NodeRecord, device: ExportedDevice) -> Part | None:
    if device.kind == "node":
        return record.parts[locations.NODE]
    if device.kind == "gpu":
        return _gpu(record, device.labels)
    if not (name := device.labels.get("name")):
        return None
    if device.kind in SENSORS:
        kind = ipmitool.kind_of(name, "degrees") if device.kind == "sensor" else device.kind
        return Part(locations.sensor(name), kind, {"name": name})
    attrs: dict[str, Scalar] = {key: device.labels[key] for key in ("name", "model", "server") if key in device.labels}
    if device.kind == "nic":
        name = attrs["name"] = f"{name}:{device.labels['port']}" if "port" in device.labels else name
        attrs["layer"] = "RDMA" if any(reading.startswith("ib.") for reading in device.readings) else "Ethernet"
    return _known(record, device.kind, [name]) or Part(f"{device.kind}/{name}", device.kind, attrs)


def _known(record: NodeRecord, kind: str, names: list[str]) -> Part | None:
    alike = (part for part in record.parts.values() if part.kind == kind)
    return next((part for part in alike if part.device in names or part.attrs.get("interface") in names), None)


def _gpu(record: NodeRecord, labels: dict[str, str]) -> Part | None:
    gpus, uuid = [part for part in record.parts.values() if part.kind == "gpu"], labels.get("uuid")
    if same := next((part for part in gpus if part.device_id == uuid), None):
        return same
    attrs: dict[str, Scalar] = {key: labels[key] for key in ("uuid", "model") if key in labels}
    attrs |= {"mig": "on"} if "mig" in labels else {}
    if (index := labels.get("index", "")).isdecimal():
        attrs["index"] = int(index)
    try:
        location = locations.pci_from_text(labels.get("pci", ""))
        attrs["pci"] = f"{location.removeprefix('pci/')}.0"
    except ValueError:
        same = next((part for part in gpus if part.attrs.get("index") == attrs.get("index", "")), None)
        location = same.id if same else f"gpu/{index or uuid}"
    there = record.parts.get(location)
    return None if there and there.device_id and uuid else Part(location, "gpu", attrs)  # another card sat there


def _switch_port(record: NodeRecord, device: ExportedDevice) -> Iterator[tuple[str, ExportedDevice]]:
    name, port = switch_key(device.labels.get("switch", "")), device.labels.get("port", "")
    if location := cables(record).get((name, port)):
        adapter = next((link.a for link in record.links if (link.relation, link.b) == ("cabled_to", location)), None)
    elif name and port:
        switch, location = locations.switch(name), locations.switch_port(name, port)
        named = _known(record, "nic", words_of(device.labels.get("peer", "")))
        adapter = named.id if named else None
        if location not in record.parts:
            record.parts[switch] = Part(switch, "switch", {"name": name})
            record.parts[location] = Part(location, "switch-port", {"name": f"{name} port {port}"})
            # A description is typed by a person, and stays when the cable moves.
            record.links += [Link(adapter or locations.NODE, "may_use", location), Link(location, "in", switch)]
    else:
        return
    yield location, device
    if adapter and device.far_end:
        yield adapter, ExportedDevice(device.source, "nic", device.lag, {}, device.scrapes, device.far_end)


def gpus_are_all_shown(record: NodeRecord) -> bool:
    """Whether the GPUs' number can be compared with the scheduler's, which under MIG counts slices."""
    gpus = [part for part in record.parts.values() if part.kind == "gpu"]
    whole = not any(part.attrs.get("mig") for part in gpus)
    return whole and Counter(part.attrs.get("index") for part in gpus) == Counter(range(len(gpus)))
