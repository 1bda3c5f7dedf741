"""`harbor explain` on logs written for these tests, in the programs' own wordings."""

import bz2
import gzip
import io
import lzma
import os
import pty
import subprocess
import tarfile

import pytest
import zstandard
from click.testing import CliRunner

from harbor_slurm.features.explain import command
from harbor_slurm.parsers.logs import scan
from harbor_slurm.parsers.redaction.secrets import scrub
from harbor_slurm.util.errors import BadInput
from tests.support.exam import explained, sit
from tests.support.node import BIN
from tests.support.site import outline

TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 3, in <module>\n'
XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."
LOST = "asserted faulty gpu-off-the-bus n7 gpu 0000:3b:00.0"


def steps(hour, minutes=(1, 2, 3, 4)):
    return "".join(f"[2026-05-04 {hour:02}:{minute:02}:00] iteration {minute} | lm loss: 2.4\n" for minute in minutes)


def timeout(clock, rank=0):
    return f"[rank{rank}]:[E504 {clock}.1 P.cpp:6] Watchdog caught collective operation timeout: Timeout(ms)=600000)\n"


def ran_on(host, rank, clock="10:05:00"):
    return f"  time      : 2026-05-04_{clock}\n  host      : {host}.example.org\n  rank      : {rank} (local_rank: 1)\n"


def dmesg(clock, text, day="Mon May  4"):
    return f"[{day} {clock} 2026] {text}\n"


