"""Lays a simulated machine out as the files of /sys and /proc, and as what its stand-in tools print."""

import json
import os
import struct
from functools import cache

from harbor_slurm.simulator.hardware import Gpu, Hardware
from harbor_slurm.simulator.parts import Adapter, Files, PcieLink

SLURMS_CGROUP = "sys/fs/cgroup/system.slice/slurmstepd.scope"
GTS = {1: 2.5, 2: 5.0, 3: 8.0, 4: 16.0, 5: 32.0, 6: 64.0}
Sections = dict[str, tuple[object, Files]]  # by PCI function: its state, and its files as last laid out
_relative = cache(os.path.relpath)


class Tree:
    """The files, links and tools' answers of a machine as it is now. Paths are from the machine's folder."""

    def __init__(self, machine: Hardware, sections: Sections) -> None:
        self.files: Files = {}
        self.links: dict[str, str] = {}
        self.answers: dict[str, str] = {}  # by command line
        self._sections = sections
        self.files["root/proc/uptime"] = f"{machine.uptime:.2f} 0.00"
        for index, gpu in enumerate(machine.gpus):
            self._gpu(machine, index, gpu)
        if machine.fitted_out:
            self._neighbours(machine)
            self._drives(machine)
            self._mounts(machine)
            self._host(machine)

    def _put(self, folder: str, files: Files) -> None:
        self.files |= {f"root/{folder}/{name}": value for name, value in files.items()}

    def _link(self, path: str, target: str) -> None:
        self.links[f"root/{path}"] = _relative(target, path.rpartition("/")[0])

    def _function(self, path: str, link: PcieLink, vendor: str, device: str, pci_class: str = "0x060400") -> None:
        state = (*vars(link).values(), vendor, device, pci_class)
        if path not in self._sections or self._sections[path][0] != state:
            files = link.files() | {"vendor": vendor, "device": device, "class": pci_class}
            self._sections[path] = state, {f"root/{path}/{name}": value for name, value in files.items()}
        self.files |= self._sections[path][1]
        self._link(f"sys/bus/pci/devices/{path.rpartition('/')[2]}", path)

    def _gpu(self, machine: Hardware, index: int, gpu: Gpu) -> None:
        def address(bus: int, function: int = 0) -> str:
            return f"{gpu.domain:04x}:{bus:02x}:{gpu.device:02x}.{function}"

        above = f"sys/devices/pci{gpu.domain:04x}:00"
        if machine.fitted_out:  # a switch joins each GPU and its adapter
            self._function(above := f"{above}/{address(gpu.bus - 3)}", PcieLink(), "0x8086", "0x352a")
            self._function(above := f"{above}/{address(gpu.bus - 2)}", gpu.uplink, "0x1000", "0xc030")
        ports = [f"{above}/{address(gpu.bus - 1, function)}" for function in (1, 2)]
        top = GTS[gpu.max_generation]
        self._function(
            ports[0], PcieLink(gpu.max_width, top, gpu.max_width, top, gpu.port_aer_correctable), "0x1000", "0xc030"
        )
        if gpu.lost != "unplugged":
            link = PcieLink(63 if gpu.lost else gpu.width, GTS[gpu.generation], gpu.max_width, top, gpu.aer_correctable)
            self._function(device := f"{ports[0]}/{gpu.address}.0", link, "0x10de", "0x2330", gpu.pci_class)
            self.files |= {f"root/{device}/current_link_speed": "Unknown"} if gpu.lost else {}
            self.files[f"root/{device}/numa_node"] = index // 4
            if gpu.driver:
                self._link(f"{device}/driver", f"sys/bus/pci/drivers/{gpu.driver}")
        for adapter in machine.adapters[index : index + 1]:
            self._function(ports[1], PcieLink(), "0x1000", "0xc030")
            for port in ports:
                self.files[f"root/{port}/config"] = bytes(0x100) + struct.pack(
                    "<IHH", 0x1000D, 0x1F, 0x1D * machine.acs
                )
            self._function(device := f"{ports[1]}/{address(gpu.bus + 1)}", adapter.link, "0x15b3", "0x1021", "0x020700")
            self._put(folder := f"{device}/infiniband/{adapter.name}", adapter.files())
            self._link(f"{folder}/device", device)
            self._link(f"sys/class/infiniband/{adapter.name}", folder)
            self.files |= {f"root/{device}/net/{adapter.interface}/type": 1} if adapter.layer == "Ethernet" else {}
            self.answers |= adapter.answers(sum(adapter.layer == "InfiniBand" for adapter in machine.adapters) == 1)

    def _neighbours(self, machine: Hardware) -> None:
        def neighbour(adapter: Adapter) -> object:
            chassis = {
                "id": [{"value": f"02:00:00:00:00:{adapter.switch:02x}"}],
                "name": [{"value": f"leaf{adapter.switch}"}],
            }
            return {
                "name": adapter.interface,
                "chassis": [chassis],
                "port": [{"id": [{"value": f"swp{adapter.switch_port}"}]}],
            }

        linked = [adapter for adapter in machine.adapters if adapter.layer == "Ethernet" and adapter.state == "up"]
        self.answers["lldpctl -f json0"] = json.dumps({"lldp": [{"interface": list(map(neighbour, linked))}]})

    def _drives(self, machine: Hardware) -> None:
        for index, drive in enumerate(machine.drives):
            self._function(port := f"sys/devices/pci0000:00/0000:00:{index + 1:02x}.0", PcieLink(), "0x8086", "0x352a")
            self._function(device := f"{port}/0000:{index + 1:02x}:00.0", drive.link, "0x144d", "0xa80a", "0x010802")
            labels: Files = {"model": "SIMULATED NVMe", "serial": drive.serial, "firmware_rev": "1.0", "state": "live"}
            self._put(folder := f"{device}/nvme/{drive.name}", labels)
            self._link(f"{folder}/device", device)
            self._link(f"sys/class/nvme/{drive.name}", folder)
            self.answers[f"nvme smart-log {drive.name} -o json"] = json.dumps(drive.health)
        self.files["root/proc/diskstats"] = "\n".join(
            f"259 0 {drive.name}n1 90 0 720 9 40 0 320 8 0 17 17" for drive in machine.drives
        )

    def _mounts(self, machine: Hardware) -> None:
        self.files["root/proc/self/mountstats"] = "".join(mount.statistics() for mount in machine.mounts)
        lines = [f"40 1 0:50 / {nfs_mount.path} rw - nfs4 {nfs_mount.export} rw" for nfs_mount in machine.mounts]
        self.files["root/proc/self/mountinfo"] = "\n".join([*machine.other_mounts, *lines])
        self.files |= {} if machine.fstab is None else {"root/etc/fstab": machine.fstab}

    def _host(self, machine: Hardware) -> None:
        counts = machine.host
        self.files |= {
            "root/sys/class/dmi/id/product_name": "Simulated HGX",
            "root/proc/vmstat": f"oom_kill {counts['oom_kill']}",
        }
        self._put("sys/devices/system/edac/mc/mc0", {name: counts[name] for name in ("ce_count", "ue_count")})
        self.files |= {f"root/sys/devices/system/node/node{n}/cpulist": f"{56 * n}-{56 * n + 55}" for n in (0, 1)}
        self.files[f"root/{SLURMS_CGROUP}/system/cgroup.procs"] = ""
        for job, own in machine.jobs.items():
            usage = f"usage_usec {int(own.used_seconds * 1e6)}"
            self._put(f"{SLURMS_CGROUP}/job_{job}", {"cpuset.cpus.effective": own.cpus, "cpu.stat": usage})
        throttles = ("package_throttle_count", "package_throttle_total_time_ms")
        self._put("sys/devices/system/cpu/cpu0/thermal_throttle", {name: counts[name] for name in throttles})
        for resource in ("io", "cpu", "memory"):
            self.files[f"root/proc/pressure/{resource}"] = (
                f"some avg10=0.00 avg60=0.00 avg300=0.00 total={counts[resource]}"
            )
        self.answers |= {
            "ipmitool sdr elist": machine.bmc.sensors(),
            "ipmitool sel elist last 64": "\n".join(machine.bmc.log),
        }
