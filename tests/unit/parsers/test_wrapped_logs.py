"""What tools do to a text's lines changes no verdict."""

import io
import json
import tarfile
import zipfile

import pytest

from harbor_slurm.util.errors import BadInput
from tests.support import wrappers
from tests.support.exam import explained
from tests.support.site import outline

XID = "NVRM: Xid (PCI:0000:9d:00): 79, pid=4102, name=python, GPU has fallen off the bus."
LOST = "asserted faulty gpu-off-the-bus n7 gpu 0000:9d:00.0"
DMESG = ["[ 8000.000001] eth0: renamed from enp3s0", f"[ 9000.000001] {XID}", "[ 9001.000001] hrtimer: took 9 ns"]
SMI = [
    "==============NVSMI LOG==============",
    "",
    "Attached GPUs                             : 1",
    "GPU 00000000:4A:00.0",
    "    Product Name                          : NVIDIA H100 80GB HBM3",
    "    Remapped Rows",
    "        Pending                           : No",
    "        Remapping Failure Occurred        : Yes",
]
JOB = [
    "2026-03-11 02:13:50 step 109 loss 1.2",
    "Traceback (most recent call last):",
    '  File "/home/ana/projects/vision/experiments/large/baseline/run-12/train.py", line 88, in <module>',
    "    raise RuntimeError('no space: CUDA error: uncorrectable ECC error encountered')",
    "torch.distributed.checkpoint.api.CheckpointException: saving rank 3 gave Disk quota exceeded on the file",
]
TEXTS = {
    "n7.dmesg": (DMESG, LOST),
    "n7.dmesg-t": ([line[15:] for line in DMESG], LOST),
    "n7.smi": (SMI, "asserted faulty row-remap-failed n7 gpu 0000:4a:00.0"),
    "train.log": (JOB, "FAILED asserted unobserved disk-quota"),
}


@pytest.fixture
def explain(tmp_path):
    def explain(files):
        for name, lines in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(lines if isinstance(lines, bytes) else "\n".join([*lines, ""]).encode())
        return explained(tmp_path)

    return explain


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("wrapper", wrappers.ANY_TEXT | wrappers.WITH_A_TIME)
def test_the_verdict_is_the_bare_texts(explain, wrapper, name):
    lines, verdict = TEXTS[name]
    assert outline(explain({name: (wrappers.ANY_TEXT | wrappers.WITH_A_TIME)[wrapper](lines, name, "n7")})) == verdict


@pytest.mark.parametrize("name", ["n7.dmesg", "n7.dmesg-t", "n7.smi"])
@pytest.mark.parametrize("wrapper", ["pdsh", "clush -b", "ansible", "grep -H", "head"])
def test_the_host_that_a_wrapper_names_is_used(explain, wrapper, name):
    wrap, (lines, verdict) = (wrappers.ANY_TEXT | wrappers.WITH_THE_HOST)[wrapper], TEXTS[name]
    healthy = [line.replace("Yes", "No") for line in lines if "Xid" not in line]
    together = [*wrap(healthy, name.replace("n7", "n6"), "n6"), *wrap(lines, name, "n7")]
    assert outline(explain({"all.txt": together})) == verdict


def test_interleaved_hosts_are_taken_apart(explain):
    lines = [f"{host}: {line.replace('Yes', says)}" for line in SMI for host, says in (("ash", "No"), ("elm", "Yes"))]
    diagnosis = explain({"all.txt": lines})
    assert (diagnosis["cause"]["node"], diagnosis["also"]) == ("elm", [])


def test_hosts_that_clush_gathered_each_get_the_text(explain):
    diagnosis = explain({"all.txt": ["-" * 15, "n[7-8] (2)", "-" * 15, *DMESG]})
    assert {finding["node"] for finding in (diagnosis["cause"], *diagnosis["also"])} == {"n7", "n8"}


