"""Which files are a job's, and which of their lines. The files are real; Slurm and the nodes are simulated."""

import json
import os
import pickle

import pytest

from harbor_slurm.agent.output import dumps, reader, sizes
from harbor_slurm.agent.output.files import LogFile, ReadTask
from harbor_slurm.features.jobs import given_logs
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Step
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import BadInput
from tests.support.made_up_dumps import dump
from tests.support.site import outline

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n{}\n'
KEY, OLD = TRACEBACK.format("KeyError: 'lr'"), TRACEBACK.format("KeyError: 'last week'")
REPORT = "srun: error: n1: task 0: Exited with exit code 1\n"
TIMEOUT = (
    "[rank3]:[E ProcessGroupNCCL.cpp:616] [Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7)\n"
)
R_FAILS = """Error in file(file, "rt") : cannot open the connection
Calls: read.csv -> read.table -> file
In addition: Warning message:
In file(file, "rt") :
  cannot open file 'nope.csv': No such file or directory
Execution halted
"""
UNEXPLAINED, EXCEPTION = "FAILED unconfirmed cleared workload-failed", "FAILED asserted cleared exception n1"


class Job:
    def __init__(self, fleet, folder, number=7001, stdout="job.out", gpus=range(8), **fields):
        self.fleet, self.folder, self.stdout = fleet, folder, folder / stdout
        self.attempt = fleet.start(number, ["n1"], gpus, workdir=str(folder), **fields)
        self.call = JobEvent(
            "prolog", fleet.now, "n1", str(number), "", "", "", os.getuid(), os.getgid(), "n1", str(folder)
        )
        self.call.outputs = (stdout, "")
        sizes.note(self.call, 30)

    def write(self, name, text, mode="a"):
        self.fleet.now += 1
        with open(self.folder / name, mode + "b" * isinstance(text, bytes)) as file:
            file.write(text)
        os.utime(self.folder / name, (self.fleet.now,) * 2)

    def step(self, text, state="FAILED"):
        number, began = str(len(self.attempt.steps)), int(self.fleet.now)
        self.write(self.stdout.name, text)
        self.attempt.steps.append(Step(number, "s", state, began, int(self.fleet.now), ["n1"], int(state == "FAILED")))

    def end(self, state="FAILED", script="", files=()):
        self.stdout.exists() or self.write(self.stdout.name, "")
        (self.folder / "job.sh").write_text(script)
        deliver, self.fleet.deliver = self.fleet.deliver, lambda sent: sent.outputs or deliver(sent)
        self.fleet.end(self.attempt, state, int(state == "FAILED"))
        del self.fleet.deliver
        self.call.called, start = self.fleet.now, self.attempt.start
        log_paths = LogPaths(
            [str(self.stdout), *map(str, self.folder.glob("job.err"))],
            str(self.folder),
            start,
            False,
            "n1",
            f"{self.folder}/job.sh",
            9e9,
        )
        task = ReadTask(self.call, log_paths, list(files))
        output = reader.read(task, "/nonexistent", throughput_formats.load()).output
        output.digests += dumps.read("/nonexistent", str(self.folder), start, self.fleet.now).digests
        read = bundle.JobOutput(self.attempt.job_id, self.fleet.now, 0, output)
        deliver(bundle.Bundle("n1", "", self.fleet.now, 0, outputs=[read]))
        return self

    def diagnosis(self, **query):
        self.fleet.context.correlator.poll()
        return json.loads(self.fleet.report(JobQuery(ids=[self.attempt.id], **query), json=True))[0]

    def doubts(self):
        return " ".join(gap["reason"] for gap in self.diagnosis()["gaps"] if gap["name"] == "output")


@pytest.fixture
def fleet(tmp_path):
    return SimulatedFleet(tmp_path, ["n1"])


@pytest.fixture
def start(fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "birth_time", lambda path: 0)  # as on NFS
    (folder := tmp_path / "work").mkdir()
    return lambda *more, **fields: Job(fleet, folder, *more, **fields)


@pytest.mark.parametrize(
    ("mode", "text", "verdict"),
    [("a", None, UNEXPLAINED), ("a", "starting\n", UNEXPLAINED), ("a", OLD, EXCEPTION), ("w", OLD, EXCEPTION)],
)
def test_a_log_that_an_earlier_run_left_a_second_ago(start, mode, text, verdict):
    earlier = start(7000)
    earlier.write("job.out", OLD)
    earlier.end()
    job = start()
    if text:
        job.write("job.out", text, mode)
    diagnosis = job.end().diagnosis()
    assert outline(diagnosis) == verdict and ("last week" in json.dumps(diagnosis)) == (verdict == EXCEPTION)