@pytest.fixture
def explain(tmp_path):
    def explain(**files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
        return explained(*(tmp_path / name.replace("_", ".") for name in files))

    return explain


def lead(diagnosis):
    return (diagnosis["cause"] or diagnosis["suspects"][0])["signature"]


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes", "gpu-out-of-memory"),
        ("RuntimeError: CUDA error: misaligned address", "illegal-access"),
        ("RuntimeError: CUDA error: device-side assert triggered", "device-assert"),
        ("numpy._core._exceptions._ArrayMemoryError: Unable to allocate 9 GiB", "host-allocation-failed"),
        ("RuntimeError: unable to write to file </torch_1_2>: No space left on device (28)", "shared-memory-full"),
        ("OSError: [Errno 122] Disk quota exceeded", "disk-quota"),
        ("OSError: [Errno 28] No space left on device", "disk-full"),
        ("RuntimeError: received 0 items of ancdata", "open-file-limit"),
        ("gloo::EnforceNotMet: op.preamble.length <= op.nbytes. 16 vs 8", "collective-mismatch"),
        ("RuntimeError: ifa != nullptr. Unable to find address for: eth9", "wrong-interface"),
        ("DistNetworkError: failed to listen. port: 29500, code: -98, name: EADDRINUSE", "wrong-rendezvous"),
        ("ncclInvalidUsage: Duplicate GPU detected : rank 1 and rank 0", "wrong-devices"),
        ("RuntimeError: CUDA error: no kernel image is available for execution", "wrong-build"),
        ("AssertionError: Rank 3: found NaN in local forward loss calculation", "numerical-failure"),
        ("\x1b[1;35mKeyError\x1b[0m: 'input_ids'", "exception"),
        ("slurm_script: line 9: torchrun: command not found", "script-error"),
        ("CUDA_ERROR_ECC_UNCORRECTABLE: uncorrectable ECC error encountered", "printed-ecc"),
        ("Failed to initialize NVML: Driver/library version mismatch", "driver-mismatch"),
        ("error: *** JOB 5 ON a1 CANCELLED AT 2026-05-04T10:00:00 DUE TO PREEMPTION ***", "preempted"),
        ("srun: error: Node failure on a2", "node-died"),
    ],
)
def test_what_a_line_proves(explain, line, signature):
    diagnosis = explain(job_log=TRACEBACK + line + "\n")
    assert (diagnosis["verdict"], lead(diagnosis)) == ("asserted", signature)


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        (timeout("10:00:00"), "collective-timeout"),
        ("RuntimeError: [gloo/pair.cc:534] Connection closed by peer [10.0.0.2]:1", "peer-gone"),
        ("ib_mlx5_log.c:177  Transport retry count exceeded on mlx5_0:1/IB", "retries-exceeded"),
        ("RuntimeError: CUDA error: unspecified launch failure", "cuda-unknown-error"),
        ("HorovodInternalError: This was caused by an exception on one of the ranks or an attempt", "peer-gone"),
        ("RuntimeError: No CUDA GPUs are available", "no-gpu-visible"),
        ("OSError: [Errno 116] Stale file handle", "io-error"),
        ("Fatal Python error: Bus error", "bus-error"),
        ("srun: error: a1: task 0: Killed", "killed"),
        ("mpirun noticed that process rank 5 with PID 0 on node a1 exited on\nsignal 9 (Killed).", "killed"),
        ("DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.", "rendezvous-timeout"),
    ],
)
def test_what_proves_nothing_alone_gets_a_shortlist_with_checks(explain, line, signature):
    diagnosis = explain(job_log=TRACEBACK + line + "\n")
    assert (diagnosis["verdict"], lead(diagnosis)) == ("unconfirmed", signature)
    assert 2 <= len({suspect["check"] for suspect in diagnosis["suspects"]}) <= 3
    assert not any(suspect["drain"] for suspect in diagnosis["suspects"])


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("NVRM: Xid (PCI:0000:3b:00): 74, NVLink: fatal error detected on link 3(0x10, 0x0, 0x0)", "nvlink-fatal"),
        ("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 23004, Non-fatal, egress error", "sxid-fatal"),
        ("NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x23:0x65:1438)", "gpu-init-failed"),
        ("NVRM: API mismatch: the client has the version 550.127.05, but", "driver-refused-client"),
        ("nvidia 0000:3b:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Data Link", "pcie-fatal-error"),
        ("mlx5_core 0000:5e:00.0: poll_health:839:(pid 0): device's health compromised", "adapter-failed"),
        ("mlx5_core 0000:5e:00.0: Port module event[error]: module 0, Cable error, High Temperature", "cable-error"),
        ("nvme nvme2: Disabling device after reset failure: -19", "drive-failed"),
        ("EDAC MC1: 1 UE memory read error on CPU_SrcID#0_MC#1_Chan#2_DIMM#0", "host-memory-failed"),
        ("mce: [Hardware Error]: CPU 3: Machine Check Exception: 5 Bank 1: bd80", "machine-check"),
        ("Memory cgroup out of memory: Killed process 77 (python) total-vm:9kB", "oom-killed"),
        ("NVRM: Xid (PCI:0000:3b:00): 74, NVLink: fatal error detected on link 3(0x40000001, 0x0, 0x0)", None),
        ("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 1 egress", None),
        ("EDAC MC1: 1 CE memory read error on CPU_SrcID#0", None),
        ("pcieport 0000:00:01.1: PCIe Bus Error: severity=Corrected, type=Physical Layer", None),
    ],
)
def test_kernel_messages(explain, line, signature):
    diagnosis = explain(n7_dmesg=f"[90000.100000] {line}\n")
    cause = diagnosis["cause"] or {}
    assert (diagnosis["verdict"], cause.get("signature")) == ("asserted" if signature else "clean", signature)
    assert cause.get("node", "n7") == "n7"


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "[   12.000001] ",
        "<4>[   12.000001] ",
        "[Mon May  4 10:04:30 2026] ",
        "kern  :err   : 2026-05-04T10:04:30,000001+02:00 ",
        "[May 4 10:04] ",
        "[  +0.000002] ",
        "May 04 10:04:30 n7 kernel: ",
        "May  4 10:04:30 n7.example.org kernel: [   12.000001] ",
        "2026-05-04T10:04:30.000001+0000 n7 kernel: ",
        "[   12.000001] n7 kernel: ",
        "n7: [   12.000001] ",
        "4,77,12000001,-;",
    ],
)
def test_every_time_style(explain, prefix):
    assert (
        outline(explain(n7_dmesg=prefix + XID_79 + "\n", job_log=steps(10) + timeout("10:14:31"))) == f"FAILED {LOST}"
    )


@pytest.mark.parametrize(
    "line", [f"May  4 10:04:30 n7 python[9]: {XID_79}", f"12,7,9,-;{XID_79}", f"[1.0] x: {XID_79}"]
)
def test_only_the_kernel_speaks_for_the_kernel(explain, line):
    assert explain(n7_dmesg=line + "\n")["verdict"] == "clean"


def test_the_chain_quotes_its_lines_and_counts_the_symptoms(explain):
    symptoms = "".join(timeout("10:14:31", rank) for rank in range(3000))
    diagnosis = explain(n7_dmesg="\n" + dmesg("10:04:30", XID_79), job_log=steps(10) + symptoms)
    cause, echo = (hop["evidence"][0] for hop in diagnosis["chain"][-2:])
    assert (os.path.basename(cause["file"]), cause["line"], echo["line"], diagnosis["echoes"]) == (
        "n7.dmesg",
        2,
        5,
        3000,
    )
    assert echo["at"] == "2026-05-04T10:04:31Z"


