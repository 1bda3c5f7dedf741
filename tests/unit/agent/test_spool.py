"""The spool's limits, and what it does with a bundle that is refused."""

import os

import pytest

from harbor_slurm.agent import spool, uplink
from harbor_slurm.util.errors import BadInput, Unreachable


def test_a_full_spool_drops_routine_bundles_first(tmp_path):
    waiting = spool.Spool(str(tmp_path), 1)
    for kind in [spool.FAULT, spool.JOB] + [spool.ROUTINE] * 5 + [spool.JOB]:
        waiting.put(bytes(256 << 10), kind)
    assert waiting.trim() == 4
    assert [path.rpartition(".")[2] for path in waiting.waiting()] == ["fault", "job", "routine", "job"]


def test_what_a_killed_writer_left_in_the_spool_is_removed(tmp_path):
    for name in (".old", ".being-written"):
        (tmp_path / name).touch()
    os.utime(tmp_path / ".old", (0, 0))
    spool.Spool(str(tmp_path), 1).trim()
    assert os.listdir(tmp_path) == [".being-written"]


def test_a_bad_bundle_is_set_aside_and_an_outage_loses_none(tmp_path):
    waiting = spool.Spool(str(tmp_path), 1)
    for data in (b"bad", b"good", b"later"):
        waiting.put(data, spool.JOB)

    def accept(data):
        if data != b"good":
            raise BadInput("damaged") if data == b"bad" else Unreachable("down")

    with pytest.raises(Unreachable):
        uplink.deliver(waiting, accept)
    assert len(waiting.waiting()) == 1 and {path.read_bytes() for path in tmp_path.iterdir()} == {b"bad", b"later"}
