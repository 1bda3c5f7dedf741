"""A node's devices as tables: negotiated beside expected, errors, latency and temperature."""

from collections.abc import Callable
from typing import NamedTuple

from harbor_slurm.model.health import DeviceHealth, NodeHealth
from harbor_slurm.model.readings import reading
from harbor_slurm.render.grid import NOTHING, grid
from harbor_slurm.render.text import natural

_ERRORS = {
    "ecc.uncorrectable": "uncorrectable ECC",
    "ecc.correctable": "corrected ECC",
    "pcie.replays": "replays",
    "pcie.aer_correctable": "AER",
    "pcie.aer_nonfatal": "non-fatal AER",
    "pcie.aer_fatal": "fatal AER",
    "nvlink.crc_errors": "NVLink CRC",
    "nvlink.replays": "NVLink replays",
    "nvlink.recoveries": "NVLink recoveries",
    "ib.link_downed": "link drops",
    "net.link_downed": "link drops",
    "ib.symbol_errors": "symbol",
    "ib.receive_errors": "receive",
    "ib.discards": "discards",
    "net.crc_errors": "CRC",
    "net.fec_uncorrected": "FEC",
    "net.drops": "drops",
    "net.pause_storms": "pause storms",
    "storage.timeouts": "timeouts",
    "drive.media_errors": "media",
    "host.memory_corrected": "corrected memory",
    "host.memory_uncorrected": "uncorrected memory",
    "host.oom_kills": "OOM kills",
}
Cell = Callable[[DeviceHealth], str]


class Table(NamedTuple):
    """The devices of one kind."""

    head: list[str]  # the kind of device, "State", then the readings
    rows: list[list[str]]
    note: str


def _compared(*names: str, between: str = " ") -> Cell:
    """Returns a cell that shows each reading, with its expected value where that differs."""

    def compared(device: DeviceHealth, name: str) -> str:
        show, value, expected = reading(name).show, device.readings[name], device.expected.get(name)
        if expected is None or expected == value:
            return show(value)
        return f"{show(value)} ({'of' if reading(name).rated else 'usually'} {show(expected)})"

    return lambda device: between.join(compared(device, name) for name in names if name in device.readings) or NOTHING


def _expected(*names: str, between: str = " ") -> Cell:
    return lambda device: (
        between.join(reading(name).show(device.expected[name]) for name in names if name in device.expected) or NOTHING
    )


def _plain(*names: str, between: str = " ") -> Cell:
    return lambda device: (
        between.join(reading(name).show(device.readings[name]) for name in names if name in device.readings) or NOTHING
    )


def _label(*keys: str) -> Cell:
    return lambda device: " ".join(str(device.labels[key]) for key in keys if key in device.labels) or NOTHING


def _errors(device: DeviceHealth) -> str:
    counted = [name for name in _ERRORS if name in device.readings]
    stuck = [f"{_ERRORS[name]} saturated" for name in counted if device.readings[name] == reading(name).ceiling]
    risen = [f"{rise:,.0f} {_ERRORS[name]}" for name in counted if (rise := device.risen.get(name))]
    return ", ".join(risen + stuck) or ("none" if counted else NOTHING)


def _port(device: DeviceHealth) -> str:
    up = device.readings.get("ib.up", device.readings.get("net.up"))
    rate = _plain("ib.rate", "net.rate")(device)
    return NOTHING if up is None else rate if up else "init" if device.readings.get("ib.unconfigured") else "down"


def tables(node: NodeHealth) -> list[str]:
    """Returns the text of a table for each kind of device that the node has."""
    return ["\n".join(filter(None, [*grid(head, rows), note])) for head, rows, note in cells(node)]


def cells(node: NodeHealth) -> list[Table]:
    """Returns the tables' cells, for a terminal or the panel to lay out."""
    by_id = {device.part: device for device in node.devices}

    def of_its_link(cell: Cell) -> Cell:
        return lambda device: cell(by_id[device.via]) if device.via in by_id else NOTHING

    link, rated = _plain("pcie.width", "pcie.speed"), _expected("pcie.width", "pcie.speed")
    layouts: list[tuple[str, tuple[str, ...], dict[str, Cell]]] = [
        ("GPU", ("gpu",), {
            "PCI": _label("pci"), "PCIe": link, "Rated": rated, "NVLinks": _compared("nvlink.active"),
            "Core": _plain("gpu.temperature"), "Memory": _plain("gpu.memory_temperature"),
            "Power": _plain("gpu.power", "gpu.power_limit", between=" / "), "New errors": _errors,
        }),
        ("NIC", ("nic",), {
            "Layer": _label("layer"), "Link": _port, "Rated": _expected("ib.rate", "net.rate"),
            "PCIe": of_its_link(_compared("pcie.width", "pcie.speed")),
            "Cabled to": lambda device: device.cabled_to or NOTHING, "New errors": _errors,
        }),
        ("Switch port", ("switch-port",), {"Waiting": _plain("ib.wait_rate"), "New errors": _errors}),
        ("Storage", ("mount", "drive"), {
            "What": _label("model", "server"),
            "PCIe": of_its_link(_compared("pcie.width")), "Read": _compared("storage.read_latency"),
            "Write": _plain("storage.write_latency"), "Reading": _plain("storage.read_rate"),
            "Temp": _plain("drive.temperature"), "Spare": _plain("drive.spare"), "New errors": _errors,
        }),
        ("PCIe hop", ("pcie-port", "adapter", "drive-link"), {"PCIe": link, "Rated": rated, "New errors": _errors}),
        ("Sensor", ("inlet", "fan", "supply", "sensor"), {
            "Reading": _plain("sensor.temperature", "sensor.fan_speed", "sensor.fan_duty", "sensor.power"),
        }),
        ("Host", ("node",), {
            "I/O pressure": _plain("host.io_pressure"), "CPU pressure": _plain("host.cpu_pressure"),
            "Memory pressure": _plain("host.memory_pressure"), "Throttled": _plain("host.throttled_share"),
            "Clock": _plain("host.clock_offset"), "New errors": _errors,
        }),
    ]  # fmt: skip
    filled = []
    for title, kinds, columns in layouts:
        devices = sorted(
            (device for device in node.devices if device.kind in kinds),
            key=lambda device: (device.kind, natural(device.name)),
        )
        shown = [device for device in devices if _worth_a_row(device, node)]
        rows = [
            [
                device.name if device.kind != "node" else node.node,
                device.state,
                *(cell(device) for cell in columns.values()),
            ]
            for device in shown
        ]
        rest = len(devices) - len(shown) if title == "Sensor" else 0
        if rows or rest:
            note = f"{rest} {'more ' if rows else ''}sensors read within their limits" if rest else ""
            filled.append(Table([title, "State", *columns], rows, note))
    return filled


def _worth_a_row(device: DeviceHealth, node: NodeHealth) -> bool:
    """Leaves out the sensors and PCIe hops that show no trouble. A node has dozens, which `--json` lists."""
    if device.kind in ("pcie-port", "adapter", "drive-link", "fan", "sensor"):
        return device.state not in ("healthy", "unknown") or any(device.risen.values())
    return device.kind != "node" or bool(device.readings)