@pytest.mark.parametrize(
    ("seen", "text", "verdict"),
    [(False, "starting\n", UNEXPLAINED), (False, KEY, EXCEPTION), (True, KEY + "bye\n", EXCEPTION)],
)
def test_a_log_that_the_script_appends_to(start, seen, text, verdict):
    job = start()
    job.write("train.log", OLD + "step 1 loss 2.0\n" * 30 * (verdict == EXCEPTION) + text)
    files = [LogFile(f"{job.folder}/train.log", "", True, len(OLD))] * seen
    diagnosis = job.end(script="python a.py >>train.log", files=files).diagnosis()
    assert outline(diagnosis) == verdict and "last week" not in json.dumps([diagnosis["cause"], diagnosis["suspects"]])


def test_tasks_that_share_a_file_prove_nothing_by_it(start):
    first, second = start(7001, id="7000_1", gpus=[0]), start(7002, id="7000_2", gpus=[1])
    first.write("job.out", KEY)
    assert outline(first.end().diagnosis()) == UNEXPLAINED and "7000_2 wrote to the same file" in first.doubts()
    assert second.end("COMPLETED").diagnosis()["verdict"] == "clean"


@pytest.mark.parametrize(("gpus", "rival", "doubt"), [(3, 0, ""), (1, 0, "had 1 GPU"), (4, 0, "had 4"), (3, 3, "7002")])
def test_dumps_count_only_if_they_can_be_no_other_jobs(start, gpus, rival, doubt):
    job = start(gpus=range(gpus))
    rival and start(7002, "other.out", range(4, 4 + rival))
    for rank, size in enumerate((8, 8, 9)):
        job.write(f"nccl_trace_rank_{rank}", pickle.dumps(dump([("all_reduce", size, "scheduled")], 3)))
    job.write("nccl_trace_rank_7", pickle.dumps(dump([("broadcast", 1, "scheduled")], 16)))
    cause = job.end().diagnosis()["cause"]
    assert (cause and cause["ranks"]) == (None if doubt else [2]) and doubt in job.doubts()


def test_a_later_steps_error_does_not_hide_the_fault_that_ended_an_earlier(fleet, start):
    job = start()
    fleet.machines["n1"].log("NVRM: Xid (PCI:0000:4a:00): 79, pid=1, name=python, GPU has fallen off the bus.")
    fleet.run(20)
    job.step(TIMEOUT + REPORT)
    fleet.run(20)
    job.step(TRACEBACK.format("FileNotFoundError: [Errno 2] No such file or directory: 'last.pt'") + REPORT)
    diagnosis = job.end().diagnosis()
    assert (diagnosis["cause"] or diagnosis["suspects"][0])["owner"] == "provider"


@pytest.mark.parametrize(
    ("state", "after", "step", "lead"),
    [
        ("FAILED", "cp: cannot stat 'last.pt': No such file or directory\n", "0", "last week"),
        ("FAILED", KEY, "batch", "lr"),
        ("COMPLETED", "done\n", "0", "last week"),
        ("TIMEOUT", "waiting\n", None, "time limit"),
    ],
)
def test_what_a_script_does_after_a_failed_step(fleet, start, state, after, step, lead):
    job = start()
    job.step(OLD + REPORT)
    fleet.run(120)
    job.write("job.out", after)
    diagnosis = job.end(state).diagnosis()
    assert diagnosis["job"]["failed_step"] == step and lead in json.dumps(diagnosis["cause"])
    assert ("last week" in json.dumps(diagnosis["also"])) == (lead != "last week")


@pytest.mark.parametrize(
    ("text", "is_clean"),
    [
        (KEY + "done\n", False),
        (TIMEOUT + "terminate called after throwing an instance of 'c10::DistBackendError'\ndone\n", False),
        ("job.sh: line 4: pythn: command not found\ndone\n", False),
        ("job.sh: line 3: 4121 Segmentation fault      ./solver\ndone\n", False),
        ("job.sh: line 9: 4121 Killed                  python server.py\nok\n", True),
        ("Exception ignored in: <function X.__del__ at 0x7f>\n" + KEY, True),
        (KEY + "".join(f"step {step} loss 1.0\n" for step in range(40)), True),
        ("0 errors, 0 failed\n", True),
        ("python3: can't open file '/w/trian.py': [Errno 2] No such file or directory\ndone\n", False),
        (R_FAILS + "done\n", False),
        ('Error in log("a") : non-numeric argument to mathematical function\nfit 1 ok\n', True),
        ("rm: cannot remove 'tmp': No such file or directory\ndone\n", True),
    ],
)
def test_a_completed_job_whose_output_ends_in_an_error(fleet, start, text, is_clean):
    job = start()
    job.write("job.out", text)
    assert (job.end("COMPLETED").diagnosis()["verdict"] == "clean") == is_clean
    assert ("counts this job as completed" in fleet.report(JobQuery(ids=[job.attempt.id]))) != is_clean


