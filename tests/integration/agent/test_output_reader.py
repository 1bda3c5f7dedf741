"""What a node reads of a job's output after its Epilog."""

import os
import pickle
import time

import msgspec
import pytest
from msgspec.structs import replace

from harbor_slurm.agent.output import dumps, worker
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.model.digest import Digest
from harbor_slurm.schedulers.runtime import JobEvent, LogPaths
from tests.support.made_up_dumps import DONE, WAITING, dump

CALL = JobEvent("epilog", 0, "n1", "1", "", "", "", os.getuid(), os.getgid())


@pytest.fixture
def read(tmp_path):
    (tmp_path / "job.out").write_text("".join(f"line {number}\n" for number in range(100)))
    started = time.time() - 100
    return lambda name="job.out", **limits: worker.read_as_owner(
        ReadTask(
            replace(CALL, called=time.time()), LogPaths([f"{tmp_path}/{name}"], str(tmp_path), started, False, "n1")
        ),
        **limits,
    )


def leave_dumps(folder, ranks, world, name="trace_rank_"):
    for rank in ranks:
        (folder / f"{name}{rank}").write_bytes(pickle.dumps(dump([DONE, WAITING], world)))


def age(paths):
    for path in paths:
        os.utime(path, (0, time.time() - 3600))


def test_a_rank_whose_dump_was_not_read_is_not_absent(read, tmp_path):
    leave_dumps(tmp_path, range(96), 96)
    output = read()
    assert [hit.name for hit in output.digests[-1].hits] == ["job.collective_timeout"]
    assert output.gaps == ["32 of its 96 flight-recorder dumps were not read"]


def test_earlier_jobs_dumps_take_no_room(read, tmp_path):
    leave_dumps(tmp_path, range(70), 70, "old_trace_rank_")
    age(tmp_path.glob("old_*"))
    leave_dumps(tmp_path, (0, 1, 3), 4)
    output = read()
    assert ([(hit.name, hit.rank) for hit in output.digests[-1].hits], output.gaps) == ([("job.rank_absent", 2)], [])


def test_an_earlier_jobs_log_that_fits_the_placeholder_is_not_read(read, tmp_path):
    for number in range(9):
        (tmp_path / f"train-a{number}.out").write_text("KeyError: 3\n")
    age(tmp_path.glob("train-*"))
    assert not read("train-%N.out").digests
    (tmp_path / "train-n1.out").write_text("done\n")
    assert [digest.tail for digest in read("train-%N.out").digests] == [["done"]]


def test_a_hung_home_costs_no_log(read, monkeypatch):
    monkeypatch.setattr(dumps, "read", lambda *_, **__: time.sleep(60))
    output = read(deadline=1.5)
    assert output.digests[0].lines == 100 and "dumps could not be read within" in output.gaps[0]


def test_findings_past_the_limit_are_a_gap_that_says_so(read):
    assert "MiB of findings" in read(max_bytes=100).gaps[0]


def test_a_jobs_first_lines_stay_on_the_node_and_a_digest_that_has_them_still_opens(read):
    assert b"line 1" not in msgspec.json.encode(read())
    assert msgspec.json.decode(b'{"file": "a", "kind": "job", "head": ["x"]}', type=Digest) == Digest("a", "job")


def test_output_that_cannot_be_read_in_time_is_a_gap(read, monkeypatch):
    monkeypatch.setattr(worker.output_reader, "read", lambda *_: time.sleep(60))  # as a hung mount would
    assert "may be hung" in read(deadline=0.2).gaps[0]
