"""Remembers the devices that this node has shown, so that one which vanishes is noticed."""

from typing import Any

from msgspec import Struct, field

from harbor_slurm.collectors import pcie
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.backend import BACKENDS, BY_SOURCE
from harbor_slurm.model import locations
from harbor_slurm.model.readings import RATED, READINGS
from harbor_slurm.model.records import Link, Part, Scalar

_OUR_DRIVERS = ("", *(backend.driver for backend in BACKENDS))
_WHEN_GONE: dict[tuple[str, str], dict[str, float]] = {  # any other part that leaves is forgotten
    ("nic", "rdma"): {"ib.up": 0, "ib.unconfigured": 0},
    ("drive", "nvme"): {"drive.missing": 1},
}


class Device(Struct):
    """What is known of the part at one location. Its fields are a stored format."""

    kind: str
    attrs: dict[str, Scalar] = {}
    seen_by: list[str] = []  # sources, in this boot
    best: dict[str, float] = {}  # this part's best rated readings, in any boot
    better: dict[str, float] = {}  # what the last reading had above that

    def learn(self, name: str, value: float) -> None:
        """Updates the best value of a reading.

        A rise counts once it has been read twice running, except for a link's speed, which may peak only once under
        load.
        """
        before = self.better.pop(name, None)
        if name not in self.best or (READINGS[name].rests and value > self.best[name]):
            self.best[name] = value
        elif value > self.best[name]:
            self.better[name] = value
            self.best[name] = self.best[name] if before is None else min(before, value)


