"""The collectors of RDMA ports and PCIe links, on recorded trees and on synthetic ones."""

import shutil

from harbor_slurm.agent.bundle_builder import BundleBuilder
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.collectors import rdma
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.config import Settings
from harbor_slurm.model.rates import intervals
from harbor_slurm.model.readings import READINGS
from harbor_slurm.simulator.machine import Machine
from tests.support.sysfs_trees import link, port, put, read, unpack


def test_infiniband_counters(tmp_path, samples):
    unpack(samples / "fabric/sysfs-node-exporter.tar.gz", tmp_path)
    sample = read("rdma", tmp_path)
    assert sample.values["nic/mlx4_0"]["net.sent_bytes"] == 14_933_760
    assert sample.values["nic/mlx4_0"]["ib.wait"] == READINGS["ib.wait"].ceiling
    assert "ib.symbol_errors" not in sample.values["nic/i40iw0"] and "nic/i40iw0" in [gap[0] for gap in sample.gaps]


def test_a_node_that_mixes_rates(tmp_path, samples):
    unpack(samples / "fabric/sysfs-h100-infiniband.tar.gz", tmp_path)
    values = read("rdma", tmp_path).values
    assert sorted(readings["ib.rate"] for readings in values.values()) == [200] + [400] * 8
    assert values["nic/mlx5_1"]["ib.link_downed"] == 255 and not any(
        "lifespan" in name for name in values["nic/mlx5_1"]
    )


def test_a_link_can_do_what_both_its_ends_can(tmp_path, samples):
    unpack(samples / "fabric/sysfs-node-exporter.tar.gz", tmp_path)
    link(tmp_path / "sys/class/nvme/nvme0/device", tmp_path / "sys/bus/pci/devices/0000:01:00.0")
    values = read("pcie-path", tmp_path).values["pci/0000:01:00"]
    assert (values["pcie.speed"], values["pcie.speed_max"]) == (8, 8)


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


def test_a_counter_that_is_stuck_gives_no_rate():
    stuck = READINGS["ib.wait"].ceiling
    assert intervals(READINGS["ib.wait_rate"].rate, {"ib.wait": [(0, stuck), (60, stuck)]}) == []


def test_aer_is_read_at_both_ends_of_the_link(tmp_path):
    machine = Machine(tmp_path, "n1", 1)
    machine.gpus[0].port_aer_correctable = 7
    machine.save()
    sample = read("sysfs", machine.host_root)
    ((gpu, _, port),) = sample.links
    assert [sample.values[location]["pcie.aer_correctable"] for location in (gpu, port)] == [0, 7]
