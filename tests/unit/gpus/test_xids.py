"""Every Xid and NVLink 5 sub-code through `harbor explain`, and on the simulated fleet."""

import pytest

from harbor_slurm.gpus.nvidia import xid_catalogue
from harbor_slurm.gpus.nvidia.xid_events import classified
from harbor_slurm.model.records import Event
from harbor_slurm.signatures.library import signatures
from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.exam import explained
from tests.support.faults import json_diagnosis
from tests.support.site import outline

GPUS = ("0000:3b:00", "0000:4c:00", "0000:5d:00")
FAILED = "srun: error: gpu07: task 0: Exited with exit code 1\n"
NVLINK = "RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution\n"
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered\n"
KEY_ERROR = "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\nKeyError: 'lr'\n"


def xid(code, text="text", gpu=0):
    return f"NVRM: Xid (PCI:{GPUS[gpu]}): {code}, {text}"


def nvlink_5(code, unit, severity, info=0, status=0, gpu=0):
    return xid(code, f"{unit} {severity} XC0 i0 Link 03 (0x{info:08x} 0x{status:08x} 0x00000000 0x00000000)", gpu)


def advice(action, gpu=0):
    return xid(154, f"GPU recovery action changed from 0x0 (None) to 0x{action} (Some Action)", gpu)


def xid_74(*registers):
    return xid(74, f"NVLink: fatal error detected on link 3({', '.join(map(hex, (*registers, *[0] * 7)[:7]))})")


@pytest.fixture
def summary(tmp_path):
    """The verdict; then of the cause or first suspect its signature, its GPU's number, and whether it drains."""

    def summary(*lines, output=None):
        files = [tmp_path / "gpu07.dmesg"]
        files[0].write_text("".join(f"[ {9000 + i / 10:.6f}] {line}\n" for i, line in enumerate(lines)))
        if output:
            files.append(tmp_path / "slurm-7.out")
            files[1].write_text(output)
        diagnosis = explained(*files)
        first = diagnosis["cause"] or next(iter(diagnosis["suspects"]), None)
        if not first:
            assert not any(finding["drain"] for finding in diagnosis["also"])
            return diagnosis["verdict"]
        gpu = first["pci"] and f"gpu{GPUS.index(first['pci'][:10])}"
        return " ".join(filter(None, [diagnosis["verdict"], first["signature"], gpu, "drain" * first["drain"]]))

    return summary


# From the catalogue, and not from Harbor's table.
DRAINS = {46, 48, 54, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158, 171, 172}
TENANTS = {11, 13, 25, 31, 43, 69}
CLEAN = {14, 37, 38, 44, 45, 63, 66, 67, 92, 93, 106, 107, 121, 141, 152, 153, 157, 160, 161, 162, 163, 164, 165}


@pytest.mark.parametrize("code", [*range(1, 178), 999])
def test_each_xid_alone(summary, code):
    line = summary(xid(code))
    assert line.split()[0] == ("asserted" if code in DRAINS | TENANTS else "clean" if code in CLEAN else "unconfirmed")
    assert line.endswith("drain") == (code in DRAINS) and ("xid-application" in line) == (code in TENANTS)
    action = xid_catalogue.XIDS.get(code, xid_catalogue.UNKNOWN).action
    assert (action in (xid_catalogue.RESET, xid_catalogue.REBOOT, xid_catalogue.CHECK_CABLES)) == (code in DRAINS)


def test_the_table_has_no_hole_and_every_kind_has_a_signature():
    assert sorted(xid_catalogue.XIDS) == list(range(1, 177))
    rows = [
        *xid_catalogue.XIDS.values(),
        *xid_catalogue.RECOVERY.values(),
        xid_catalogue.POISON,
        xid_catalogue.TAKEN_DOWN,
    ]
    chosen = {
        kind
        for signature in signatures()
        for when in signature.conditions
        for kind in getattr(when, "where", {}).get("kind", ())
    }
    assert {row.kind for row in rows} - chosen == {"follow-on"}


