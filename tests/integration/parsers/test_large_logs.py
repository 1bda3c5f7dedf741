"""Size changes no verdict, and what is cut is reported."""

import tarfile
import time
import zipfile

import pytest

from harbor_slurm.parsers import limits
from harbor_slurm.parsers.log_patterns import pattern_set
from harbor_slurm.parsers.log_patterns.patterns import LOGS
from harbor_slurm.util.errors import BadInput
from tests.support.exam import explained

ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"
XID = "NVRM: Xid (PCI:0000:9d:00): 79, pid=1, name=python, GPU has fallen off the bus."


def many(form, count=100_000):
    return "".join(form.format(number) + "\n" for number in range(count))


def rank_lines(ranks):
    line = "gpu{:05}:41:90 [{}] NCCL INFO comm 0x55 rank {} nranks {} cudaDev {} busId 1b000 - Init COMPLETE\n"
    return "".join(line.format(rank // 8, rank % 8, rank, ranks, rank % 8) for rank in range(ranks))


@pytest.fixture
def explain(tmp_path):
    def explain(**files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_text(content)
        return explained(tmp_path)

    return explain


@pytest.mark.parametrize(
    ("flood", "cause", "signature"),
    [
        ("[rank{}]: RuntimeError: Connection reset by peer", f"[rank100001]: {ECC}", "printed-ecc"),
        (
            "[rank{}]: RuntimeError: NCCL communicator was aborted on rank 0.",
            "[rank100001]: KeyError: 'x'",
            "exception",
        ),
        ("[rank{}]: RuntimeError: Connection reset by peer", "[rank100001]: FATAL: no flux", "unexplained-error"),
        ("RuntimeError: sample {} has an invalid shape", ECC, "printed-ecc"),
    ],
)
def test_one_cause_among_look_alikes(explain, flood, cause, signature):
    count = 5000 if "NCCL" in flood else 100_000  # each of those lines is read in full, and 1,500 are kept
    diagnosis = explain(job_log=many(flood, count) + cause + "\n" + many(flood, 500))
    lead = diagnosis["cause"] or diagnosis["suspects"][0]
    assert (lead["signature"], lead["evidence"][0]["line"]) == (signature, count + 1)


def test_a_line_that_differs_only_in_its_code_is_read(explain):
    line = "failed (exitcode: -{}) local_rank: 0 (pid: {{}}) of binary: python"
    diagnosis = explain(job_log=many(line.format(15), 3000) + many(line.format(9), 1) + many(line.format(15), 500))
    assert diagnosis["suspects"][0]["signature"] == "killed"


def test_routine_lines_that_speak_of_failure_do_not_stop_the_scan():
    routine = b"INFO [loader] read shard 7: 0 failed, errors=0, timeout 30 s, number of nan iterations: 0\n"
    assert pattern_set.load(*LOGS).prefilter.candidates(routine) == []


def test_what_was_only_counted_is_a_gap(explain):
    diagnosis = explain(
        job_log=many("[rank{}]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", 5000)
    )
    assert diagnosis["cause"]["evidence"][0]["count"] == 5000
    assert any("job.gpu_oom lines" in gap["reason"] for gap in diagnosis["gaps"])


@pytest.mark.slow
def test_the_node_is_named_at_131_072_ranks(explain):
    cause = explain(job_out=rank_lines(131_072), job_err=f"[rank131065]: {ECC}\n")["cause"]
    assert (cause["node"], cause["ranks"]) == ("gpu16383", [131_065])


def test_another_hosts_old_storm_hides_nothing(explain):
    old = (time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1.74e9 + 400 * number)) for number in range(3000))
    syslog = "".join(f"{when} gpu01 kernel: {XID}\n" for when in old) + f"2026-03-11T02:14:07 gpu07 kernel: {XID}\n"
    job = (
        "2026-03-11 02:14:00 step 1 loss 1\n2026-03-11 02:14:08 RuntimeError: CUDA error: unspecified launch failure\n"
    )
    assert explain(syslog=syslog, job_out=job)["cause"]["node"] == "gpu07"


def test_a_file_server_lost_on_3000_hosts(explain):
    diagnosis = explain(syslog=many("Mar 11 02:14:07 n{} kernel: nfs: server filer not responding, still trying", 3000))
    assert diagnosis["cause"]["summary"].startswith("3000 nodes")


@pytest.mark.parametrize("form", ["folder", "zip", "tar.gz"])
def test_too_many_files_are_refused_before_any_is_read(tmp_path, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_FILES", 50)
    monkeypatch.setattr("harbor_slurm.parsers.files.recognise.read", lambda *_, **__: pytest.fail("a file was read"))
    (folder := tmp_path / "folder").mkdir()
    with zipfile.ZipFile(tmp_path / "zip", "w") as zipped:
        for number in range(51):
            (folder / f"{number}.log").write_text("a line\n")
            zipped.writestr(f"{number}.log", "a line\n")
    with tarfile.open(tmp_path / "tar.gz", "w:gz") as tar:
        tar.add(folder, "logs")
    with pytest.raises(BadInput, match="passes the limit of 50 files; give"):
        explained(tmp_path / form)