@pytest.mark.parametrize(
    "kernel",
    [
        dmesg("10:04:30", XID_79, "Sun May  3"),
        dmesg("08:30:00", XID_79),
        f"[ 500.0] {XID_79}\n[ 0.0] Linux version 6.1.0\n[ 900.0] eth0: up\n",
    ],
    ids=["the day before", "while the job went on", "another boot"],
)
def test_what_came_before_is_reported_and_discounted(explain, kernel):
    diagnosis = explain(n7_dmesg=kernel, job_log=steps(8) + steps(10) + TRACEBACK + "KeyError: 'x'\n" + ran_on("n7", 1))
    assert outline(diagnosis) == "FAILED asserted unobserved exception n7"
    assert [(finding["signature"], finding["on_path"]) for finding in diagnosis["also"]] == [("gpu-off-the-bus", False)]


def test_a_node_that_was_not_the_jobs_is_not_blamed(explain):
    sacct = "JobID|State|NodeList|Start|End\n5|FAILED|n[1-2]|2026-05-04T10:00:00|2026-05-04T10:15:00\n"
    diagnosis = explain(n7_dmesg=dmesg("10:04:30", XID_79), job_log=timeout("10:14:31"), sacct_txt=sacct)
    assert (diagnosis["verdict"], diagnosis["job"]["id"], diagnosis["job"]["nodes"]) == (
        "unconfirmed",
        "5",
        ["n1", "n2"],
    )


@pytest.mark.parametrize("start", ["04/05/2026 10:00:00", "Ystday 10:00"])
def test_a_time_in_accounting_is_not_guessed(explain, start):
    diagnosis = explain(sacct_txt=f"JobID|State|Start|End\n5|TIMEOUT|{start}|Unknown\n")
    assert (diagnosis["job"]["state"], diagnosis["job"]["start"]) == ("TIMEOUT", None)
    assert any(start in gap["reason"] and "SLURM_TIME_FORMAT" in gap["reason"] for gap in diagnosis["gaps"])


def test_json_is_read_with_the_prompt_around_it(explain):
    pasted = 'root@n7:~# nvme smart-log /dev/nvme2 -o json\n{"critical_warning": 4}\nroot@n7:~# '
    cause = explain(pasted_txt=pasted)["cause"]
    assert (cause["node"], cause["device"]) == ("n7", "nvme2")


def test_time_decides_and_not_position(explain):
    late = "2026-05-04 10:04:50 [rank1]: RuntimeError: CUDA out of memory\n"
    early = "2026-05-04 10:04:10 OSError: [Errno 122] Disk quota exceeded\n"
    assert lead(explain(job_log=late + early)) == "disk-quota"


def test_a_rank_is_placed_on_its_own_host_and_not_on_the_loudest(explain):
    log = "[default1]:[rank9]: CUDA error: uncorrectable ECC error encountered\n" + ran_on("n1", 1) * 5
    assert explain(job_log=log + ran_on("n2", 9))["cause"]["node"] == "n2"
    assert explain(job_log=log)["cause"]["node"] is None
    assert explain(job_log=log + ran_on("localhost", 9))["cause"]["node"] is None


def test_one_storage_error_on_several_nodes_is_the_servers(explain):
    line = "May  4 10:04:30 {} kernel: nfs: server filer not responding, still trying\n"
    assert outline(explain(syslog=line.format("n1"))) == "unconfirmed suspect file-server-lost n1 filer"
    cause = explain(syslog=line.format("n1") + line.format("n2"))["cause"]
    assert (cause["part"], cause["node"], cause["drain"]) == ("fs/filer", None, False)


def test_a_link_that_dropped_is_a_cause_only_when_the_hang_began(explain):
    down = "mlx5_core 0000:5e:00.0 ib0: Link down"
    assert lead(explain(n7_dmesg=dmesg("10:04:30", down), job_log=timeout("10:14:31"))) == "link-dropped"
    assert explain(n7_dmesg=dmesg("10:12:00", down), job_log=timeout("10:14:31"))["cause"] is None
    assert explain(n7_dmesg=f"[   31.0] {down}\n")["verdict"] == "clean"  # while it boots