CODES = {"SAW": 144, "RLW": 145, "TLW": 146, "TRE": 147, "NVL": 148}
SUB_CODES = [
    (unit, 1 << bit, row)
    for unit, rows in xid_catalogue.NVLINK_5_STATUS.items()
    for row, bits in rows.items()
    for bit in range(32)
    if bits >> bit & 1
]


@pytest.mark.parametrize(("unit", "status", "row"), SUB_CODES)
def test_each_nvlink_5_sub_code(summary, unit, status, row):
    line = summary(
        nvlink_5(CODES[unit[:3]], unit, "Fatal" if row == xid_catalogue.FATAL else "Nonfatal", status=status)
    )
    by_action = {
        xid_catalogue.RESET: "asserted nvlink-fatal gpu0 drain",
        xid_catalogue.FOLLOW_154: "unconfirmed xid-nvlink gpu0",
    }
    assert line == by_action.get(row.action, "clean")


@pytest.mark.parametrize("low", [0x1C6, 0x11], ids=["first layout", "second layout"])
@pytest.mark.parametrize("reason", [0, 2, 0x15, 0x20, 0x25, 0x26, 0x28, 0x2A])
def test_why_a_link_went_down(summary, reason, low):
    line = summary(nvlink_5(149, "NETIR_LINK_EVT", "Fatal", reason << 20 | low))
    by_software = reason in (0x26, 0x28)
    assert line == ("unconfirmed nvlink-down-by-host gpu0" if by_software else "asserted nvlink-fatal gpu0 drain")


CONTAINED = "Contained: SM (0x1). RST: No, D-RST: No"
POISON = nvlink_5(146, "TLW_CTRL", "Nonfatal", 0x123, 2)
CRASH = nvlink_5(145, "RLW_SRC_TRACK", "Nonfatal", 0xE2, 8)
UVM = "NVRM: nvGpuOpsReportFatalError: uvm encountered global fatal error 0x60, requiring os reboot to recover."
SEQUENCES = [
    ([xid(137, "TLC RX PRIV Error", 1), xid(94, CONTAINED)], "asserted xid-application gpu0"),
    ([xid(94, CONTAINED), xid(137), xid(137, gpu=2)], "asserted xid-application gpu0"),
    ([xid(137, gpu=1), xid(48), xid(94, CONTAINED)], "asserted ecc-uncorrectable gpu0 drain"),
    ([xid(63), xid(94, CONTAINED)], "asserted ecc-uncorrectable gpu0 drain"),
    ([xid(94, CONTAINED, 1), xid(48)], "asserted ecc-uncorrectable gpu0 drain"),
    ([POISON, xid(94, CONTAINED, 1)], "asserted nvlink-poisoned gpu0"),
    ([POISON, xid(95, gpu=1)], "asserted nvlink-fatal gpu0 drain"),
    ([CRASH, advice(3), xid(45, "Ch 00000008 caused by previous Xid 145")], "unconfirmed xid-nvlink gpu0"),
    ([CRASH, advice(1)], "asserted nvlink-fatal gpu0 drain"),
    ([xid(45, "Ch 00000008 caused by previous Xid 145")], "unconfirmed xid-nvlink gpu0"),
    ([xid(45, "Ch 00000008 caused by previous Xid 120")], "unconfirmed xid-unplaced gpu0"),
    ([xid(31), xid(45, "Ch 00000008 caused by previous Xid 31")], "asserted xid-application gpu0"),
    ([advice(0)], "clean"),
    ([advice(1)], "asserted gpu-reset-required gpu0 drain"),
    ([advice(1), advice(1, 1)], "asserted gpu-reset-required drain"),
    ([advice(2)], "asserted driver-wants-reboot drain"),
    ([advice(3)], "clean"),
    ([advice(4)], "asserted gpu-drain-and-reset gpu0 drain"),
    ([advice(5)], "clean"),
    ([advice(6)], "asserted gpu-reset-required gpu0 drain"),
    ([advice(7)], "asserted driver-wants-reboot drain"),
    ([advice(8)], "unconfirmed xid-unplaced gpu0"),
    ([xid(31), UVM, advice(2), advice(2, 1)], "asserted driver-wants-reboot drain"),
    ([xid(31), UVM], "asserted driver-wants-reboot drain"),
    ([xid(79, gpu=1), advice(2), advice(2, 1), advice(2, 2)], "asserted gpu-off-the-bus gpu1 drain"),
    ([xid(119), advice(1)], "asserted xid-fatal gpu0 drain"),
    ([xid(109), advice(1)], "asserted xid-switch-timeout gpu0 drain"),
    ([xid(167), xid(79)], "asserted gpu-off-the-bus gpu0 drain"),
    ([nvlink_5(149, "NETIR_LINK_EVT", "Fatal").replace("):", " GPU-I:01):")], "asserted nvlink-fatal gpu0 drain"),
    ([nvlink_5(149, "NETIR_BER_EVENT", "Nonfatal", 0x226)], "clean"),
    ([nvlink_5(150, "MSE_WATCHDOG", "Fatal")], "asserted nvlink-fatal gpu0 drain"),
    ([xid_74(0x40800001)], "clean"),
    ([xid_74(0, 0, 0, 0, 1 << 20)], "clean"),
    ([xid_74(0x100002)], "unconfirmed xid-nvlink gpu0"),
    ([xid_74(0, 0, 0, 1 << 16)], "unconfirmed xid-nvlink gpu0"),
    ([xid_74(0x101)], "asserted nvlink-fatal gpu0 drain"),
    ([xid_74(0, 0, 0, 1 << 18)], "asserted nvlink-fatal gpu0 drain"),
    (
        ["NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!"],
        "unconfirmed nvlink-not-detected",
    ),
    (
        [
            "NVRM: GPU1 RmInitAdapter: Cannot initialize GSP firmware RM",
            f"NVRM: GPU {GPUS[1]}.0: RmInitAdapter failed! (0x62:0x65:1860)",
        ],
        "asserted gpu-init-failed gpu1 drain",
    ),
    (
        [f"NVRM: GPU {GPUS[0]}.0: GPU does not have the necessary power cables connected."],
        "asserted gpu-power-missing gpu0 drain",
    ),
]


