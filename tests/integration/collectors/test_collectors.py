"""The collectors on recorded trees and output, each read as its SOURCES.md says; and on synthetic ones, so labelled."""

import gzip
import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from harbor_slurm.collectors import mounts
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.parsers.tools import gpfs, smart
from tests.support.node import LocalNode
from tests.support.site import outline
from tests.support.sysfs_trees import findings, link, port, put, read, unpack


@pytest.fixture
def bare(tmp_path, standin):
    """A machine with nothing but what the test puts under its root."""
    local = LocalNode(tmp_path, standin, gpus=0)
    local.root = local.machine.host_root
    return local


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
    assert findings(bare.check_in_process(0)) == []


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
    names = [
        finding for finding in findings(bare.check_in_process(int(bool(expected)))) if "firmware" not in finding
    ]  # one card's differs
    assert (sorted({line.split()[0] for line in names}) if rule else names) == expected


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
            if state := re.search(rf"{register}:.*?Speed ([\d.]+)GT/s.*?Width x(\d+)", body):
                files |= {f"{prefix}_link_speed": f"{state[1]} GT/s PCIe", f"{prefix}_link_width": state[2]}
        put(folder, files)
        link(bare.root / "sys/bus/pci/devices" / folder.name, folder)
        if "Mellanox" in title or "Non-Volatile" in title:
            kind, name = ("infiniband", "mlx5_") if "Mellanox" in title else ("nvme", "nvme")
            device = bare.root / "sys/class" / kind / f"{name}{int(address[:2], 16)}{address[-1]}"
            put(device, {"ports/1/state": "4: ACTIVE"})
            link(device / "device", folder)
    diagnosis = bare.check_in_process(0)
    assert findings(diagnosis) == (["acs-in-the-way None"] if acs else [])
    assert sum("pcie.acs_redirects" in values for values in read("pcie-path", bare.root).values.values()) >= 16
    put(bare.root, {"proc/cpuinfo": "flags\t: fpu hypervisor"})
    assert findings(bare.check_in_process(0)) == []  # a virtual machine needs ACS


def test_plain_ethernet_and_its_neighbour(tmp_path, samples):
    own = {"type": 1, "operstate": "up", "speed": 25000, "statistics/rx_crc_errors": 3, "statistics/rx_dropped": 9999}
    put(tmp_path / "sys/class/net/eth0", own)
    put(tmp_path, {"sys/devices/0000:03:00.0/vendor": "0x8086", "sys/class/net/docker0/type": 1})
    link(tmp_path / "sys/class/net/eth0/device", tmp_path / "sys/devices/0000:03:00.0")
    assert read("ethernet", tmp_path).values == {"nic/0000:03:00": {"net.crc_errors": 3, "net.up": 1, "net.rate": 25}}
    neighbours = read("lldp", tmp_path, lldpctl=["sh", "-c", f"cat {samples}/fabric/lldpctl/clnet36.json"])
    assert [attrs["name"] for _, attrs in neighbours.parts.values()] == [
        "CL-RLF233",
        "CL-RLF233 port FourHundredGigE1/0/98",
    ]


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
    diagnosis = bare.check_in_process(0)
    assert findings(diagnosis) == [] and "GPFS reports none" in [gap["reason"] for gap in diagnosis["gaps"]]


@pytest.mark.parametrize(
    ("name", "celsius", "expected"),
    [
        ("smartctl-healthy", 32, []),
        ("smartctl-no-spare", 39, ["drive-failing nvme0"]),
        ("smartctl-unreadable", None, []),
        ("nvme-smart-log", 37, []),
        ("nvme-smart-log-string", 37, []),
        ("nvme-smart-log-float", 37, []),
    ],
)
def test_nvme_health(bare, samples, name, celsius, expected):
    path = samples / f"storage/nvme/{name}.json"
    assert smart.read(path.read_text()).get("drive.temperature") == celsius
    put(bare.root, {"sys/class/nvme/nvme0/model": "any"})
    tools = {"nvme": "/not-installed", name.split("-")[0]: ["sh", "-c", f"cat {path}; exit 4"]}
    bare.configure(f"tools: {bare.machine.tools() | tools}")
    diagnosis = bare.check_in_process(len(expected))
    assert findings(diagnosis) == expected and ("health" in [gap["name"] for gap in diagnosis["gaps"]]) == (
        celsius is None
    )


def test_an_old_entry_of_the_event_log_is_no_finding(full_node, samples):
    full_node.machine.bmc.log = (samples / "platform/ipmitool/sel-list-old-dates.txt").read_text().splitlines()
    full_node.machine.save()
    assert outline(full_node.check_in_process(0)) == "clean cleared"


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


def test_a_hung_mount_is_probed_once_and_hides_no_other(tmp_path):
    lines = [f"40 1 0:50 / /{name} rw - nfs4 tank:/{name} rw" for name in ("dead", "alive")]
    put(tmp_path, {"proc/self/mountinfo": "\n".join(lines), "alive/file": "", "dead/file": ""})
    with unanswering_mount(tmp_path / "dead") as root:
        collector, threads = mounts.MountsCollector(Host(f"{root}{tmp_path}"), 0.3), len(os.listdir("/proc/self/task"))
        for _ in range(3):
            assert [values["storage.hung"] for values in collector.read(ReadRequest(), Watchdog()).values.values()] == [
                1,
                0,
            ]
        assert len(os.listdir("/proc/self/task")) <= threads + 2


def test_naks_flushes_and_an_efas_remote_events_are_no_fault(bare):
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
        diagnosis = hook(gpus="")
    assert findings(diagnosis) == ["workload-failed None"]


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
