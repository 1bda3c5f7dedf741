"""The devices that this node has shown, so that one which vanishes is missed."""

from typing import Any

from msgspec import Struct

from harbor_slurm.collectors import pcie
from harbor_slurm.collectors.sample import Sample
from harbor_slurm.gpus.nvidia import nvml
from harbor_slurm.gpus.nvidia.codes import REFUSALS
from harbor_slurm.gpus.nvidia.nvml_calls import LOST_ERRORS
from harbor_slurm.model import locations
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Link, Part, Scalar

_RATED = {name for name, reading in READINGS.items() if reading.rated}
_OUR_DRIVERS = ("", "nvidia")
_WHEN_GONE: dict[tuple[str, str], dict[str, float]] = {  # any other part that leaves is forgotten
    ("nic", "rdma"): {"ib.up": 0, "ib.unconfigured": 0},
    ("drive", "nvme"): {"drive.missing": 1},
}


class Device(Struct):
    kind: str
    attrs: dict[str, Scalar] = {}
    seen_by: list[str] = []  # sources, in this boot
    best: dict[str, float] = {}  # the occupant's best rated readings, in any boot
    better: dict[str, float] = {}  # what the last reading had above that

    def learn(self, name: str, value: float) -> None:
        """A rise counts once it has been read twice running. A link's top speed may show only once, under load."""
        before = self.better.pop(name, None)
        if name not in self.best or (READINGS[name].rests and value > self.best[name]):
            self.best[name] = value
        elif value > self.best[name]:
            self.better[name] = value
            self.best[name] = self.best[name] if before is None else min(before, value)


