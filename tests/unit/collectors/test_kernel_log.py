"""Following a kernel log that is a plain file."""

import time

import pytest

from harbor_slurm.collectors.kernel_log import Cursor, KernelLog
from harbor_slurm.parsers.log_patterns import kernel_patterns

GPU = "pci/0000:9b:00"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "dev").mkdir()
    log = KernelLog(str(tmp_path), Cursor("boot"))

    def read(text):
        with open(tmp_path / "dev/kmsg", "a") as kmsg:
            kmsg.write(text)
        return log.read(time.time())[0]

    return read


@pytest.mark.parametrize(
    ("text", "name", "fields"),
    [
        ("Xid (0000:9b:00): 14, Channel 00000001", "xid", {"code": 14}),
        ("Xid (PCI:0000:9B:00): 63, pid=18, Row Remapper: New row", "xid", {"code": 63}),
        ("Xid (PCI:0000:9b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.", "xid", {"code": 79}),
        ("Xid (PCI:0000:9b:00 GPU-I:05 GPU-CI:00): 94, Contained: SM (0x1).", "xid", {"code": 94}),
        (
            "Xid (PCI:0000:9b:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link -1",
            "xid",
            {"code": 149, "severity": "Fatal"},
        ),
        ("GPU 0000:9b:00.0: GPU has fallen off the bus.", "gpu_off_bus", {}),
        ("GPU at 0000:9b:00.0 has fallen off the bus.", "gpu_off_bus", {}),
        (
            r"The NVIDIA GPU 0000:9b:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has\x0a"
            r"NVRM: fallen off the bus and is not responding to commands.",
            "gpu_off_bus",
            {},
        ),
    ],
)
def test_spellings(read, text, name, fields):
    (event,) = read(f"4,7,100,-;NVRM: {text}\n SUBSYSTEM=pci\n")
    assert (event.part, event.name, event.fields, event.line) == (GPU, f"kernel.{name}", fields | {"pci": GPU[4:]}, 7)


@pytest.mark.parametrize(
    "record",
    [
        "12,1,1,-;NVRM: Xid (PCI:0000:9b:00): 79, written by a program",
        "6,1,1,-;audit: comm=NVRM: Xid (PCI:0000:9b:00): 79, x",
        r"6,1,1,-;a\x0aNVRM: Xid (PCI:0000:9b:00): 79, x",
        "4,1,1,-;NVRM: GPU at PCI:0000:9b:00: GPU-0000",
        "6,1,1,-;pci 0000:9b:00.0: 2.000 Gb/s available PCIe bandwidth, limited by 2.5 GT/s",
        "not a record",
    ],
)
def test_only_the_kernels_own_records_count_and_only_from_their_start(read, record):
    assert read(record + "\n") == []


def test_a_half_written_line_waits_and_nothing_is_read_twice(read):
    assert read("4,1,1,-;NVRM: Xid (PCI:0000:9b:00): 11") == []
    assert [event.fields["code"] for event in read("9, Timeout\n")] == [119]
    assert read("") == []


def test_a_new_record_is_dated_after_the_last_read_whatever_its_stamp(read):
    before = time.time()
    read("")
    (event,) = read("4,1,5,-;NVRM: Xid (PCI:0000:9b:00): 79, x\n")
    assert before <= event.time <= time.time()


def test_an_unreadable_log_is_a_gap(tmp_path):
    events, (gap,) = KernelLog(str(tmp_path), Cursor("boot")).read(time.time())
    assert (events, gap.name) == ([], "kernel") and "No such file" in gap.reason


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("xid119-gsp-timeout.log", {119: 5}),
        ("xid64-94.log", {64: 1, 94: 1}),
        ("xid13-43-bursts.log", {13: 629, 43: 7}),
        ("healthy-boot-vm.log", {}),
        ("healthy-dev-kmsg.log", {}),
    ],
)
def test_real_logs(samples, name, codes):
    patterns, lines = kernel_patterns.load(), (samples / "gpu/kernel" / name).read_text().splitlines()
    events = [patterns.event(line[line.index("NVRM") :], 0) for line in lines if "NVRM" in line]
    logged = [event.fields["code"] for event in events if event]
    assert {code: logged.count(code) for code in logged} == codes
