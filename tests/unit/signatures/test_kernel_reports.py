"""What Linux and Slurm's daemons log: the verdict on a saved log, and that a live node reads the same."""

# ruff: noqa: E501  (log lines are kept whole)

import time

import msgspec
import pytest

from harbor_slurm.cases.node_record import NodeRecord
from harbor_slurm.collectors import host
from harbor_slurm.collectors.access import Host
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.kernel_log import Cursor, KernelLog
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.diagnosis.pipeline import diagnose
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.case import Case
from harbor_slurm.model.records import Event, Link, Part
from harbor_slurm.signatures.library import signatures
from tests.conftest import CHECKOUT
from tests.support.exam import explained, quotes

GPU, PORT = "nvidia 0000:3b:00.0: ", "pcieport 0000:3a:00.0: "
FATAL, NONFATAL = (f"PCIe Bus Error: severity=Uncorrected ({how}), type=Transaction Layer" for how in ("Fatal", "Non-Fatal"))  # fmt: skip
DPC = "DPC: containment event, status:0x1f01 source:0x0000"
HUNG = ["INFO: task solver:4121 blocked for more than 120 seconds.", "Call Trace:", " __schedule+0x2cd/0x890"]
OOPS = ["BUG: kernel NULL pointer dereference, address: 00000000000000b1", "Oops: 0000 [#1] SMP NOPTI"]
LOGGED = "mce: [Hardware Error]: Machine check events logged"
AMD = "amdgpu 0000:46:00.0: amdgpu: "
UNKNOWN = "mydriver 0000:18:00.0: a command timed out"
KEY_ERROR = "Traceback (most recent call last):\n  File \"train.py\", line 3, in <module>\nKeyError: 'lr'\n"
EXIT = "srun: error: gpu07: task 0: Exited with exit code 1\n"


def record(severity, *lines, number=1):
    return [f"{{{number}}}[Hardware Error]: {line}" for line in (f"event severity: {severity}", *lines)]


def section(severity, about, *lines, index=0):
    return [f" Error {index}, type: {severity}", *(f"  {line}" for line in (f"section_type: {about}", *lines))]


def pcie(severity, address, *lines):
    return section(severity, "PCIe error", *lines, f"device_id: {address}")


