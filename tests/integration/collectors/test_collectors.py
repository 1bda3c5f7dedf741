"""The collectors on recorded trees and output, each read as its SOURCES.md says; and on synthetic ones, so labelled."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harbor_slurm import collectors
from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.orphan_processes import count_orphans
from harbor_slurm.agent.registry import COLLECTORS
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.collectors import ipmi, mounts, rdma
from harbor_slurm.collectors.access import Host, ToolFailed
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest, Sample
from harbor_slurm.config import Settings
from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import READINGS
from harbor_slurm.parsers.tools import cabling, gpfs, ib_diags, ipmitool, lldp, smart
from tests.support.exam import explained
from tests.support.node import LocalNode
from tests.support.site import outline


def read(name, root, **tools):
    return (
        next(entry for entry in COLLECTORS if entry.name == name)
        .make(Host(str(root), tools))
        .read(ReadRequest(), Watchdog())
    )


def put(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else str(text).encode())


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def unpack(archive, root):
    with tarfile.open(archive) as tar:
        tar.extractall(root, **({"filter": "tar"} if hasattr(tarfile, "tar_filter") else {}))


def findings(diagnosis):
    every = filter(None, (diagnosis["cause"], *diagnosis["suspects"], *diagnosis["also"]))
    return sorted(f"{finding['signature']} {finding['device']}" for finding in every)


@pytest.fixture
def bare(tmp_path, standin):
    """A machine with nothing but what the test puts under its root."""
    local = LocalNode(tmp_path, standin, gpus=0)
    local.root = local.machine.host_root
    return local


def test_a_new_collector_is_one_file(tmp_path):
    block = Path(collectors.__path__[0], "block.py").read_text().replace('"block"', '"novel"')
    (tmp_path / "novel.py").write_text(block.replace("every=", 'tools=("probe",), every='))
    program = f"""import harbor_slurm.collectors as folder; folder.__path__.append({str(tmp_path)!r})