def test_one_tasks_uptime_is_no_reboot_of_anothers_node(explain):
    lines = [f"0: {DMESG[0]}", f"0: {DMESG[1]}", "1: [  700.000001] eth0: up", "1: [  800.000001] eth1: up"]
    assert explain({"all.txt": lines})["cause"]["drain"]


@pytest.mark.parametrize("wrapper", wrappers.OF_DMESG)
def test_the_journal_and_rfc_5424(explain, wrapper):
    assert outline(explain({"log": wrappers.OF_DMESG[wrapper](DMESG, "log", "n7")})) == LOST


def test_a_program_cannot_speak_for_the_kernel_through_the_journal(explain):
    record = {"MESSAGE": XID, "SYSLOG_IDENTIFIER": "kernel", "_TRANSPORT": "syslog", "_HOSTNAME": "n7"}
    assert explain({"log": [json.dumps(record | {"__REALTIME_TIMESTAMP": "1770000000000000"})]})["cause"] is None


def test_line_numbers_stay_the_files(explain):
    lines = wrappers.ANY_TEXT["fold"](JOB, "", "")
    number = explain({"train.log": lines})["cause"]["evidence"][0]["line"]
    assert lines[number - 1].startswith("torch.distributed")


SOS = "sosreport-n7-2026-03-11-abcdefg"
HEALTHY_NODE = {
    "hostname": ["n7.example.org"],
    "etc/profile.d/notes": [XID],
    "var/log/dnf.log": ["Traceback (most recent call last):", '  File "a.py", line 1, in <module>', "KeyError: 'x'"],
    "sos_commands/kernel/dmesg_-T": ["[Wed Mar 11 02:00:00 2026] eth0: up"],
    "sos_commands/yum/yum_-C_repolist": ["Error: There are no enabled repositories"],
}
FAULTY_NODE = HEALTHY_NODE | {
    "sos_commands/kernel/dmesg_-T": [f"[Wed Mar 11 02:14:07 2026] {XID}"],
    "sos_commands/kernel/dmesg": DMESG,
}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, lines in files.items():
            archive.writestr(name, lines if isinstance(lines, bytes) else "\n".join(lines))
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:xz") as archive:
        for name, lines in files.items():
            member, content = tarfile.TarInfo(name), lines if isinstance(lines, bytes) else "\n".join(lines).encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize("root", [SOS, "unpacked"])
@pytest.mark.parametrize("pack", [dict, lambda files: {"a.zip": zipped(files)}, lambda files: {"a.txz": tarred(files)}])
@pytest.mark.parametrize(("node", "verdict"), [(HEALTHY_NODE, "clean unobserved"), (FAULTY_NODE, LOST)])
def test_a_sosreport_is_one_machine_and_no_job(explain, root, pack, node, verdict):
    assert outline(explain(pack({f"{root}/{name}": lines for name, lines in node.items()}))) == verdict


def test_a_zip_within_an_archive_and_a_checkpoint_beside_it(explain):
    diagnosis = explain(
        {"a.txz": tarred({"b.zip": zipped({"n7.dmesg": DMESG})}), "m.pt": zipped({"m/data.pkl": b"\x80"})}
    )
    assert (outline(diagnosis), diagnosis["gaps"][-2]["reason"]) == (LOST, "it is binary")


def test_a_zip_that_is_cut_short_is_named(explain):
    with pytest.raises(BadInput, match=r"a\.zip: the archive is damaged"):
        explain({"a.zip": zipped({"n7.dmesg": DMESG})[:-30]})


@pytest.mark.parametrize(
    ("name", "node", "guessed"), [("INC0012345-dmesg.txt", None, []), ("gpu07-dmesg.txt", "gpu07", ["gpu07"])]
)
def test_a_node_taken_from_a_files_name_is_said_to_be_guessed(explain, name, node, guessed):
    diagnosis = explain({name: DMESG})
    assert (diagnosis["cause"]["node"], [gap["node"] for gap in diagnosis["gaps"] if "guessed" in gap["reason"]]) == (
        node,
        guessed,
    )
