"""Following a running job's output, with a stand-in for scontrol."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from harbor_slurm.agent.output import claim as output_claim
from harbor_slurm.agent.output import progress, worker
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.agent.output.progress import Cursor
from harbor_slurm.agent.output.progress_follower import ProgressFollower
from harbor_slurm.collectors import forked
from harbor_slurm.config import Settings
from harbor_slurm.model import bundle
from harbor_slurm.model.leading import cadence, leading
from harbor_slurm.model.progress import merge
from harbor_slurm.parsers.speed import throughput_formats
from harbor_slurm.schedulers.runtime import JobEvent

NOBODY = 65534


class Job:
    def __init__(self, folder):
        self.folder, self.out, self.err = folder, folder / "job.out", folder / "job.err"
        self.started = self.now = time.time() - 1
        self.cursor, self.parts = Cursor([str(self.out), str(self.err)]), []
        owner = (os.getuid() or NOBODY, os.getgid() if os.getuid() else NOBODY)
        self.call = JobEvent("prolog", self.started, "n1", "7", "", "", "", *owner, "n[1-2]")
        self.settings = Settings(state_dir=str(folder))
        (folder / "node").mkdir()
        (folder / "scontrol").write_text(
            f"#!/bin/sh\necho >> {folder}/asked\n"
            f"printf 'JobId=7 JobName=x\\n   BatchHost=n1\\n   StdErr={self.err}\\n   StdOut={self.out}\\n'\n"
        )
        (folder / "scontrol").chmod(0o755)

    def write(self, text, mode="a"):
        with open(self.out, mode) as file:
            file.write(text)

    def look(self, after=20):
        self.now += after
        self.parts.append(progress.since_last_read(self.cursor, self.started, self.now, throughput_formats.load()))

    def read_whole(self):
        return progress.whole(str(self.out), self.started, throughput_formats.load())

    def put(self, data, kind):
        self.parts += [job_progress.progress for job_progress in bundle.decode(data).progress]

    def rates(self, *more):
        track = leading(merge(*self.parts, *more))
        return [reading.rate for reading in track.readings] if track else []

    def follow(self, follower, until):
        for _ in range(2000):
            follower.advance({"7": self.call})
            if until():
                return
            time.sleep(0.01)
        pytest.fail("the follower never got there")

    def times_asked(self):
        return len((self.folder / "asked").read_text()) if (self.folder / "asked").exists() else 0


@pytest.fixture
def job(monkeypatch):
    folder = Path(tempfile.mkdtemp())  # pytest's own folders are closed to other users
    folder.chmod(0o777)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    yield Job(folder)
    shutil.rmtree(folder)


def clock(moment):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(moment))


def test_only_whole_new_lines_are_read_and_dated_by_arrival(job):
    job.look()
    job.write("samples/s: 1840\nsamples/s: 12")
    job.look()
    job.write("70\n")
    job.look()
    job.look()
    first, second = leading(merge(*job.parts)).readings
    assert (first.rate, second.rate) == (1840, 1270)
    assert (second.time - second.error, second.time) == pytest.approx((job.started + 40, job.started + 60), abs=0.02)
    timing = cadence(merge(*job.parts))
    assert (timing.looked - timing.advanced, timing.usual, timing.longest_pause) == pytest.approx(
        (20, 20, 20), abs=0.02
    )


@pytest.mark.parametrize("zone", [0, 5.5 * 3600, -8 * 3600])
def test_stamps_are_put_in_utc(job, zone):
    job.look()
    job.write(f"[{clock(job.now + 5 + zone)}] 1840 samples/s\n")
    job.look()
    (reading,) = leading(merge(*job.parts)).readings
    assert (reading.time, reading.error) == (int(job.started + 25), 0)


@pytest.mark.parametrize("rotated", [False, True])
def test_a_rewritten_file_is_read_from_its_start(job, rotated):
    job.write("1 samples/s\n")
    job.look()
    if rotated:
        job.out.rename(job.folder / "old")
    job.write("2 samples/s\n3 samples/s\n", "w")
    job.look()
    job.write("4 samples/s\n")
    assert job.rates(job.read_whole()) == [1, 2, 3, 4]


def test_an_earlier_attempt_in_the_file_is_left_out(job):
    job.write("1 samples/s\n")
    os.utime(job.out, (job.started - 500,) * 2)
    job.look(after=2)
    job.write("2 samples/s\n")
    job.look()
    assert job.rates() == job.rates(job.read_whole()) == [2]


def test_the_same_text_written_afresh_is_this_attempt(job):
    job.write("1 samples/s\n")
    os.utime(job.out, (job.started - 500,) * 2)
    job.look(after=2)
    job.write("1 samples/s\n", "w")
    job.look()
    assert job.rates(job.read_whole()) == [1]


def test_without_a_follower_slurms_words_end_the_earlier_attempt(job):
    ended = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(job.started - 200))
    job.write(f"1 samples/s\nerror: *** JOB 7 ON n1 CANCELLED AT {ended} DUE TO JOB REQUEUE ***\n2 samples/s\n")
    assert job.rates(job.read_whole()) == [2]


def test_slurms_line_that_cancels_a_hung_job_is_no_sign_of_work(job):
    job.write("1 samples/s\n2 samples/s\n")
    job.look()
    now = time.strftime("%Y-%m-%dT%H:%M:%S")
    job.write(f"slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT {now} ***\n")
    job.look(after=600)
    whole = progress.whole(str(job.out), job.started, throughput_formats.load(), followed=True)
    assert (job.parts[-1].wrote, whole.wrote) == (None, None) and job.parts[0].wrote


def test_a_flood_is_sampled_and_its_end_is_read(job):
    job.write("".join(f"step {i} {i + 1} samples/s\n" + "x" * 200 + "\n" for i in range(50_000)))
    job.look()
    assert len(job.rates()) < 100 and job.rates()[-1] == 50_000
    assert len(leading(job.read_whole()).readings) > 1500


def test_a_pipe_is_not_opened_and_stderr_is_read(job):
    os.mkfifo(job.out)
    job.err.write_text("5 samples/s\n")
    job.look()
    assert job.rates() == [5]


def test_a_job_is_followed_across_a_restart_and_counted_once(job):
    job.write("n1:1:1 [0] NCCL INFO Using network Socket\n1 samples/s\n")
    follower = ProgressFollower(job.settings, job.put, every=0.01)
    job.follow(follower, job.rates)
    follower.close()
    job.write("2 samples/s\n")
    follower = ProgressFollower(job.settings, job.put, every=0.01)
    job.follow(follower, lambda: len(job.rates()) > 1)
    follower.close()
    assert merge(*job.parts).sockets
    job.write("3 samples/s\n")
    job.put(
        worker.collect(job.settings, ReadTask(replace(job.call, called=time.time()), follower.log_paths_of("7"))), "job"
    )
    assert job.times_asked() == 1
    assert job.rates() == job.rates(*job.parts[::-1]) == [1, 2, 3]
    assert all(reading.time for reading in leading(merge(*job.parts)).readings)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")
def test_what_the_owner_cannot_read_is_not_read(job):
    job.write("1 samples/s\n" * 9)
    job.out.chmod(0o600)
    job.err.write_text("2 samples/s\n")
    follower = ProgressFollower(job.settings, job.put)
    job.follow(follower, job.rates)
    assert job.rates() == [2]


@pytest.mark.parametrize(("node", "allowed"), [("n2", True), ("n1", False)])
def test_only_the_first_node_follows_and_only_if_allowed(job, monkeypatch, node, allowed):
    forks, job.call.node = [], node
    monkeypatch.setattr(forked, "fork_alone", forks.append)
    ProgressFollower(Settings(state_dir=str(job.folder), read_job_output=allowed), job.put).advance({"7": job.call})
    assert not forks


def test_a_read_that_cannot_be_killed_is_the_last(job, monkeypatch):
    pids, fork, kill = [], forked.fork_alone, os.kill
    monkeypatch.setattr(forked, "fork_alone", lambda *keep: pids.append(fork(*keep)) or pids[-1])
    follower = ProgressFollower(job.settings, job.put, every=0)
    job.write("1 samples/s\n")
    job.follow(follower, job.rates)
    follower.close()
    pids.clear()
    follower = ProgressFollower(job.settings, job.put, every=0, deadline=0)
    monkeypatch.setattr(forked.signal, "alarm", lambda seconds: None)
    monkeypatch.setattr(progress, "since_last_read", lambda *_: time.sleep(60))  # as a hung mount would
    monkeypatch.setattr(os, "kill", lambda *_: None)
    monkeypatch.setattr(os, "killpg", lambda *_: None)
    job.follow(follower, lambda: pids)
    for _ in range(20):
        follower.advance({"7": job.call})
    for pid in pids:
        kill(pid, 9)
    assert len(pids) == 1


def test_slurm_is_asked_only_under_a_claim_and_not_for_ever(job, monkeypatch):
    def claim(*_):
        with open(job.folder / "claims", "a") as claims:
            return claims.write(".") and claims.tell() > 5

    def claims():
        return len((job.folder / "claims").read_text())

    (job.folder / "claims").touch()
    (job.folder / "scontrol").write_text(f"#!/bin/sh\necho >> {job.folder}/asked\nexit 1\n")
    monkeypatch.setattr(output_claim, "claim", claim)
    follower = ProgressFollower(job.settings, job.put, every=0)
    job.follow(follower, lambda: job.times_asked() == 3)
    ticks = iter(range(30))
    job.follow(follower, lambda: next(ticks, None) is None)
    assert (claims(), job.times_asked()) == (5 + 3, 3)


def test_reports_come_no_more_often_than_the_server_asks_and_lose_nothing(job):
    follower = ProgressFollower(job.settings, job.put, every=0.01)
    follower.report_every = 3600
    job.write("1 samples/s\n")
    job.follow(follower, lambda: follower.log_paths_of("7"))
    assert not job.parts
    follower.report_every = 0
    job.follow(follower, job.rates)
    follower.close()
    assert job.rates() == [1]