from harbor_slurm.agent import registry; print(*registry.NAMES, *registry.TOOLS)"""
    known = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"novel", "probe", "block"} <= set(known)


@pytest.mark.parametrize("line", ["collectors: {impi: off}", "tools: {impi: /bin/true}"])
def test_a_misspelt_name_is_refused(bare, line):
    bare.configure(line)
    for command in ("check", "record"):
        assert "'impi' is none of" in bare.harbor(command, status=2).stderr


@pytest.mark.parametrize(
    "archive",
    [
        "fabric/sysfs-node-exporter",
        "fabric/sysfs-procfs",
        "fabric/sysfs-h100-infiniband",
        "platform/sysfs-edac-throttle",
        "storage/lustre-2.10-client",
    ],
)
def test_one_snapshot_of_a_recorded_tree_proves_no_fault(bare, samples, archive):
    unpack(samples / f"{archive}.tar.gz", bare.root)
    assert findings(bare.check(0)) == []


def test_infiniband_counters(tmp_path, samples):
    unpack(samples / "fabric/sysfs-node-exporter.tar.gz", tmp_path)
    sample = read("rdma", tmp_path)
    assert sample.values["nic/mlx4_0"]["net.sent_bytes"] == 14_933_760
    assert sample.values["nic/mlx4_0"]["ib.wait"] == READINGS["ib.wait"].ceiling
    assert "ib.symbol_errors" not in sample.values["nic/i40iw0"] and "nic/i40iw0" in [gap[0] for gap in sample.gaps]


def test_a_node_that_mixes_rates(tmp_path, samples):
    unpack(samples / "fabric/sysfs-h100-infiniband.tar.gz", tmp_path)
    values = read("rdma", tmp_path).values
    assert sorted(one["ib.rate"] for one in values.values()) == [200] + [400] * 8
    assert values["nic/mlx5_1"]["ib.link_downed"] == 255 and not any(
        "lifespan" in name for name in values["nic/mlx5_1"]
    )


def test_a_link_can_do_what_both_its_ends_can(tmp_path, samples):
    unpack(samples / "fabric/sysfs-node-exporter.tar.gz", tmp_path)
    link(tmp_path / "sys/class/nvme/nvme0/device", tmp_path / "sys/bus/pci/devices/0000:01:00.0")
    values = read("pcie-path", tmp_path).values["pci/0000:01:00"]
    assert (values["pcie.speed"], values["pcie.speed_max"]) == (8, 8)


@pytest.mark.parametrize(
    ("name", "expected", "rule"),
    [
        ("learn_good", [], ""),
        ("learn_ib_intf_operstate_down", [], ""),
        ("compute_samsung980pro-downgraded", ["pcie-adapter-slow mlx5_6"], ""),
        ("learn_stuck_ib_intf", ["port-unconfigured mlx5_6", "port-unconfigured mlx5_8"], ""),
        ("learn_ib_intf_bad_rate", [], ""),  # this node alone does not reveal it
        (
            "learn_ib_intf_bad_rate",
            ["port-below-rate"],
            "expected: [{reading: ib.rate, value: 200, model: InfiniBand}]",
        ),
    ],
)
def test_a_dgx_a100(bare, samples, name, expected, rule):
    for path, text in json.loads((samples / f"fabric/dgx-a100/{name}.json").read_text()).items():
        path = re.sub(r"^/sys/class/pci_bus/[^/]+/device/", "/sys/bus/pci/devices/", path)
        put(bare.root, {path[1:]: text})
    for kind in ("infiniband", "nvme"):
        for device in bare.root.glob(f"sys/bus/pci/devices/*/{kind}/*"):
            link(bare.root / "sys/class" / kind / device.name, device)
            link(device / "device", device.parent.parent)
    bare.configure(rule)
    found = [
        finding for finding in findings(bare.check(int(bool(expected)))) if "firmware" not in finding
    ]  # one card's differs
    assert (sorted({one.split()[0] for one in found}) if rule else found) == expected


@pytest.mark.parametrize("acs", [False, True])
def test_a_whole_hgx_h100_rebuilt_from_lspci(bare, samples, acs):
    """Sixteen of its functions say "downgraded", and ACS is on only off the GPUs' paths."""
    text = gzip.decompress((samples / "fabric/lspci-vvv-hgx-h100.txt.gz").read_bytes()).decode()
    folders = {}
    for address, title, body in re.findall(r"^([0-9a-f:.]{7}) (.*)\n((?:[ \t].*\n)*)", text, re.M):
        folder = folders.get(address[:2], bare.root / "sys/devices/pci0000:00") / f"0000:{address}"
        if below := re.search(r"secondary=(\w\w)", body):
            folders[below[1]] = folder
        on = "ACSCtl:" in body and (acs or bool(re.search(r"ACSCtl:\s+SrcValid\+", body)))
        files = {"config": bytes(0x100) + b"\x0d\0\1\0\x1f\0" + bytes([on, 0]), "device": title}
        files |= {"vendor": "0x10de", "class": "0x030200"} if title.startswith("3D") else {}
        for register, prefix in (("LnkCap", "max"), ("LnkSta", "current")):
            if found := re.search(rf"{register}:.*?Speed ([\d.]+)GT/s.*?Width x(\d+)", body):
                files |= {f"{prefix}_link_speed": f"{found[1]} GT/s PCIe", f"{prefix}_link_width": found[2]}
        put(folder, files)
        link(bare.root / "sys/bus/pci/devices" / folder.name, folder)
        if "Mellanox" in title or "Non-Volatile" in title:
            kind, name = ("infiniband", "mlx5_") if "Mellanox" in title else ("nvme", "nvme")
            device = bare.root / "sys/class" / kind / f"{name}{int(address[:2], 16)}{address[-1]}"
            put(device, {"ports/1/state": "4: ACTIVE"})
            link(device / "device", folder)
    diagnosis = bare.check(0)
    assert findings(diagnosis) == (["acs-in-the-way None"] if acs else [])
    assert sum("pcie.acs_redirects" in one for one in read("pcie-path", bare.root).values.values()) >= 16
    put(bare.root, {"proc/cpuinfo": "flags\t: fpu hypervisor"})
    assert findings(bare.check(0)) == []  # a virtual machine needs ACS