def test_a_bad_drive_does_not_take_the_blame_for_a_programs_own_error(explain):
    kernel = dmesg("10:04:10", "nvme nvme2: Removing after probe failure status: -19")
    diagnosis = explain(n7_dmesg=kernel, job_log=steps(10) + TRACEBACK + "KeyError: 'x'\n" + ran_on("n7", 1))
    assert (lead(diagnosis), [finding["signature"] for finding in diagnosis["also"]]) == ("exception", ["drive-failed"])


def test_pytorchs_guess_at_a_bus_error_gives_way_to_a_failed_drive(explain):
    log = (
        steps(10) + "killed by signal: Bus error. It is possible that dataloader's workers are out of shared memory.\n"
    )
    assert lead(explain(job_log=log)) == "loader-bus-error"
    assert (
        lead(explain(job_log=log, n7_dmesg=dmesg("10:04:10", "nvme nvme2: Removing after probe failure")))
        == "drive-failed"
    )


def test_an_undated_link_drop_counts_only_near_the_end_of_its_log(explain):
    kernel = "[ 90000.0] mlx5_core 0000:5e:00.0 ib0: Link down\n[{}.0] hrtimer: interrupt took 9 ns\n"
    assert explain(n7_dmesg=kernel.format(150_000), job_log=timeout("10:14:31"))["cause"] is None
    assert lead(explain(n7_dmesg=kernel.format(90_700), job_log=timeout("10:14:31"))) == "link-dropped"


def test_an_error_that_the_job_handled(explain):
    handled = steps(9) + TRACEBACK + "RuntimeError: CUDA out of memory\n" + steps(10)
    assert explain(job_log=handled)["verdict"] == "clean"
    assert lead(explain(job_log=handled + TRACEBACK + "OSError: Disk quota exceeded\n")) == "disk-quota"


def test_a_cancellation_after_a_hang_is_not_the_cause(explain):
    cancelled = "slurmstepd: error: *** JOB 5 ON a1 CANCELLED AT 2026-05-04T10:30:00 ***\n"
    assert explain(job_log=steps(10) + cancelled)["verdict"] == "asserted"
    assert explain(job_log=steps(10) + timeout("10:14:31") + cancelled)["verdict"] == "unconfirmed"


def test_with_no_signature_there_is_a_timeline_and_what_was_ruled_out(explain):
    kernel = dmesg("10:04:20", "NVRM: Xid (PCI:0000:3b:00): 199, something new")
    diagnosis = explain(n7_dmesg=kernel, job_log=steps(10) + "FATAL: the flux is gone\n")
    timeline = [hop["summary"] for hop in diagnosis["timeline"]]
    assert diagnosis["verdict"] == "unconfirmed" and "199" in timeline[0] and timeline[-1] == "FATAL: the flux is gone"
    assert "A fatal GPU driver or firmware error" in diagnosis["ruled_out"]


def test_ibstat(explain):
    port = "CA 'mlx5_{}'\n\tCA type: MT4129\n\tPort 1:\n\t\tState: {}\n\t\tRate: {}\n\t\tBase lid: {}\n"

    def verdict(*odd_one):
        ports = [port.format(number, "Active", 400, 9) for number in range(3)] + [port.format(3, *odd_one)]
        return outline(explain(n7_ibstat="".join(ports)))

    assert verdict("Active", 400, 9) == "clean unobserved"
    assert verdict("Active", 100, 9) == "asserted faulty port-below-rate n7 mlx5_3"
    assert verdict("Down", 10, 9) == "asserted faulty port-down n7 mlx5_3"
    assert verdict("Down", 10, 65535) == "unconfirmed suspect port-odd-one-out n7 mlx5_3"


def test_csv_and_a_bug_report(explain):
    rows = [f"{i}, 00000000:{i + 1:02X}:00.0, {width}, 16, 5, 5" for i, width in enumerate((16, 16, 4, 16))]
    head = "index, pci.bus_id, pcie.link.width.current, pcie.link.width.max, pcie.link.gen.current, pcie.link.gen.max"
    quoted = "\n".join('"' + line.replace(",", '","') + '"' for line in (head, *rows))
    for text in ("\n".join([head, *rows]), "\n".join([head.upper(), *rows]).replace(", 16", ", 1.60E+01"), quoted):
        assert outline(explain(gpus_csv=text)) == "asserted faulty pcie-width-below-rated gpu2"
    report = f"Start of NVIDIA bug report log file, by nvidia-bug-report.sh\nuname: Linux n7 6.1\n[ 9.0] {XID_79}\n"
    report += "GPU 00000000:4A:00.0\n    Remapped Rows\n        Pending          : Yes\n"
    diagnosis = explain(report_gz=gzip.compress(report.encode()))
    assert (outline(diagnosis), [finding["signature"] for finding in diagnosis["also"]]) == (
        LOST,
        ["row-remap-pending"],
    )