@pytest.mark.parametrize(("lines", "verdict"), SEQUENCES)
def test_xids_together(summary, lines, verdict):
    assert summary(*lines) == verdict
    if verdict != "clean":
        assert summary(*lines, output=FAILED).split()[:2] == verdict.split()[:2]


@pytest.mark.parametrize("doubt", [CRASH, *map(xid, (151, 159, 166, 167, 169, 175, 199))])
def test_a_doubt_about_the_gpu_holds_back_the_programs_xid(summary, doubt):
    for output in (None, FAILED):
        assert summary(doubt, xid(31), output=output).startswith("unconfirmed")


def test_a_contained_error_is_of_memory_if_the_job_said_so(summary):
    assert summary(xid(94, CONTAINED), output=ECC + FAILED) == "asserted ecc-uncorrectable gpu0 drain"


@pytest.mark.parametrize(
    ("fields", "line", "kind"),
    [
        ({"code": 149, "severity": "Fatal"}, None, "nvlink-fatal"),
        ({"code": 145, "severity": "Nonfatal"}, None, "notice"),
        ({"code": 74, "severity": "Nonfatal"}, None, "notice"),
        ({"code": 145, "severity": "Nonfatal"}, CRASH, "nvlink-error"),
        ({"code": 149, "severity": "Fatal"}, nvlink_5(149, "NETIR_LINK_EVT", "Fatal", 0x026001C6), "nvlink-host"),
        ({"code": 74, "severity": "Fatal"}, xid_74(0, 0, 0, 0, 1 << 20), "notice"),
        ({"code": 154}, advice(1), "reset"),
        ({"code": "?"}, None, "unplaced"),
    ],
)
def test_events_that_an_earlier_release_stored(fields, line, kind):
    (event,) = classified([Event("n1/pci/0000:3b:00", "kernel.xid", 5, fields, quote=line)])
    assert (event.fields["kind"], event.fields["code"]) == (kind, fields["code"])


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, ["n1", "n2"])