def port(root, name, address, files=(), **own):
    """Synthetic."""
    device = root / "sys/class/infiniband" / name
    put(
        device / "ports/1",
        {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand", **dict(files)},
    )
    put(root / "sys/devices/pci0000:00" / address, {"vendor": "0x15b3", **own})
    link(device / "device", root / "sys/devices/pci0000:00" / address)
    return device


def test_virtual_functions_nvswitch_managers_and_ignored_ports_are_never_read(tmp_path):
    port(tmp_path, "mlx5_0", "0000:05:00.0", vpd=b"\x82\0SMDL=SW_MNG\xff")
    port(tmp_path, "mlx5_1", "0000:05:00.1")  # the same card, which does not say so here
    port(tmp_path, "mlx5_2", "0000:18:00.2", physfn="")
    port(tmp_path, "mlx5_3", "0000:18:00.1")
    port(tmp_path, "mlx5_4", "0000:29:00.0")
    collector = rdma.RdmaCollector(Host(str(tmp_path), ignored=["mlx5_[4-9]"]))
    assert list(collector.read(ReadRequest(), Watchdog()).parts) == ["nic/0000:18:00.1"]


def test_every_port_of_a_newly_ignored_device_is_forgotten(tmp_path):
    put(port(tmp_path, "mlx4_0", "0000:18:00.0") / "ports/2", {"state": "4: ACTIVE"})
    (node_dir := NodeDir(str(tmp_path))).prepare()
    before = BundleBuilder(Settings(host_root=str(tmp_path)), node_dir)
    before.take(read("rdma", tmp_path))
    before.flushed()
    assert "nic/0000:18:00:2" in before.inventory.devices
    assert not BundleBuilder(Settings(host_root=str(tmp_path), ignore_devices=("mlx4_0",)), node_dir).inventory.devices


def test_a_process_that_has_exited_is_not_left_over(tmp_path):
    put(tmp_path, {"proc/7/comm": "python"})
    sample = Sample("nvml", 0)
    sample.processes, sample.values = {"gpu": [7, 8]}, {"gpu": {}}
    count_orphans(sample, {}, str(tmp_path))
    assert sample.values["gpu"] == {"gpu.leftover_processes": 1}


def test_a_port_whose_counters_fail_is_left_alone(tmp_path):
    device = port(tmp_path, "mlx5_0", "0000:18:00.0", {"counters/port_xmit_data": 7})
    for file in ("symbol_error", "link_downed", "link_error_recovery"):
        (device / "ports/1/counters" / file).mkdir()  # so that reading it fails
    first = read("rdma", tmp_path)
    shutil.rmtree(device / "ports/1/counters/symbol_error")
    second = rdma.RdmaCollector(Host(str(tmp_path))).read(ReadRequest(memo=first.memo), Watchdog())
    assert "net.sent_bytes" not in second.values["nic/0000:18:00"] and [gap[1] for gap in second.gaps] == ["counters"]


def test_a_down_ports_rate_and_efas_state_mean_nothing(tmp_path):
    port(tmp_path, "mlx5_0", "0000:18:00.0", {"state": "1: DOWN", "rate": "10 Gb/sec (4X)"})
    efa = {
        "link_layer": "Unknown",
        "hw_counters/tx_pkts": 9,
        "hw_counters/tx_bytes": 900,
        "hw_counters/retrans_pkts": 1,
    }
    port(tmp_path, "rdmap41s0", "0000:29:00.0", efa)
    assert list(read("rdma", tmp_path).values.values()) == [
        {"ib.up": 0, "ib.unconfigured": 0},
        {"net.sent_bytes": 900, "net.sent_packets": 9, "net.retransmits": 1},
    ]


def test_plain_ethernet_and_its_neighbour(tmp_path, samples):
    own = {"type": 1, "operstate": "up", "speed": 25000, "statistics/rx_crc_errors": 3, "statistics/rx_dropped": 9999}
    put(tmp_path / "sys/class/net/eth0", own)
    put(tmp_path, {"sys/devices/0000:03:00.0/vendor": "0x8086", "sys/class/net/docker0/type": 1})
    link(tmp_path / "sys/class/net/eth0/device", tmp_path / "sys/devices/0000:03:00.0")
    assert read("ethernet", tmp_path).values == {"nic/0000:03:00": {"net.crc_errors": 3, "net.up": 1, "net.rate": 25}}
    heard = read("lldp", tmp_path, lldpctl=["sh", "-c", f"cat {samples}/fabric/lldpctl/clnet36.json"])
    assert [attrs["name"] for _, attrs in heard.parts.values()] == ["CL-RLF233", "CL-RLF233 port FourHundredGigE1/0/98"]


def test_lldp_in_its_other_shapes(samples):
    assert all(lldp.read((samples / f"fabric/lldpctl/{name}.json").read_text()) for name in ("bjg45", "dracog24"))
    assert [
        lldp.read(text) for text in ((samples / "fabric/lldpctl/empty.json").read_text(), "[", "[1]", '{"lldp": 3}')
    ] == [{}] * 4


def test_perfquery(samples):
    ports = ib_diags.port_counters((samples / "fabric/infiniband-diags/perfquery-x-switch.txt").read_text())
    assert list(ports) == [1, 2] and (ports[1]["ib.wait"], ports[1]["ib.symbol_errors"]) == (22_730_501, 0)
    (own,) = ib_diags.port_counters((samples / "fabric/infiniband-diags/perfquery-x-hca.txt").read_text()).values()
    assert (own["ib.symbol_errors"], own["ib.link_downed"]) == (0, 0)


def mean(values, what):
    """Since the counters began, as the server would work it out."""
    columns = {name: [(0, 0), (60, value)] for name, value in values.items()}
    return [value for _, _, value in intervals(READINGS[f"storage.{what}_latency"].rate, columns)]


def test_diskstats(tmp_path, samples):
    put(tmp_path, {"proc/diskstats": (samples / "storage/diskstats.txt").read_text()})
    values = read("block", tmp_path).values
    assert values["drive/nvme0"]["storage.reads"] == 47114 and mean(values["drive/nvme0"], "read") == [0.4595]
    assert not any(re.search(r"sd[a-z]\d|dm-|loop|ram", location) for location in values)


def test_mountstats(tmp_path, samples):
    put(tmp_path, {"proc/self/mountstats": (samples / "storage/mountstats-duplicate-mount.txt").read_text()})
    (values,) = read("nfs", tmp_path).values.values()
    assert (mean(values, "read"), mean(values, "write")) == ([61.16], [])
    put(tmp_path, {"proc/self/mountstats": (samples / "storage/mountstats-four-mounts.txt").read_text()})
    assert [attrs["name"] for _, attrs in read("nfs", tmp_path).parts.values()] == ["/A", "/B", "/C", "/D"]


def test_lustre(tmp_path, samples):
    unpack(samples / "storage/lustre-2.10-client.tar.gz", tmp_path)
    values = read("lustre", tmp_path).values["mount/lustrefs"]
    assert (mean(values, "write"), mean(values, "read"), values["storage.disconnected"]) == ([6.056], [], 0)
    imports = sorted(tmp_path.glob("proc/fs/lustre/osc/*/import"))
    for path, state in zip(imports, ("IDLE", "DISCONN"), strict=False):  # synthetic
        path.write_text(path.read_text().replace("state: FULL", f"state: {state}"))
    assert read("lustre", tmp_path).values["mount/lustrefs"]["storage.disconnected"] == 1


def test_newer_lustre_leaves_pings_out(tmp_path, samples):
    for layer, target in (("llite", "lustre-ffff8b90"), ("osc", "lustre-OST0000-osc-ffff8b90")):
        text = (samples / f"storage/lustre-2025-{layer}-stats.txt").read_text()
        put(tmp_path, {f"sys/kernel/debug/lustre/{layer}/{target}/stats": text})
    values = read("lustre", tmp_path).values["mount/lustre"]
    assert (
        round(values["storage.write_ms"] / values["storage.writes"], 3) == 2.599
        and values["storage.write_bytes"] == 176653
    )


def test_gpfs(bare, samples):
    outputs = {
        "mmpmon": samples / "storage/gpfs-mmpmon-fs_io_s.txt",
        "mmhealth": samples / "storage/gpfs-mmhealth-Y.txt",
    }
    assert gpfs.read_volumes(outputs["mmpmon"].read_text())["scratch"]["storage.read_bytes"] == 205_607_400_434
    assert list(gpfs.read_health(outputs["mmhealth"].read_text())) == ["project", "scratch", "ess"]
    bare.configure(
        f"tools: {bare.machine.tools() | {tool: ['sh', '-c', f'cat {path}'] for tool, path in outputs.items()}}"
    )
    diagnosis = bare.check(0)
    assert findings(diagnosis) == [] and "GPFS reports none" in [gap["reason"] for gap in diagnosis["gaps"]]


@pytest.mark.parametrize(
    ("name", "celsius", "found"),
    [
        ("smartctl-healthy", 32, []),
        ("smartctl-no-spare", 39, ["drive-failing nvme0"]),
        ("smartctl-unreadable", None, []),
        ("nvme-smart-log", 37, []),
        ("nvme-smart-log-string", 37, []),
        ("nvme-smart-log-float", 37, []),
    ],
)
def test_nvme_health(bare, samples, name, celsius, found):
    path = samples / f"storage/nvme/{name}.json"
    assert smart.read(path.read_text()).get("drive.temperature") == celsius
    put(bare.root, {"sys/class/nvme/nvme0/model": "any"})
    tools = {"nvme": "/not-installed", name.split("-")[0]: ["sh", "-c", f"cat {path}; exit 4"]}
    bare.configure(f"tools: {bare.machine.tools() | tools}")
    diagnosis = bare.check(len(found))
    assert findings(diagnosis) == found and ("health" in [gap["name"] for gap in diagnosis["gaps"]]) == (
        celsius is None
    )


def test_edac_throttling_and_pressure(tmp_path, samples):
    unpack(samples / "platform/sysfs-edac-throttle.tar.gz", tmp_path)
    shutil.copytree(samples / "storage/pressure", tmp_path / "proc/pressure")
    values = read("host", tmp_path).values[""]
    assert (values["host.memory_corrected"], values["host.memory_uncorrected"]) == (1, 5)  # noinfo is included
    assert (values["host.package_throttles"], values["host.io_stalled_ms"] // 100) == (30 + 6, 1598)


@pytest.mark.parametrize(
    ("file", "failed"),
    [
        ("ipmitool/sdr.txt", []),
        ("ipmitool/sdr-elist-with-errors.txt", []),
        ("ipmi-sim/sdr-elist.txt", ["Inlet Temp"]),
        ("ipmi-sim/sensor.txt", ["Inlet Temp"]),
    ],
)
def test_sensors(samples, file, failed):
    sensors = ipmitool.read_sensors((samples / "platform" / file).read_text())
    assert sensors and [device.attrs["name"] for device in sensors if device.values["sensor.failed"]] == failed


@pytest.mark.parametrize(
    ("row", "failed"),
    [
        ("Fan1 | 30h | ucr | 7.1 | 30000 RPM", [0]),
        ("Fan1 | 30h | lnr | 7.1 | 0 RPM", [1]),
        ("Fan1 | 30h | ns | 7.1 | Disabled", []),
        ("Inlet Temp | 04h | lcr | 7.1 | 3 degrees C", [0]),
        ("PS1 Status | C8h | ok | 10.1 | Presence detected, Failure detected", [1]),
        ("PS1 Status | C8h | ok | 10.1 | Predictive Failure Deasserted", [0]),
        ("PS1 Status | C8h | ok | 10.1 | ", []),
    ],
)
def test_synthetic_sensor_rows(row, failed):
    assert [device.values["sensor.failed"] for device in ipmitool.read_sensors(row)] == failed


def test_event_logs(samples):
    old = ipmitool.read_log((samples / "platform/ipmitool/sel-list-old-dates.txt").read_text())
    assert [(log_entry.trouble, log_entry.time) for log_entry in old] == [(None, 1671890316), ("bus", 1674053370)]
    new = ipmitool.read_log((samples / "platform/ipmi-sim/sel-elist.txt").read_text())
    assert [(log_entry.time, log_entry.asserted) for log_entry in new] == [(None, True)] * 2 + [(1798172087, False)] * 2


def test_an_entry_of_the_event_log_waits_for_the_bmcs_clock(monkeypatch):
    now = time.strftime("%m/%d/%Y | %H:%M:%S", time.gmtime())
    clocks = [ToolFailed("no answer"), "", now.replace(" |", "")]

    def run(_host, _watchdog, _tool, *words, **_):
        if "time" not in words:
            return f"   1 | {now} | Power Supply PS1 | Failure detected | Asserted" * ("sel" in words)
        if isinstance(clock := clocks.pop(0), Exception):
            raise clock
        return clock

    monkeypatch.setattr(Host, "run", run)
    memo, told = {}, []
    for _ in range(4):
        sample = ipmi.IpmiCollector(Host("")).read(ReadRequest(memo=memo), Watchdog())
        memo, told = sample.memo, [*told, len(sample.events)]
    assert told == [0, 0, 1, 0]


def test_an_old_entry_of_the_event_log_is_no_finding(full_node, samples):
    full_node.machine.bmc.log = (samples / "platform/ipmitool/sel-list-old-dates.txt").read_text().splitlines()
    full_node.machine.save()
    assert outline(full_node.check(0)) == "clean cleared"


@contextmanager
def unanswering_mount(path):
    """A real mount whose server never replies, in a mount namespace of its own. Gives that namespace's root."""
    mount = 'mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead "$0"'
    script = f"exec 3<>/dev/fuse && {mount} && echo ready && exec cat"
    holder = subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    try:
        if holder.stdout.readline() != b"ready\n":
            pytest.skip("FUSE cannot be mounted here")
        yield f"/proc/{holder.pid}/root"
    finally:
        holder.communicate()


def test_a_hung_mount_is_probed_once_and_hides_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "HUNG_AFTER", 0.3)
    lines = [f"40 1 0:50 / /{name} rw - nfs4 tank:/{name} rw" for name in ("dead", "alive")]
    put(tmp_path, {"proc/self/mountinfo": "\n".join(lines), "alive/file": "", "dead/file": ""})
    with unanswering_mount(tmp_path / "dead") as root:
        collector, threads = mounts.MountsCollector(Host(f"{root}{tmp_path}")), len(os.listdir("/proc/self/task"))
        for _ in range(3):
            assert [one["storage.hung"] for one in collector.read(ReadRequest(), Watchdog()).values.values()] == [1, 0]
        assert len(os.listdir("/proc/self/task")) <= threads + 2


@pytest.mark.parametrize(
    ("file", "found"),
    [
        ("platform/ipmitool/sdr.txt", []),
        ("platform/ipmitool/sdr-elist-with-errors.txt", []),
        ("platform/ipmi-sim/sensor.txt", ["inlet-too-hot Inlet Temp"]),
        ("storage/nvme/smartctl-healthy.json", []),
        ("storage/nvme/smartctl-no-spare.json", ["drive-failing nvme9"]),
        ("fabric/infiniband-diags/ibnetdiscover-p-edr.txt", []),
        ("fabric/infiniband-diags/ibnetdiscover-p-hdr.txt", []),
    ],
)
def test_explain_reads_these_tools_too(samples, file, found):
    assert findings(explained(samples / file)) == found


@pytest.mark.parametrize(
    ("file", "host", "name", "far_end"),
    [
        ("infiniband-diags/ibnetdiscover-p-edr.txt", "o0001", "HCA-1", "ib-i1l1s01 port 10"),
        ("infiniband-diags/ibnetdiscover-p-hdr.txt", "worker20", "mlx5_3", "5FB0405-leaf-IB01 port 79"),
        ("ibsim/iblinkinfo-l.txt", "node2", "mlx5_0", "leaf1 port 2"),
    ],
)
def test_cabling(samples, file, host, name, far_end):
    devices = cabling.read((samples / "fabric" / file).read_text())
    assert {(device.host, device.attrs["name"]): device.attrs["far_end"] for device in devices}[host, name] == far_end


def test_naks_flushes_and_an_efas_remote_events_mark_no_fault(bare):
    """Synthetic. They rise on a healthy node when a peer is slow or dies."""
    names = (
        "rnr_nak_retry_err",
        "req_cqe_flush_error",
        "unresponsive_remote_events",
        "retrans_timeout_events",
        "tx_pkts",
    )
    devices = [
        port(bare.root, "mlx5_0", "0000:18:00.0"),
        port(bare.root, "efa_0", "0000:29:00.0", {"link_layer": "Unknown"}),
    ]
    for count, hook in ((0, bare.begin), (90_000, bare.finish)):
        for device in devices:
            put(device / "ports/1/hw_counters", dict.fromkeys(names, count))
        found = hook(gpus="")
    assert findings(found) == ["workload-failed None"]


def test_bonding_loses_no_port_and_odd_names_and_blanks_stop_nothing(bare):
    """Synthetic."""
    first, second = (port(bare.root, f"mlx5_{n}", f"0000:18:00.{n}") for n in (0, 1))
    plain = bare.root / "sys/class/net" / os.fsdecode(b"eth\xff")
    put(plain, {"type": 1, "operstate": "up", "statistics/rx_crc_errors": 2**64 - 1})
    put(bare.root, {"sys/devices/0000:03:00.0/vendor": "0x8086"})
    link(plain / "device", bare.root / "sys/devices/0000:03:00.0")
    bare.begin(gpus="")
    first.rename(first.with_name("mlx5_bond_0"))
    shutil.rmtree(second)
    assert findings(bare.finish("COMPLETED", gpus="")) == []
    assert {part.device for part in bare.bundles()[-1].parts + bare.bundles()[0].parts} >= {"eth?", "mlx5_1"}


def test_a_supply_is_known_by_its_entity_where_its_name_tells_nothing():
    (supply,) = ipmitool.read_sensors("Status | 63h | ok | 10.2 | Presence detected, Power Supply AC lost")
    assert (supply.kind, supply.values["sensor.failed"]) == ("supply", 1)


def test_a_counter_that_is_stuck_gives_no_rate():
    stuck = READINGS["ib.wait"].ceiling
    assert intervals(READINGS["ib.wait_rate"].rate, {"ib.wait": [(0, stuck), (60, stuck)]}) == []


def test_a_cable_of_an_unknown_speed_gives_no_reading():
    line = "CA 1 1 0x1 4x {} - SW 2 7 0x2 ( 'n1 mlx5_0' - 'leaf' )"
    assert [len(cabling.read(line.format(speed))) for speed in ("NDR", "10G")] == [1, 0]