class Inventory(Struct):
    """The node's devices by location, and what else it keeps between readings. Its fields are a stored format."""

    boot: str
    devices: dict[str, Device] = {}
    links: list[Link] = []
    enumeration: list[str | int] | None = field(default=None, name="roll")  # the GPU driver's
    memos: dict[str, dict[str, Any]] = {}  # what each source wants to know at its next reading
    scheduler_config: str = field(default="", name="slurm_conf")  # its path, as the last hook had it
    most_given: int = 0  # the highest of the scheduler's GPU ids in this boot, plus one
    bus_was_read: bool = False  # in this boot

    def enter_boot(self, boot: str) -> None:
        """Forgets what holds for one boot only, if this is a new one."""
        if boot != self.boot:
            self.boot, self.enumeration, self.links = boot, None, []
            self.most_given, self.bus_was_read = 0, False
            for device in self.devices.values():
                device.seen_by = []

    def gpus(self) -> list[str]:
        """Returns the GPUs' locations in PCI order: lost ones too, but none that is given to a virtual machine."""
        return sorted(
            location
            for location, device in self.devices.items()
            if device.kind == "gpu" and device.seen_by and device.attrs.get("driver", "") in _OUR_DRIVERS
        )

    def needs_a_driver(self) -> bool:
        """Returns whether the node has GPUs, even if the wrong driver has taken them all."""
        return bool(self.gpus() or self.devices.get(locations.DRIVER, Device("driver")).seen_by)

    def parts(self) -> list[Part]:
        """Returns the parts for a bundle: the node, its driver, its GPUs and all else seen in this boot."""
        gpus = self.gpus()
        own = {locations.NODE: "node"} | ({locations.DRIVER: "driver"} if self.needs_a_driver() else {})
        parts = [Part(location, kind, self.devices.get(location, Device(kind)).attrs) for location, kind in own.items()]
        for index, location in enumerate(gpus):
            labels = {key: value for key, value in self.devices[location].attrs.items() if value != ""}
            if location.startswith("pci/"):
                labels |= {"index": index, "pci": f"{location.removeprefix('pci/')}.0"}
            parts.append(Part(location, "gpu", labels))
        if locations.GPU_SET in self.devices and (
            models := [part.attrs["model"] for part in parts[1:] if "model" in part.attrs]
        ):
            self.devices[locations.GPU_SET].attrs["model"] = f"{parts[0].attrs.get('chassis', '')} {models[0]}".strip()
        others = [
            (location, device)
            for location, device in self.devices.items()
            if location not in (locations.NODE, locations.DRIVER)
        ]
        return parts + [
            Part(location, device.kind, device.attrs)
            for location, device in others
            if device.kind != "gpu" and device.seen_by
        ]

    def all_links(self) -> list[Link]:
        return self.links + [Link(location, "via", locations.DRIVER) for location in self.gpus()]

    def update(self, sample: Sample, confined: bool = False) -> None:
        """Learns from a sample, and adds to it the parts that have gone missing.

        A `confined` process is in a job's cgroup and sees only that job's GPUs, so a missing one proves nothing.
        """
        for location in sample.enumeration or ():
            if isinstance(location, str):
                self.add_device(location, "gpu", {}, sample.source)
        for location, (kind, attrs) in sample.parts.items():
            self.add_device(location, kind, attrs, sample.source)
        if not {(link.a, link.relation, link.b) for link in self.links if sample.links}.issuperset(sample.links):
            # A part has one link of each relation, so a moved cable replaces its old link.
            self.links = list(
                (
                    {(link.a, link.relation): link for link in self.links}
                    | {new[:2]: Link(*new) for new in sample.links}
                ).values()
            )
        if sample.whole:
            self._note_absent_parts(sample)
        if sample.enumeration is not None:
            self.bus_was_read |= sample.source == pcie.SOURCE
            self._note_missing_gpus(sample, sample.enumeration, confined)
            self._count_gpus(sample, confined)
        if sample.memo or (sample.whole and sample.source in self.memos):
            self.memos[sample.source] = sample.memo
        for location, values in sample.values.items():
            for name in RATED.intersection(values) if location in self.devices else ():
                self.devices[location].learn(name, values[name])

    def forget(self, unwanted: list[str]) -> None:
        self.devices = {location: device for location, device in self.devices.items() if location not in unwanted}
        self.links = [link for link in self.links if link.a not in unwanted and link.b not in unwanted]

    def _note_absent_parts(self, sample: Sample) -> None:
        """Reports, or else forgets, the parts that this source showed before and shows no more."""
        # Bonding a card's ports leaves one RDMA device for them all.
        bonded = {str(attrs.get("pci"))[:-2] for _, attrs in sample.parts.values() if "bond" in str(attrs.get("name"))}
        unwanted = []
        for location, device in self.devices.items():
            if sample.source in device.seen_by and location not in sample.parts and device.kind != "gpu":
                values = _WHEN_GONE.get((device.kind, sample.source))
                if values and str(device.attrs.get("pci"))[:-2] not in bonded:
                    sample.values[location] = dict(values)
                else:
                    device.seen_by.remove(sample.source)
                    unwanted += [] if device.seen_by else [location]
        if unwanted:
            self.forget(unwanted)

    def _count_gpus(self, sample: Sample, confined: bool) -> None:
        """Adds the number of GPUs to the sample, so that one which is absent after a reboot is noticed too."""
        gpus = [device for device in self.devices.values() if device.kind == "gpu"]
        present = sum(bool(device.seen_by) for device in gpus)
        on_the_bus = any("pci_device" in device.attrs for device in gpus)
        if sample.parts or not present:
            if on_the_bus if sample.source == pcie.SOURCE else present and not on_the_bus and not confined:
                self.add_device(locations.GPU_SET, "gpu-set", {}, sample.source)
                sample.values[locations.GPU_SET] = {"gpu.count": present}

    def add_device(self, location: str, kind: str, attrs: dict[str, Scalar], source: str) -> None:
        """Notes that a source has seen this part. A different part in the same location starts a new history."""
        device = self.devices.setdefault(location, Device(kind))
        for identity in ("uuid", "pci_device"):
            if identity in attrs and device.attrs.get(identity, attrs[identity]) != attrs[identity]:
                device.best, device.better = {}, {}  # another part sits here now
                device.attrs = {key: device.attrs[key] for key in ("driver",) if key in device.attrs}
        device.kind = kind
        device.attrs.update(attrs)
        if source not in device.seen_by:
            device.seen_by.append(source)

    def _note_missing_gpus(self, sample: Sample, enumeration: list[str | int], confined: bool) -> None:
        """Adds a fault or a gap for each known GPU that is not in the sample's enumeration."""
        errors = {index: entry for index, entry in enumerate(enumeration) if isinstance(entry, int)}
        backend = BY_SOURCE.get(sample.source)  # None for sysfs, whose enumeration has no errors
        if backend and not confined:
            self.enumeration = enumeration
        if backend and errors and len(self.gpus()) < len(enumeration):
            # Neither sysfs nor the past says where these sit, so the driver's index is all the name they have.
            for index in list(errors)[: len(enumeration) - len(self.gpus())]:
                self.add_device(f"unplaced/{index}", "gpu", {"index": index}, sample.source)
        elif backend and not errors:
            self.devices = {key: device for key, device in self.devices.items() if not key.startswith("unplaced/")}
        gpus = self.gpus()
        faults = {index: backend.fault_of(code) for index, code in errors.items()} if backend else {}
        for index, location in enumerate(gpus):
            if location in enumeration or (sample.asked is not None and location not in sample.asked):
                continue
            if faults and len(enumeration) == len(gpus):
                fault = faults.get(index, next(iter(faults.values())))
            else:
                was_shown = sample.source in self.devices[location].seen_by and not (backend and confined)
                fault = "gpu.lost" if was_shown and set(faults.values()) <= {"gpu.lost"} else None
            if fault:
                sample.values.setdefault(location, {})[fault] = 1
            elif backend:
                sample.gap(location, "gpu.lost", f"{backend.label} does not show this GPU to Harbor")