def test_a_demand_for_a_reboot_on_a_live_node(fleet):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    fleet.machines["n1"].xid(2, 31, "pid=5, name=python3, Ch 00000008")
    for gpu in range(8):
        fleet.machines["n1"].xid(gpu, 154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)")
    fleet.run(10)
    fleet.end(attempt, "FAILED", 1)
    diagnosis = json_diagnosis(fleet)
    assert outline(diagnosis) == "FAILED asserted faulty driver-wants-reboot n1" and diagnosis["cause"]["drain"]


def job_on_a_bad_link(fleet, output, crc=4000, recoveries=4, quiet=10, gpus=range(8)):
    attempt = fleet.start(1, ["n1", "n2"], gpus)
    fleet.run(600)
    for _ in range(2):
        fleet.machines["n2"].gpus[3].nvlink_errors.update({("crc", 5): crc // 2, ("recovery", 5): recoveries // 2})
        fleet.run(30)
    fleet.run(quiet)
    fleet.end(attempt, "FAILED", 1, output=output)
    return json_diagnosis(fleet)


def test_the_jobs_nvlink_error_and_the_gpus_counters_prove_it_together(fleet):
    diagnosis = job_on_a_bad_link(fleet, NVLINK)
    assert outline(diagnosis) == "FAILED asserted faulty nvlink-errors-fatal n2 gpu3" and diagnosis["cause"]["drain"]
    assert any("uncorrectable NVLink" in (item["quote"] or "") for item in diagnosis["cause"]["evidence"])
    assert diagnosis["also"] == []


@pytest.mark.parametrize(
    "apart", [{"crc": 0, "recoveries": 0}, {"crc": 6, "recoveries": 0}, {"quiet": 7200}, {"gpus": [0, 1]}], ids=str
)
def test_the_jobs_nvlink_error_proves_nothing_without_them(fleet, apart):
    assert job_on_a_bad_link(fleet, NVLINK, **apart)["verdict"] == "unconfirmed"


def test_another_nodes_counters_prove_nothing(fleet):
    line = "n1:41:90 [2] init.cc:60 NCCL WARN Cuda failure 'uncorrectable NVLink error detected during the execution'"
    assert job_on_a_bad_link(fleet, line)["verdict"] == "unconfirmed"


def test_counters_alone_do_not_explain_a_programs_own_error(fleet):
    assert job_on_a_bad_link(fleet, KEY_ERROR)["cause"]["owner"] == "tenant"


@pytest.mark.parametrize(
    ("output", "verdict"), [(ECC, "asserted faulty ecc-uncorrectable"), ("", "unconfirmed suspect xid-contained")]
)
def test_a_contained_error_on_a_live_node(fleet, output, verdict):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    fleet.machines["n1"].xid(2, 94, CONTAINED)
    fleet.run(10)
    fleet.end(attempt, "FAILED", 1, output=output)
    assert outline(json_diagnosis(fleet)) == f"FAILED {verdict} n1 gpu2"


NOTHING_TO_DO = (
    "nv-fabricmanager[2210]: request to query NVSwitch device information from NVSwitch driver "
    "failed with error:WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]"
)
UNIT_FAILED = "systemd[1]: Failed to start NVIDIA fabric manager service."
TOPOLOGY = (
    "nv-fabricmanager[2210]: detected number of NVSwitches don't match with any supported system topology, "
    "aborting fabric manager"
)


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([NOTHING_TO_DO, UNIT_FAILED], "clean"),
        ([UNIT_FAILED], "asserted"),
        ([TOPOLOGY], "asserted"),
        ([NOTHING_TO_DO, TOPOLOGY, UNIT_FAILED], "asserted"),
        ([TOPOLOGY, UNIT_FAILED, "systemd[1]: Started NVIDIA fabric manager service."], "clean"),
        (["systemd[1]: Failed to start nvidia-imex.service - NVIDIA IMEX service."], "unconfirmed"),
    ],
)
def test_services(tmp_path, lines, verdict):
    (tmp_path / "syslog").write_text("".join(f"Mar  3 09:12:0{i} gpu07 {line}\n" for i, line in enumerate(lines)))
    assert explained(tmp_path / "syslog")["verdict"] == verdict
