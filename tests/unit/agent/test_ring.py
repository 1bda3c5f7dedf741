"""The ring of the last hour's samples."""

import os

from harbor_slurm.agent import ring


def test_the_ring_keeps_an_hour_and_no_more(tmp_path):
    history = ring.Ring(str(tmp_path))
    for now in range(0, 3 * 3600, 20):
        history.append(ring.RingEntry(now, "boot"))
        os.utime(max(tmp_path.iterdir(), key=lambda path: int(path.name)), (now, now))
    times = [entry.time for entry in history.entries()]
    assert 3600 <= times[-1] - times[0] < 5400 and times == sorted(times)


def test_the_ring_skips_a_record_that_only_a_later_release_can_read(tmp_path):
    history = ring.Ring(str(tmp_path))
    for entry in (ring.RingEntry(1, "boot", values={"gpu": {"novel": "text"}}), ring.RingEntry(2, "boot")):
        history.append(entry)
    assert [entry.time for entry in history.entries()] == [2]