def packed_in_a_tar(data, name="logs/n7.dmesg", size=None):
    member = tarfile.TarInfo(name)
    member.size = size or len(data)
    return member.tobuf() + data + bytes(-len(data) % 512 + 1024)


KERNEL = dmesg("10:00:00", "café: up") + dmesg("10:04:30", XID_79) + dmesg("10:04:31", "eth0: something else")
SAVED = {
    "CRLF": KERNEL.replace("\n", "\r\n").encode(),
    "CR": KERNEL.replace("\n", "\r").encode(),
    "PowerShell": KERNEL.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": KERNEL.replace("é", "e").encode("utf-16-le"),
    "UTF-16, big-endian": b"\xfe\xff" + KERNEL.encode("utf-16-be"),
    "after a hole, as copytruncate leaves": bytes(40) + KERNEL.encode(),
    "a stray NUL first": b"\0" + KERNEL.encode(),
    "a stray NUL second": b"\n\0\n" + KERNEL.encode(),
    "BOM": KERNEL.encode("utf-8-sig"),
    "Latin-1": KERNEL.encode("latin-1"),
    "pasted from a ticket": KERNEL.replace(" ", "\xa0").encode(),
    "prompt": b"root@n7:~# dmesg -T\n" + KERNEL.encode(),
    "cut": KERNEL.encode()[9:-15],
    "gzip": gzip.compress(KERNEL.encode()),
    "cut gzip": gzip.compress(KERNEL.encode())[:-9],
    "zstd": zstandard.compress(KERNEL.encode()),
    "tar.xz": lzma.compress(packed_in_a_tar(KERNEL.encode())),
    "gzip in tar.bz2": bz2.compress(packed_in_a_tar(gzip.compress(KERNEL.encode()))),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(explain, form):
    assert outline(explain(n7_dmesg=SAVED[form])) == LOST


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (b"\x7fELF\1\2" * 99, "binary"),
        (b"\x1f\x8bxx", "damaged"),
    ],
)
def test_what_is_not_understood_is_named_and_never_clean(explain, content, words):
    with pytest.raises(BadInput, match=f"odd.txt: .*{words}"):
        explain(odd_txt=content)
    diagnosis = explain(odd_txt=content, job_log=steps(10))
    assert any(gap["part"].endswith("odd.txt") and words in gap["reason"] for gap in diagnosis["gaps"])


def test_an_archive_that_expands_too_far_is_refused(explain):
    bomb = io.BytesIO()
    with zstandard.ZstdCompressor().stream_writer(bomb, closefd=False) as writer:
        for _ in range(300):
            writer.write(b"a line\n" * 150_000)
    for content in (bomb.getvalue(), packed_in_a_tar(b"x", size=9 << 30)[: 512 * 3] + bytes(2048)):
        with pytest.raises(BadInput, match=r"expands past (8 GiB|500 times its size);"):
            explain(bomb=content)


def test_the_command(tmp_path):
    def harbor(*words, **options):
        return subprocess.run(
            [BIN / "harbor", "explain", *words], capture_output=True, text=True, timeout=60, **options
        )

    piped = harbor(input=TRACEBACK + "ValueError: \x1b]0;title\x07\x9b2J\n")
    assert (piped.returncode, "standard input:3" in piped.stdout, "\x1b" in piped.stdout, "\x9b" in piped.stdout) == (
        0,
        True,
        False,
        False,
    )
    (tmp_path / "n7.dmesg").write_text(KERNEL)
    os.mkfifo(tmp_path / "pipe")
    assert "harbor drain n7" in harbor(tmp_path).stdout
    for words in (["-"], [tmp_path / "missing"]):
        assert harbor(*words, input="").returncode == 2


def test_verbose_says_why_the_other_candidates_fell(tmp_path):
    (tmp_path / "n7.dmesg").write_text(KERNEL)
    (tmp_path / "job.log").write_text(steps(10) + timeout("10:14:31"))
    plain, verbose = (CliRunner().invoke(command.explain, [str(tmp_path), *flags]).output for flags in ([], ["-v"]))
    assert "Rejected" in verbose and "Rejected" not in plain


