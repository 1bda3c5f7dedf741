"""How much of a job's output file was there before the job."""

import errno
import os

import pytest

from harbor_slurm.agent.output import sizes


def inherited(before, path):
    with open(path, "rb") as file:
        return sizes.inherited(before, file.fileno(), os.fstat(file.fileno()))


def test_what_a_file_held_is_known_and_a_new_file_held_nothing(tmp_path):
    (tmp_path / "old.out").write_text("before\n")
    before = sizes.measure(str(tmp_path), ["old.out", "new.out", "new-%t.out", "no/new.out"], "7")
    for name in ("old.out", "new.out"):
        with open(tmp_path / name, "a") as file:
            file.write("the job\n")
    assert [inherited(before, tmp_path / name) for name in ("old.out", "new.out")] == [7, 0]


@pytest.mark.parametrize("pattern", ["job.out", "%x.out"])
@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE])
def test_a_file_that_could_not_be_opened_is_not_taken_to_be_new(tmp_path, monkeypatch, code, pattern):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    (tmp_path / "job.out").write_text("an earlier job's error\n")
    with monkeypatch.context() as broken:
        for call in ("stat", "lstat", "scandir"):
            broken.setattr(os, call, fail)
        before = sizes.measure(str(tmp_path), [pattern], "7")
    assert inherited(before, tmp_path / "job.out") is None