# The lines; then the verdict, the leading signature and its device.
CASES = {
    "a failed recovery keeps the error's severity and device": (
        [GPU + NONFATAL, GPU + "AER: can't recover (no error_detected callback)", PORT + "AER: device recovery failed"],
        "unconfirmed pcie-errors 0000:3b:00.0",
    ),
    "and a fatal one's": ([GPU + FATAL, PORT + "AER: device recovery failed"], "asserted pcie-fatal-error 0000:3b:00.0"),
    "a failed recovery alone": ([PORT + "AER: device recovery failed"], "unconfirmed pcie-errors 0000:3a:00.0"),
    "a recovery names the device on the next bus": (
        [PORT + FATAL, GPU + "AER: can't recover (no error_detected callback)", PORT + "AER: device recovery failed"],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "only the port's word": (
        [PORT + "AER: Uncorrectable (Fatal) error message received from 0000:3b:00.0"],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "a port keeps its function": (["pcieport 0000:00:03.1: " + DPC], "asserted pcie-fatal-error 0000:00:03.1"),
    "containment names the sender": (
        [PORT + "DPC: containment event, status:0x0005, ERR_FATAL received from 0000:3e:00.0"],
        "asserted pcie-fatal-error 0000:3e:00.0",
    ),
    "firmware first, with the device in the status line": (
        [*record("recoverable", *section("fatal", "PCIe error")), GPU + "AER: aer_status: 0x00004000"],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "firmware first, non-fatal": (
        [*record("recoverable", *pcie("recoverable", "0000:3b:00.0")), GPU + "AER: aer_status: 0x00100000, aer_mask: 0x00000000"],
        "unconfirmed pcie-errors 0000:3b:00.0",
    ),
    "firmware first, on a port, and the panic that follows": (
        [
            *record("fatal", *pcie("fatal", "0000:3a:00.0", "port_type: 4, root port"), "  secondary_bus: 0x3b"),
            "Kernel panic - not syncing: Fatal hardware error!",
        ],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "a fatal record after a corrected one of another device": (
        [
            *record("corrected", *pcie("corrected", "0000:1a:00.0")),
            *record("recoverable", *pcie("fatal", "0000:3b:00.0"), number=2),
        ],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "a corrected section beside a fatal one": (
        record("fatal", *pcie("corrected", "0000:1a:00.0"), *section("fatal", "PCIe error", "device_id: 0000:3b:00.0", index=1)),
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "a corrected record": (
        [*record("corrected", *pcie("corrected", "0000:3b:00.0")), GPU + "AER: aer_status: 0x00001000, aer_mask: 0x00000000"],
        "clean",
    ),
    "a status whose record was not printed": (
        [GPU + "AER: aer_status: 0x00000020, aer_mask: 0x00000000", GPU + "AER: aer_uncor_severity: 0x00462030"],
        "asserted pcie-fatal-error 0000:3b:00.0",
    ),
    "a memory section": (record("recoverable", *section("recoverable", "memory error")), "asserted host-memory-failed"),
    "a corrected memory section": (record("corrected", *section("corrected", "memory error")), "clean"),
    "a processor section": (record("fatal", *section("fatal", "ARM processor error")), "asserted machine-check"),
    "a vendor's section": (
        record("recoverable", " Error 0, type: recoverable", "  section type: unknown, 6d5244f2-0000"),
        "unconfirmed hardware-error-reported",
    ),
    "a record of the last boot": (["[Hardware Error]: event severity: fatal"], "unconfirmed hardware-error-reported"),
    "AMD's decoder": ([LOGGED, "[Hardware Error]: Uncorrected, software restartable error."], "asserted host-memory-failed"),
    "AMD's decoder, corrected": ([LOGGED, "[Hardware Error]: Corrected error, no action required."], "clean"),
    "AMD's decoder, fatal": ([LOGGED, "[Hardware Error]: System Fatal error."], "asserted machine-check"),
    "a bank's uncorrected bit": (
        [LOGGED, "mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 4: be00000000800400"],
        "unconfirmed hardware-error-reported",
    ),
    "an excerpt from inside a record": (record("fatal", *section("fatal", "PCIe error"))[1:], "unconfirmed hardware-error-reported"),
    "XFS": (["XFS (md0): Filesystem has been shut down due to log error (0x2)."], "unconfirmed drive-errors"),
    "a virtual disk": (["I/O error, dev vda"], "unconfirmed drive-errors"),
    "a slow NVMe shutdown": (["nvme nvme0: Device not ready; aborting shutdown, CSTS=0x1"], "clean"),
    "a failed NVMe reset": (["nvme nvme0: Device not ready; aborting reset, CSTS=0x1"], "asserted drive-failed"),
    "Lustre with a dash": (
        ["Lustre: lus-fs-OST0001-osc-ffff9c00: Connection to lus-fs-OST0001 (at 10.1.0.5@o2ib) was lost; in progress"],
        "unconfirmed file-server-lost",
    ),
    "a hard lockup": (["watchdog: CPU3: Watchdog detected hard LOCKUP on cpu 4"], "unconfirmed kernel-stall"),
    "a hung task": (HUNG, "unconfirmed kernel-stall"),
    "a hung task in NFS": ([*HUNG, " nfs_wait_on_request+0x45/0x50 [nfs]"], "unconfirmed task-stuck-in-storage"),
    "a leftover frame": ([*HUNG, " ? nfs_wait_on_request+0x45/0x50 [nfs]"], "unconfirmed kernel-stall"),
    "a hung task in the driver": ([*HUNG, " os_acquire_mutex+0x3c/0x70 [nvidia]"], "unconfirmed task-stuck-in-gpu-driver"),
    "the server behind a hung task": (
        ["nfs: server filer-2 not responding, still trying", *HUNG, " nfs_wb_all+0x45/0x50 [nfs]"],
        "unconfirmed file-server-lost",
    ),
    "an oops in the driver": ([*OOPS, "RIP: 0010:_nv012345rm+0x1b/0x90 [nvidia]"], "asserted gpu-driver-oops"),
    "an oops, and its panic": ([*OOPS, "Kernel panic - not syncing: Fatal exception"], "asserted kernel-oops"),
    "bnxt": (["bnxt_en 0000:41:00.1 ens2f1np1: NIC Link is Down"], "unconfirmed link-dropped 0000:41:00.1"),
    "Slingshot": (["cxi_ss1 0000:21:00.0: cxi0[hsn0] CXI_EVENT_LINK_DOWN"], "unconfirmed link-dropped 0000:21:00.0"),
    "AMD's interrupt names no GPU": (
        [AMD + "uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!", AMD + "GPU reset begin!"],
        "asserted amdgpu-fatal-error",
    ),
    "but a GPU's own count does": (
        [
            AMD + "uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!",
            "amdgpu 0000:a6:00.0: amdgpu: {1}socket: 2, die: 0, 1 new uncorrectable hardware errors detected in umc block",
        ],
        "asserted amdgpu-uncorrectable 0000:a6:00.0",
    ),
    "AMD's corrected errors": ([AMD + "7 correctable hardware errors detected in umc block"], "clean"),
    "a page fault, and the hang after it": (
        [
            AMD + "[gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:3 pasid:32771)",
            AMD + "qcm fence wait loop timeout expired",
            AMD + "GPU reset begin!",
        ],
        "asserted amdgpu-page-fault 0000:46:00.0",
    ),
    "a ring's timeout": ([AMD + "ring sdma0 timeout, signaled seq=4, emitted seq=6"], "unconfirmed amdgpu-hang 0000:46:00.0"),
}  # fmt: skip


@pytest.fixture
def explain(tmp_path):
    def explain(lines, boot=(), **files):
        stamped = [(1.5, line) for line in boot] + [(9120 + i / 1000, line) for i, line in enumerate(lines)]
        files["gpu07.dmesg"] = "".join(f"[{uptime:12.6f}] {line}\n" for uptime, line in stamped)
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return explained(*(tmp_path / name for name, text in files.items() if text))

    return explain


def outline_of(diagnosis):
    first = diagnosis["cause"] or next(iter(diagnosis["suspects"]), {})
    return " ".join(filter(None, (diagnosis["verdict"], first.get("signature"), first.get("pci"))))


def read_live(tmp_path, lines):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/kmsg").write_text("".join(f"3,{i},9120000000,-;{line}\n" for i, line in enumerate(lines)))
    return KernelLog(str(tmp_path), Cursor("boot")).read(time.time())[0]


def record_of(events):
    return NodeRecord("gpu07", [Bundle("gpu07", "boot", time.time(), 9200, None, events)])


@pytest.mark.parametrize("name", CASES)
def test_a_saved_log(explain, name):
    lines, right = CASES[name]
    diagnosis = explain(lines)
    assert outline_of(diagnosis) == right
    assert diagnosis["verdict"] == "asserted" or not any(
        finding["drain"] for finding in diagnosis["suspects"] + diagnosis["also"]
    )


@pytest.mark.parametrize("name", [name for name in CASES if "page fault" not in name and "excerpt" not in name])
def test_a_live_node_reads_the_same(tmp_path, name):
    lines, right = CASES[name]
    case = Case()
    record_of(read_live(tmp_path, lines)).add_to(case)
    assert outline_of(msgspec.to_builtins(diagnose(case, signatures()))) == right


def test_an_uncorrected_error_is_not_also_reported_as_a_corrected_one(explain):
    assert explain(CASES["AMD's decoder"][0])["also"] == []


def test_an_amd_gpu_is_a_gpu_and_gets_no_advice_for_nvidias(explain):
    cause = explain(CASES["but a GPU's own count does"][0])["cause"]
    assert cause["device"] == "gpu 0000:a6:00.0" and cause["drain"]
    words = (CHECKOUT / "signatures/gpu/amd.yaml").read_text()
    assert "NVIDIA" not in words and "nvidia" not in words and "Xid" not in words


@pytest.mark.parametrize(("buses", "blamed"), [("3b", "0000:3b:00.0"), ("3b-3f", "0000:3a:00.0")])
def test_the_boot_messages_tell_what_is_below_a_port(explain, buses, blamed):
    boot = [f"pci 0000:3a:00.0: PCI bridge to [bus {buses}]", "pci 0000:3a:00.1: PCI bridge to [bus 40]"]
    assert explain([PORT + DPC], boot)["cause"]["pci"] == blamed


@pytest.mark.parametrize(("slots", "blamed"), [(["00"], "0000:3b:00.0"), (["00", "01"], "0000:3a:00.0")])
def test_and_so_does_lspci(explain, slots, blamed):
    listing = "3a:00.0 PCI bridge: Example Port\n\tBus: primary=3a, secondary=3b, subordinate=3b\n\tLnkSta: Speed 16GT/s, Width x16\n"
    listing += "".join(f"3b:{slot}.0 Non-Volatile memory controller: Example\n" for slot in slots)
    assert explain([PORT + DPC], **{"gpu07.lspci": listing})["cause"]["pci"] == blamed


@pytest.mark.parametrize(("below", "blamed"), [(["3b"], "0000:3b:00.0"), (["3d", "3e"], "0000:3a:00.0")])
def test_and_on_a_live_node_sysfs(tmp_path, below, blamed):
    bundle = Bundle("gpu07", "boot", time.time(), 9200, None, read_live(tmp_path, [PORT + DPC]))
    bundle.parts = [Part("port/0000:3a:00.0", "pcie-port", {"pci": "0000:3a:00.0"})]
    bundle.parts += [Part(f"pci/0000:{bus}:00", "gpu", {"pci": f"0000:{bus}:00.0"}) for bus in below]
    bundle.links = [Link(part.id, "via", "port/0000:3a:00.0") for part in bundle.parts[1:]]
    NodeRecord("gpu07", [bundle]).add_to(case := Case())
    assert diagnose(case, signatures()).cause.pci == blamed


def test_what_the_last_release_stored_is_read_as_today():
    stored = [
        Event(f"pci/{pci}", "kernel.aer", 100, {"severity": severity, "pci": pci}, quote=quote, line=line)
        for line, (pci, severity, quote) in enumerate(
            [("0000:3b:00", "nonfatal", GPU + NONFATAL), ("0000:3a:00", "fatal", PORT + "AER: device recovery failed")]
        )
    ]
    assert [(event.part, event.fields["severity"]) for event in record_of(stored).events] == [
        ("pci/0000:3b:00", "nonfatal")
    ]


def test_a_live_node_sends_no_stray_frames_and_no_unplaced_errors(tmp_path):
    lines = [" nfs_wb_all+0x45/0x50 [nfs]", UNKNOWN, "nvme nvme3: starting error recovery"]
    assert read_live(tmp_path, [*lines, "solver[4121]: segfault at 8 ip 00007f1c sp 00007ffd error 4"]) == []


def test_an_error_that_no_pattern_places_is_quoted_and_blames_no_part(explain):
    diagnosis = explain([UNKNOWN])
    assert outline_of(diagnosis) == "unconfirmed kernel-error-unplaced" and UNKNOWN in quotes(diagnosis)[0]
    assert (diagnosis["suspects"][0]["device"], diagnosis["suspects"][0]["drain"], diagnosis["hardware"]) == (
        None,
        False,
        "unobserved",
    )


def test_it_does_not_stand_in_the_way_of_the_jobs_own_error(explain):
    diagnosis = explain([UNKNOWN], **{"slurm-1.out": KEY_ERROR + EXIT})
    assert (diagnosis["verdict"], diagnosis["cause"]["owner"]) == ("asserted", "tenant")
    diagnosis = explain([UNKNOWN], **{"slurm-1.out": "RuntimeError: CUDA error: unknown error\n" + EXIT})
    assert diagnosis["suspects"][0]["signature"] != "kernel-error-unplaced"


def test_nor_does_it_lead_an_error_that_nothing_explains(explain):
    diagnosis = explain([UNKNOWN], **{"slurm-1.out": "Error: something odd happened\n" + EXIT})
    assert [suspect["signature"] for suspect in diagnosis["suspects"]].index("kernel-error-unplaced") > 0


def test_a_job_whose_end_is_unknown_does_not_make_it_clean(explain):
    assert explain([UNKNOWN], **{"slurm-1.out": "step 1 loss 3.2\n"})["verdict"] == "unconfirmed"


@pytest.mark.parametrize(("boot", "verdict"), [("", "unconfirmed"), ("[    0.000000] Linux version 6.1.0\n", "clean")])
def test_complaints_at_boot_count_only_when_picked_out(tmp_path, boot, verdict):
    (log := tmp_path / "gpu07.dmesg").write_text(f"{boot}[  230.120000] {UNKNOWN}\n")
    assert explained(log)["verdict"] == verdict


def test_a_segfault_is_the_programs(explain):
    (suspect,) = explain(["solver[4121]: segfault at 8 ip 00007f1c sp 00007ffd error 4 in libmesh.so[7f00+1950]"])[
        "suspects"
    ]
    assert (suspect["owner"], suspect["layer"]) == ("tenant", "workload")


@pytest.mark.parametrize("name", ["healthy-boot-vm.log", "healthy-dev-kmsg.log"])
def test_real_healthy_logs_stay_clean(samples, name):
    assert explained(samples / "gpu/kernel" / name)["verdict"] == "clean"


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("error: Nodes gpu07 not responding, setting DOWN", "unconfirmed slurm-lost-node"),
        ("error: Setting node gpu07 state to INVAL with reason:gres/gpu count reported lower than configured (7 < 8)", "asserted slurm-node-short"),
        ("update_node: node gpu07 reason set to: Kill task failed", "unconfirmed slurm-kill-task-failed"),
        ("error: validate_node_specs: Prolog or job env setup failure on node gpu07, draining the node", "unconfirmed slurm-daemon-error"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("prefix", ["[2026-03-02T04:13:14.120] ", "Mar  2 04:13:14 head1 slurmctld[412]: "])
def test_slurmctld_names_the_node_and_not_its_own_host(explain, prefix, line, right):
    diagnosis = explain([], **{"slurmctld.log": f"{prefix}{line}\n"})
    assert (outline_of(diagnosis), (diagnosis["cause"] or diagnosis["suspects"][0])["node"]) == (right, "gpu07")


def test_errors_that_edac_cannot_place_are_counted_once(tmp_path):
    folder = tmp_path / "sys/devices/system/edac/mc/mc0"
    folder.mkdir(parents=True)
    for name, count in {"ue_count": 3, "ue_noinfo_count": 2, "ce_count": 9, "ce_noinfo_count": 9}.items():
        (folder / name).write_text(f"{count}\n")
    values = host.HostCollector(Host(str(tmp_path))).read(ReadRequest(), Watchdog()).values[""]
    assert (values["host.memory_uncorrected"], values["host.memory_corrected"]) == (3, 9)
