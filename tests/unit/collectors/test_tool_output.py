"""The parsers of hardware tools' output, on recorded output unless a test says that it is synthetic."""

import pytest

from harbor_slurm.parsers.tools import cabling, ib_diags, ipmitool, lldp
from tests.support.exam import explained
from tests.support.sysfs_trees import findings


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


@pytest.mark.parametrize(
    ("file", "expected"),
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
def test_explain_reads_these_tools_too(samples, file, expected):
    assert findings(explained(samples / file)) == expected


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


def test_a_supply_is_known_by_its_entity_where_its_name_tells_nothing():
    (supply,) = ipmitool.read_sensors("Status | 63h | ok | 10.2 | Presence detected, Power Supply AC lost")
    assert (supply.kind, supply.values["sensor.failed"]) == ("supply", 1)


def test_a_cable_of_an_unknown_speed_gives_no_reading():
    line = "CA 1 1 0x1 4x {} - SW 2 7 0x2 ( 'n1 mlx5_0' - 'leaf' )"
    assert [len(cabling.read(line.format(speed))) for speed in ("NDR", "10G")] == [1, 0]