@pytest.mark.parametrize(("own", "wait", "lead"), [("", 1, "last week"), (KEY, 1, "'lr'"), ("", 900, "with code 1")])
def test_another_commands_error_counts_for_want_of_a_better(fleet, start, own, wait, lead):
    job = start()
    job.write("helper.log", OLD)
    job.write("samples.csv", KEY.replace("lr", "data"))
    fleet.run(wait)
    job.write("job.out", own)
    diagnosis = job.end(script="python helper.py >helper.log\npython make.py >samples.csv").diagnosis()
    reported = json.dumps(diagnosis["cause"] or diagnosis["suspects"])
    assert lead in reported and "'data'" not in reported and ("last week" in reported) == (lead == "last week")


@pytest.mark.parametrize(
    ("error", "wait", "is_clean"), [(KEY, 0, False), (KEY, 600, True), (f"ERROR:root:no checkpoint\n{KEY}", 0, True)]
)
def test_work_that_stdout_shows_after_stderrs_last_error(fleet, start, error, wait, is_clean):
    job = start()
    job.write("job.err", error)
    fleet.run(wait)
    job.write("job.out", "".join(f"epoch {epoch} loss 0.3\n" for epoch in range(8)))
    assert (job.end("COMPLETED").diagnosis()["verdict"] == "clean") == is_clean


@pytest.mark.parametrize(
    ("state", "label", "cause"),
    [("TIMEOUT", "", "time-limit"), ("CANCELLED", "", "cancelled"), ("TIMEOUT", "[rank3]: ", "exception")],
)
def test_an_error_long_before_slurm_ended_the_job(fleet, start, state, label, cause):
    job = start()
    job.write("job.out", "".join(label + line for line in KEY.splitlines(keepends=True)))
    fleet.run(120)
    diagnosis = job.end(state).diagnosis()
    assert diagnosis["cause"]["signature"] == cause and ("'lr'" in json.dumps(diagnosis["also"])) == (not label)


def test_of_two_programs_the_later_ended_the_script(start):
    job = start()
    job.write("job.out", TRACEBACK.format("ModuleNotFoundError: No module named 'apex'") + KEY)
    assert job.end().diagnosis()["cause"]["evidence"][0]["quote"] == "KeyError: 'lr'"


@pytest.mark.parametrize("rival", [False, True])
def test_a_name_that_the_script_has_only_in_part(start, rival):
    job = start(gpus=[0])
    rival and start(7002, "other.out", [1])
    job.write("seed3.log", KEY)
    assert outline(job.end(script="python a.py >seed$SEED.log").diagnosis()) == (UNEXPLAINED if rival else EXCEPTION)
    assert ("KeyError" in job.doubts()) == rival


def test_a_command_that_may_not_have_run_fails_no_completed_job(start):
    job = start()
    job.write("debug.log", KEY)
    assert job.end("COMPLETED", "if false; then python a.py >debug.log; fi").diagnosis()["verdict"] == "clean"


def test_a_given_log_changes_only_the_report_that_was_asked_for(start, tmp_path, monkeypatch):
    monkeypatch.setattr(given_logs.buildcache, "keep_in", lambda folder: None)
    job = start().end()
    (tmp_path / "a.log").write_text("export HF_TOKEN=hf_abcdefghijabcdefghij\n" + KEY, "utf-16")
    diagnosis = job.diagnosis(logs=given_logs.read([f"{tmp_path}/a.log"]))
    assert outline(diagnosis) == EXCEPTION and "abcdefghij" not in json.dumps(diagnosis)
    assert outline(job.diagnosis()) == UNEXPLAINED
    (tmp_path / "a.pt").write_bytes(bytes(100))
    for name, words in (("a.pt", "it is binary"), ("nosuch", "No such file")):
        with pytest.raises(BadInput, match=words):
            given_logs.read([f"{tmp_path}/{name}"])
