"""Heartbeats are held in memory, and written when that matters. The nodes are simulated."""

import math
import zlib

import msgspec
import pytest

from benchmarks.scale.nodes import Job, Node
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.records import Event
from tests.support.records import cache_update

HOUR, DAY = 3600, 86_400
START = 1_790_000_000 // DAY * DAY
JOB = Job(1, START, START + DAY, [])


def beats(node, store, *times):
    for at in times:
        store.intake.receive_heartbeat(node.heartbeat(START + at, JOB), START + at)


def on_disk(store):
    return wire.heading(store.heartbeats.written("gpu0000")).made - START


def test_a_heartbeat_is_evidence_at_once_and_is_written_when_its_node_falls_silent(store):
    beats(Node(0, START), store, 20, 40, 60)
    assert store.evidence.bundles("gpu0000", 0, math.inf)[-1].made == START + 60 and on_disk(store) == 20
    store.intake.flush_heartbeats(START + 61)
    assert store.evidence.last_heard("gpu0000") == START + 60 and on_disk(store) == 20
    store.intake.flush_heartbeats(START + 95)
    assert on_disk(store) == 60


def test_a_node_is_not_taken_for_silent_while_it_queues_at_a_busy_server(store):
    beats(Node(0, START), store, 20, 40)
    store.intake.flush_heartbeats(START + 95, busy_at=START + 90)
    assert store.evidence.last_heard("gpu0000") == START + 40 and on_disk(store) == 20
    store.intake.flush_heartbeats(START + 125, busy_at=START + 90)
    assert on_disk(store) == 40


def test_the_last_heartbeat_outlives_its_recorder_and_the_server(store):
    beats(Node(0, START), store, 20, 40)
    beats(Node(0, START + 45), store, 50, 70)
    assert [bundle.made - START for bundle in store.evidence.uploaded_since("gpu0000", 0)] == [40]
    store.intake.close()
    assert on_disk(store) == 70


def test_a_heartbeat_with_an_event_or_a_changed_clock_is_written_at_once(store):
    beats(node := Node(0, START), store, 20, 40)
    heartbeat = wire.decode(node.heartbeat(START + 60, JOB))
    heartbeat.events = [Event("", "kernel.xid", START + 59)]
    store.intake.receive_heartbeat(wire.encode(heartbeat), START + 60)
    assert on_disk(store) == 60
    for at in (80, 100, 120):
        store.intake.receive_heartbeat(node.heartbeat(START + at + 200, JOB), START + at)
    assert store.evidence.clock_offset("gpu0000") == 200 and on_disk(store) == 320


def test_a_held_heartbeat_reopens_a_job_that_has_just_ended(store):
    job = Job(1, START, START + 30, ["gpu0000"])
    beats(node := Node(0, START), store, 20)
    store.attempts.put([attempt_of(job, job.end)])
    for at, state in ((40, "pending"), (60, "pending"), (80, "final")):
        store.attempts.cache_diagnoses([cache_update(*store.attempts.of_family("1"))])
        beats(node, store, at)
        store.intake.flush_heartbeats(START + at)
        assert store.attempts.of_family("1")[0].state == state


def test_a_heartbeat_with_a_wrong_count_of_seconds_hides_no_later_one(store):
    node = Node(0, START)
    wrong = wire.decode(node.heartbeat(START + 20, JOB))
    wrong.monotonic = 1e300
    store.intake.receive_heartbeat(wire.encode(wrong), START + 20)
    store.intake.receive_heartbeat(node.heartbeat(START + 40, JOB), START + 40)
    store.intake.receive_heartbeat(node.heartbeat(START + 30, JOB), START + 41)
    store.intake.close()
    assert store.heartbeats.latest(node.name, 0).made == START + 40


@pytest.mark.parametrize("bulk_first", [False, True])
def test_a_heading_is_read_in_whatever_order_a_node_writes(bulk_first):
    heartbeat = wire.decode(Node(0, START).heartbeat(START + 20, JOB))
    heartbeat.events = [Event("", "kernel.xid", START + 19)]
    fields = msgspec.to_builtins(heartbeat)
    fields |= {key: fields.pop(key) for key in ("events", "jobs", "sources") if bulk_first}
    heading = wire.heading(wire.HEADER + zlib.compress(msgspec.json.encode(fields)))
    assert (heading.node, heading.jobs, len(heading.events)) == ("gpu0000", ["1"], 1)


def test_a_dead_nodes_last_heartbeat_outlives_its_reboot(store):
    for boot, made in (("a", 100), ("a", 120), ("a", 110), ("b", 900)):
        store.intake.add_heartbeat(wire.encode(Bundle("n1", boot, made, made, 0)), made)
    assert [(kept.boot, kept.made) for kept in store.evidence.bundles("n1", 0, 999)] == [("a", 120), ("b", 900)]


def test_a_clock_is_taken_to_be_off_only_when_two_heartbeats_agree(store):
    offsets = []
    for number, ahead in enumerate((-40, 0, 200, 200.3, 170, 0.5), 1):
        store.intake.add_heartbeat(wire.encode(Bundle("n1", "b", 1000 * number + ahead, number)), 1000 * number)
        offsets.append(round(store.evidence.clock_offset("n1")))
    assert offsets == [0, 0, 0, 200, 200, 0]
