"""A node whose disk is small, or full."""

import os
import time

import pytest

from harbor_slurm.agent import clock_epoch, spool
from harbor_slurm.agent.ring import Ring, RingEntry
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.model import bundle
from tests.support.faults import json_diagnosis
from tests.support.small_disk import fill, free, small_disk

MIB = 1 << 20


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "state", 4) as folder:
        NodeDir(str(folder)).prepare()
        yield folder


def kinds(folder):
    return [path.suffix[1:] for path in folder.glob("node/spool/*")]


@pytest.mark.parametrize(("left_by_others", "kept"), [(4 * MIB, 0.1 * 4 * MIB), (MIB // 2, MIB // 4)])
def test_the_spool_leaves_room_and_a_fault_still_gets_in(disk, left_by_others, kept):
    fill(disk, left_by_others)
    waiting = spool.Spool(NodeDir(str(disk)).spool, 64)
    while waiting.keeps(bytes(20_000), spool.ROUTINE):
        pass
    assert kept <= free(disk) < kept + 30_000
    assert waiting.keeps(bytes(60_000), spool.FAULT) and free(disk) >= kept

    before = kinds(disk)
    fill(disk)  # to drop the routine ones would now make no room
    assert not waiting.keeps(bytes(4 * MIB), spool.JOB) and waiting.trim() == 0 and kinds(disk) == before


def test_the_history_is_shorter_on_a_small_disk(disk):
    ring, now = Ring(NodeDir(str(disk)).ring), time.time()
    for number in range(300):
        ring.append(RingEntry(now + number, "boot", os.urandom(20_000).hex()))
        assert free(disk) > 2 * MIB
    ring.close()
    kept = [entry.time - now for entry in ring.entries()]
    assert len(kept) > 40 and kept == list(range(300 - len(kept), 300))


@pytest.fixture
def set_clock(monkeypatch):
    class Clock:
        ahead, monotonic = 0, time.monotonic

        @classmethod
        def time(cls):
            return time.time() + cls.ahead

    monkeypatch.setattr(clock_epoch, "time", Clock)
    return lambda ahead: setattr(Clock, "ahead", ahead)


@pytest.mark.parametrize("full_from_the_start", [False, True])
def test_on_a_full_disk_each_setback_is_a_new_clock_epoch_on_which_all_agree(disk, set_clock, full_from_the_start):
    if full_from_the_start:
        fill(disk)
    recorder, names = clock_epoch.ClockEpoch(NodeDir(str(disk)).clock_epoch, "boot"), []
    fill(disk)
    for step, ahead in enumerate((100, 0, 100, 0, -50)):
        set_clock(ahead)
        if step % 2:  # either may be first to notice
            recorder.follow_the_clock()
        names.append(clock_epoch.ClockEpoch(NodeDir(str(disk)).clock_epoch, "boot").name)
        recorder.follow_the_clock()
        assert recorder.name == names[-1]
    assert names[1] == names[2] and len(set(names)) == 4
    assert (
        clock_epoch.ClockEpoch(NodeDir(str(disk)).clock_epoch, "next boot").name == "next boot"
        and len(list(disk.glob("node/era*"))) == 1
    )


def test_the_clock_epoch_that_the_last_release_wrote_goes_on(tmp_path):
    booted = time.time() - time.monotonic()
    (tmp_path / "era.v1.json").write_text(f'{{"boot":"b","name":"b@17+1","booted":{booted},"setbacks":1}}')
    assert [clock_epoch.ClockEpoch(str(tmp_path), "b").name for _ in range(2)] == ["b@17+1"] * 2


def test_a_hook_that_read_sysfs_alone_and_has_no_inventory_takes_no_gpu_for_replaced(fleet, monkeypatch):
    job, sent = fleet.start(1, ["n1"]), []
    fleet.run(60)
    monkeypatch.setattr(fleet, "deliver", sent.append)
    fleet.end(job)
    monkeypatch.undo()
    late = bundle.decode(bundle.encode(sent[0]))
    late.made, late.hook_events, late.tables = (
        late.made + 2,
        [],
        [table for table in late.tables if table.source == "sysfs"],
    )
    for part in late.parts:
        part.attrs.pop("uuid", None)
    for sent_bundle in (*sent, late):
        fleet.deliver(sent_bundle)
    assert json_diagnosis(fleet)["hardware"] == "cleared"
