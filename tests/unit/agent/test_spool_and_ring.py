"""The node's small parts: thinning, the ring, the spool and bundles."""

import os
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.agent import ring, spool, uplink
from harbor_slurm.agent.inventory import Device
from harbor_slurm.agent.jobs import HookCall
from harbor_slurm.agent.output import worker
from harbor_slurm.agent.output.files import ReadTask
from harbor_slurm.agent.segment import Segment
from harbor_slurm.collectors.child import Watchdog
from harbor_slurm.collectors.pcie import PcieCollector
from harbor_slurm.collectors.sample import ReadRequest
from harbor_slurm.model import bundle
from harbor_slurm.simulator.machine import Machine
from harbor_slurm.util.errors import BadInput, Unreachable


def test_one_high_reading_does_not_become_a_devices_best():
    device, bests = Device("gpu"), []
    for links in (12, 19, 12, 19, 18, 18):
        device.learn("nvlink.active", links)
        bests.append(device.best["nvlink.active"])
    assert bests == [12, 12, 12, 12, 18, 18]


def test_aer_is_read_at_both_ends_of_the_link(tmp_path):
    machine = Machine(tmp_path, "n1", 1)
    machine.gpus[0].port_aer_correctable = 7
    machine.save()
    sample = PcieCollector(str(machine.host_root)).read(ReadRequest(), Watchdog())
    ((gpu, _, port),) = sample.links
    assert [sample.values[location]["pcie.aer_correctable"] for location in (gpu, port)] == [0, 7]


def test_thinning_keeps_each_change_with_the_row_before_it():
    segment = Segment()
    for second in range(0, 600, 2):
        values = {"ecc.uncorrectable": int(second == 100), "gpu.power": 90 if second > 410 else 500 + second / 10}
        segment.add_row("gpu", "nvml", (1000 + second, values), False)
    ((table,), _, _) = segment.contents()
    times = [time - 1000 for time, _ in table.rows]
    assert {0, 98, 100, 102, 410, 412, 598} <= set(times) and len(times) < 20


def test_a_port_that_is_up_is_no_alarm_and_one_that_drops_is():
    segment = Segment()
    alarms = [segment.add_row("nic", "rdma", (time, {"ib.up": up}), False) for time, up in enumerate((1, 1, 0))]
    assert alarms == [[], [], ["ib.up"]]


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


BUNDLE = bundle.Bundle("n1", "boot", 5, 1, tables=[bundle.Table("gpu", "nvml", ["a.new.name"], [(1, [2])])])


@settings(derandomize=True)
@given(st.integers(0, len(bundle.encode(BUNDLE))), st.binary(max_size=4), st.integers(0, 200))
def test_a_spoiled_bundle_is_refused_or_unchanged(at, inserted, dropped):
    data = bundle.encode(BUNDLE)
    with suppress(BadInput):
        assert bundle.decode(data[:at] + inserted + data[at + dropped :]) == BUNDLE


@pytest.mark.parametrize(
    "fields",
    [{"node": "../x"}, {"node": "a\n"}, {"made": -1}, {"made": 1e300}, {"jobs": ["1 2"]}],
)
def test_a_bundle_with_impossible_values(fields):
    with pytest.raises(BadInput, match="damaged"):
        bundle.decode(bundle.encode(bundle.Bundle(**{"node": "n", "boot": "b", "made": 1, "monotonic": 1} | fields)))


def test_output_that_cannot_be_read_in_time_is_a_gap(monkeypatch):
    monkeypatch.setattr(worker, "DEADLINE", 0.2)
    monkeypatch.setattr(worker.output_reader, "read", lambda *_: time.sleep(60))  # as a hung mount would
    call = HookCall("epilog", 0, "n1", 1, "", "", "", os.getuid(), os.getgid())
    assert "may be hung" in worker.read_as_owner(ReadTask(call)).gaps[0]