def test_long_work_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [BIN / "harbor", "explain"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs
    ) as run:
        block = steps(10).encode() * 5000
        os.set_blocking(ours, False)
        shown = b""
        while b"MiB" not in shown:
            run.stdin.write(block)
            try:
                shown += os.read(ours, 1000)
            except BlockingIOError:
                continue
    assert run.returncode == 0 and b"standard input" in shown


@pytest.mark.parametrize("size", [1, 999, 40_000])
def test_blocks_can_end_anywhere(size):
    data = (steps(10) * 300 + timeout("10:14:31") + TRACEBACK + "KeyError: 'x'\n" + steps(10, [5]) * 9).encode()
    blocks = iter([data[at : at + size] for at in range(100, len(data), size)] if size > 1 else [data[100:]])
    hits = scan.scan("f", data[:100], blocks, of_a_job=True).hits
    assert [(hit.name, hit.line) for hit in hits] == [("job.collective_timeout", 1201), ("job.exception", 1204)]


@pytest.mark.parametrize(
    "text",
    [
        "HF_TOKEN=SECRET",
        "'api_key': 'SECRET'",
        "--password SECRET",
        "Authorization: Bearer SECRET",
        "s3://me:SECRET@host",
        "hf_SECRETSECRETSECRET",
    ],
)
def test_secrets_are_scrubbed(text):
    assert "SECRET" not in scrub(text) and scrub("consumed tokens: 39401") == "consumed tokens: 39401"


def test_the_incidents(samples):
    results = {case.name: sit(case)[:2] for case in sorted((samples.parent / "incidents").glob("c*"))}
    assert [name for name, (_, accuses) in results.items() if accuses] == []
    assert [name for name, (right, _) in results.items() if not right] == []


FAULTS = {
    "h100x8-power-brake-535.txt": [("power-brake", None)],
    "a10-remap-pending-535.txt": [("row-remap-pending", "0000:07:00.0")],
    "simulated-lost-580.xml": [("row-remap-failed", "0000:0a:00.0"), ("gpu-off-the-bus", "0000:0b:00.0")],
    "xid119-gsp-timeout.log": [("xid-fatal", "0000:9b:00.0")],
    "xid79-sxid20034.log": [("gpu-off-the-bus", "0000:91:00.0")],
    "xid64-94.log": [("row-remap-failed", "0000:0f:00.0")],
    "xid149-154-nvlink5.log": [("nvlink-fatal", None)],
    "xid13-43-bursts.log": [("xid-application", "0000:38:00.0")],
    "fabricmanager.log": [("sxid-minor", "0000:86:00.0")],
    "nvvs-fail.json": [("load-test-failed", None)] * 3,
}
NOT_CAPTURES = ("nvml-exports-590.txt", "dcgm4-schema.json")


def test_the_real_captures(samples):
    paths = [*(samples / "gpu").glob("*/*"), samples / "fabric/lspci-vvv-hgx-h100.txt.gz"]
    by_file = {}
    for path in paths:
        if path.name not in NOT_CAPTURES:
            diagnosis = explained(path)
            findings = [*filter(None, [diagnosis["cause"]]), *diagnosis["suspects"], *diagnosis["also"]]
            by_file |= {path.name: [(finding["signature"], finding["pci"]) for finding in findings]} if findings else {}
    assert by_file == FAULTS


def test_a_scrape_of_two_nodes_in_the_names_of_dcgm_4_6(tmp_path):
    lines = [
        f'DCGM_FI_DEV_ROW_REMAP_FAILED{{gpu="0",Hostname="n{number}"}} {int(number == 2)}\n' for number in (1, 2, 3)
    ]
    (tmp_path / "metrics.prom").write_text("".join(lines))
    cause = explained(tmp_path)["cause"]
    assert (cause["node"], cause["device"], cause["evidence"][0]["name"]) == ("n2", "gpu0", "remap.failed")


def test_a_log_that_names_no_host_is_of_the_only_node_scraped(tmp_path):
    (tmp_path / "metrics.prom").write_text('DCGM_FI_DEV_GPU_TEMP{gpu="0",Hostname="n1"} 40\n')
    (tmp_path / "dmesg.txt").write_text(
        "[ 9000.1] NVRM: Xid (PCI:0000:4a:00): 79, pid=1, GPU has fallen off the bus.\n"
    )
    assert explained(tmp_path)["cause"]["node"] == "n1"