class Inventory(Struct):
    boot: str
    devices: dict[str, Device] = {}
    links: list[Link] = []
    roll: list[str | int] | None = None  # NVML's
    memos: dict[str, dict[str, Any]] = {}  # what each source wants to know at its next reading
    slurm_conf: str = ""  # as the last hook had it
    most_given: int = 0  # the highest of Slurm's GPU ids in this boot, plus one
    bus_was_read: bool = False  # in this boot

    def enter_boot(self, boot: str) -> None:
        if boot != self.boot:
            self.boot, self.roll, self.links = boot, None, []
            self.most_given, self.bus_was_read = 0, False
            for device in self.devices.values():
                device.seen_by = []

    def gpus(self) -> list[str]:
        """In PCI order, which is NVML's, lost ones included. A GPU handed to a virtual machine is not ours."""
        return sorted(
            place
            for place, device in self.devices.items()
            if device.kind == "gpu" and device.seen_by and device.attrs.get("driver", "") in _OUR_DRIVERS
        )

    def needs_a_driver(self) -> bool:
        """Also where nouveau has taken every GPU."""
        return bool(self.gpus() or self.devices.get(locations.DRIVER, Device("driver")).seen_by)

    def parts(self) -> list[Part]:
        gpus = self.gpus()
        own = {locations.NODE: "node"} | ({locations.DRIVER: "driver"} if self.needs_a_driver() else {})
        parts = [Part(place, kind, self.devices.get(place, Device(kind)).attrs) for place, kind in own.items()]
        for index, place in enumerate(gpus):
            labels = {key: value for key, value in self.devices[place].attrs.items() if value != ""}
            if place.startswith("pci/"):
                labels |= {"index": index, "pci": f"{place.removeprefix('pci/')}.0"}
            parts.append(Part(place, "gpu", labels))
        if locations.GPU_SET in self.devices and (
            models := [part.attrs["model"] for part in parts[1:] if "model" in part.attrs]
        ):
            self.devices[locations.GPU_SET].attrs["model"] = f"{parts[0].attrs.get('chassis', '')} {models[0]}".strip()
        others = [
            (place, device) for place, device in self.devices.items() if place not in (locations.NODE, locations.DRIVER)
        ]
        return parts + [
            Part(place, device.kind, device.attrs)
            for place, device in others
            if device.kind != "gpu" and device.seen_by
        ]

    def all_links(self) -> list[Link]:
        return self.links + [Link(place, "via", locations.DRIVER) for place in self.gpus()]

    def update(self, sample: Sample, confined: bool = False) -> None:
        """Learns from a sample, and adds to it the GPUs that failed to answer the roll call."""
        for place in sample.roll or ():
            if isinstance(place, str):
                self.meet(place, "gpu", {}, sample.source)
        for place, (kind, attrs) in sample.parts.items():
            self.meet(place, kind, attrs, sample.source)
        if not {(link.a, link.relation, link.b) for link in self.links if sample.links}.issuperset(sample.links):
            # A cable that was moved leads to one place still.
            self.links = list(
                ({(x.a, x.relation): x for x in self.links} | {f[:2]: Link(*f) for f in sample.links}).values()
            )
        if sample.whole:
            self._part_with_the_absent(sample)
        if sample.roll is not None:
            self.bus_was_read |= sample.source == pcie.SOURCE
            self._miss(sample, sample.roll, confined)
            self._count_gpus(sample, confined)
        if sample.memo or (sample.whole and sample.source in self.memos):
            self.memos[sample.source] = sample.memo
        for place, values in sample.values.items():
            for name in _RATED.intersection(values) if place in self.devices else ():
                self.devices[place].learn(name, values[name])

    def forget(self, unwanted: list[str]) -> None:
        self.devices = {place: device for place, device in self.devices.items() if place not in unwanted}
        self.links = [link for link in self.links if link.a not in unwanted and link.b not in unwanted]

    def _part_with_the_absent(self, sample: Sample) -> None:
        # Bonding a card's ports leaves one RDMA device for them all.
        bonded = {str(attrs.get("pci"))[:-2] for _, attrs in sample.parts.values() if "bond" in str(attrs.get("name"))}
        unwanted = []
        for place, device in self.devices.items():
            if sample.source in device.seen_by and place not in sample.parts and device.kind != "gpu":
                values = _WHEN_GONE.get((device.kind, sample.source))
                if values and str(device.attrs.get("pci"))[:-2] not in bonded:
                    sample.values[place] = dict(values)
                else:
                    device.seen_by.remove(sample.source)
                    unwanted += [] if device.seen_by else [place]
        if unwanted:
            self.forget(unwanted)

    def _count_gpus(self, sample: Sample, confined: bool) -> None:
        """So that one which is absent after a reboot is missed too."""
        gpus = [device for device in self.devices.values() if device.kind == "gpu"]
        present = sum(bool(device.seen_by) for device in gpus)
        on_the_bus = any("pci_device" in device.attrs for device in gpus)
        if sample.parts or not present:
            if on_the_bus if sample.source == pcie.SOURCE else present and not on_the_bus and not confined:
                self.meet(locations.GPU_SET, "gpu-set", {}, sample.source)
                sample.values[locations.GPU_SET] = {"gpu.count": present}

    def meet(self, place: str, kind: str, attrs: dict[str, Scalar], source: str) -> None:
        device = self.devices.setdefault(place, Device(kind))
        for identity in ("uuid", "pci_device"):
            if identity in attrs and device.attrs.get(identity, attrs[identity]) != attrs[identity]:
                device.best, device.better = {}, {}  # another part sits here now
                device.attrs = {key: device.attrs[key] for key in ("driver",) if key in device.attrs}
        device.kind = kind
        device.attrs.update(attrs)
        if source not in device.seen_by:
            device.seen_by.append(source)

    def _miss(self, sample: Sample, roll: list[str | int], confined: bool) -> None:
        errors = {index: entry for index, entry in enumerate(roll) if isinstance(entry, int)}
        from_nvml = sample.source == nvml.SOURCE
        if from_nvml and not confined:
            self.roll = roll
        if from_nvml and errors and len(self.gpus()) < len(roll):
            # Neither sysfs nor the past says where these sit, so NVML's index is all the name they have.
            for index in list(errors)[: len(roll) - len(self.gpus())]:
                self.meet(f"unplaced/{index}", "gpu", {"index": index}, sample.source)
        elif from_nvml and not errors:
            self.devices = {
                place: device for place, device in self.devices.items() if not place.startswith("unplaced/")
            }
        gpus = self.gpus()
        for index, place in enumerate(gpus):
            if place in roll or (sample.asked is not None and place not in sample.asked):
                continue
            known = sample.source in self.devices[place].seen_by
            if errors and len(roll) == len(gpus):
                code = errors.get(index, next(iter(errors.values())))
                if from_nvml and code in REFUSALS:
                    sample.values.setdefault(place, {})[REFUSALS[code]] = 1
                    continue
                lost = code in LOST_ERRORS
            else:
                lost = known and not (from_nvml and confined) and set(errors.values()) <= set(LOST_ERRORS)
            if lost:
                sample.values.setdefault(place, {})["gpu.lost"] = 1
            elif from_nvml:
                sample.gap(place, "gpu.lost", "NVML does not show this GPU to Harbor")
