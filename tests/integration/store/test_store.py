"""What keeps a large fleet's store small and quick must lose nothing that matters. The nodes are simulated."""

import math
import time
import zlib
from collections import Counter

import msgspec
import pytest

from benchmarks.scale.nodes import Job, Node, altered
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.nodes.monitor import HealthMonitor
from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.records import Event
from harbor_slurm.store.baselines import Baseline
from harbor_slurm.store.node_states import NodeStates
from harbor_slurm.store.store import Store, path_in

HOUR, DAY = 3600, 86_400
START = 1_790_000_000 // DAY * DAY
JOB = Job(1, START, START + DAY, [])


@pytest.fixture
def store():
    return Store(None)


def beats(node, store, *times):
    for at in times:
        store.intake.hear(node.heartbeat(START + at, JOB), START + at)


def on_disk(store):
    return wire.heading(store.heartbeats.written("gpu0000")).made - START


def test_a_heartbeat_is_evidence_at_once_and_is_written_when_its_node_falls_silent(store):
    beats(Node(0, START), store, 20, 40, 60)
    assert store.evidence.bundles("gpu0000", 0, math.inf)[-1].made == START + 60 and on_disk(store) == 20
    store.intake.settle(START + 61)
    assert store.evidence.last_heard("gpu0000") == START + 60 and on_disk(store) == 20
    store.intake.settle(START + 95)
    assert on_disk(store) == 60


def test_a_node_is_not_taken_for_silent_while_it_queues_at_a_busy_server(store):
    beats(Node(0, START), store, 20, 40)
    store.intake.settle(START + 95, busy_at=START + 90)
    assert store.evidence.last_heard("gpu0000") == START + 40 and on_disk(store) == 20
    store.intake.settle(START + 125, busy_at=START + 90)
    assert on_disk(store) == 40


def test_the_last_heartbeat_outlives_its_recorder_and_the_server(store):
    beats(Node(0, START), store, 20, 40)
    beats(Node(0, START + 45), store, 50, 70)
    assert [one.made - START for one in store.evidence.sealed_since("gpu0000", 0)] == [40]
    store.intake.close()
    assert on_disk(store) == 70


def test_a_heartbeat_with_an_event_or_a_changed_clock_is_written_at_once(store):
    beats(node := Node(0, START), store, 20, 40)
    told = wire.decode(node.heartbeat(START + 60, JOB))
    told.events = [Event("", "kernel.xid", START + 59)]
    store.intake.hear(wire.encode(told), START + 60)
    assert on_disk(store) == 60
    for at in (80, 100, 120):
        store.intake.hear(node.heartbeat(START + at + 200, JOB), START + at)
    assert store.evidence.clock_offset("gpu0000") == 200 and on_disk(store) == 320


def test_a_held_heartbeat_reopens_a_job_that_has_just_ended(store):
    job = Job(1, START, START + 30, ["gpu0000"])
    beats(node := Node(0, START), store, 20)
    store.attempts.put([attempt_of(job, job.end)], "an edition")
    for at, judged_by in ((40, ""), (60, ""), (80, "an edition")):
        store.db.change("update attempts set judged_by = 'an edition'")
        beats(node, store, at)
        store.intake.settle(START + at)
        assert store.attempts.of_family(1)[0].judged_by == judged_by


def test_a_bundle_comes_back_whole_with_a_later_releases_fields(store):
    sent = list(Node(0, START - 60).run(JOB, START + 900))
    later = wire.HEADER + zlib.compress(wire.inflate(sent[-1])[:-1] + b',"novelty":[1,2]}')
    for data in (*sent[:-1], later):
        assert store.intake.add_bundle(data, START) and not store.intake.add_bundle(data, START)
    assert store.evidence.bundles("gpu0000", 0, math.inf) == [wire.decode(data) for data in sent]
    assert store.db.one("select sum(length(data)) from bundles")[0] < sum(map(len, sent)) / 2


def test_a_heartbeat_with_a_wrong_count_of_seconds_hides_no_later_one(store):
    node = Node(0, START)
    wrong = wire.decode(node.heartbeat(START + 20, JOB))
    wrong.monotonic = 1e300
    store.intake.hear(wire.encode(wrong), START + 20)
    store.intake.hear(node.heartbeat(START + 40, JOB), START + 40)
    store.intake.hear(node.heartbeat(START + 30, JOB), START + 41)
    store.intake.close()
    assert store.heartbeats.latest(node.name, 0).made == START + 40


def test_the_count_of_peers_follows_every_change(store):
    def learn(node, occupant, best, at):
        store.baselines.learn(node, {("slot", "pcie.width", occupant): Baseline("like", best, at, at)})

    for step in (("a", "1", 16, 1), ("b", "2", 8, 1), ("c", "3", 16, 9), ("b", "2", 16, 2), ("a", "4", 4, 3)):
        learn(*step)
    assert Counter({best: count for _, best, count in store.baselines.census("pcie.width", "like")}) == {16: 2, 4: 1}
    store.db.change("delete from baselines where seen < 4")
    assert store.baselines.census("pcie.width", "like") == [("slot", 16, 1)]


def play(store, node, job):
    for data in (*node.run(job, job.end), node.seal(job.end + 0.2, "epilog", job.id), node.output(job)):
        store.intake.add_bundle(data, job.end)
    store.attempts.put([attempt_of(job, job.end)])
    return Diagnoser(store, (), lambda: job.end + 600).attempts(store.attempts.of_family(job.id))[0]


def kept(store, node):
    return [round((entry.last - START) / 60) for entry in store.bundles.entries(node.name, 0, math.inf)]


def test_after_a_day_only_the_bundles_that_tell_something_are_kept(store):
    quiet, failing, braked = nodes = [Node(number, START - 60) for number in range(3)]
    braked.faults.append(altered("gpu.power_brake", lambda _: 1, START + 3000, START + 3030, gpu=0))
    jobs = [Job(node.number + 1, START, START + 2 * HOUR - 30, [node.name], node is failing) for node in nodes]
    before = [play(store, node, job) for node, job in zip(nodes, jobs, strict=True)]
    whole = kept(store, quiet)
    store.retention.prune(START + DAY, 30, 365)
    assert kept(store, quiet) == whole and len(whole) >= 25
    store.retention.prune(START + DAY + 2 * HOUR, 30, 365)
    assert len(kept(store, quiet)) <= 5 and {whole[0], whole[-1]} <= set(kept(store, quiet))
    assert sum(minute >= 104 for minute in kept(store, failing)) >= 4
    assert sum(40 <= minute <= 65 for minute in kept(store, braked)) >= 3
    again = [Diagnoser(store, (), lambda: START + 2 * DAY).run(attempt_of(job, job.end), None) for job in jobs]
    assert [(diagnosis.verdict, diagnosis.hardware) for diagnosis in again] == [
        (diagnosis.verdict, diagnosis.hardware) for diagnosis in before
    ]


def test_a_job_is_thinned_only_a_day_after_its_end_unless_the_store_is_full(store):
    ended, running = nodes = [Node(number, START - 60) for number in range(2)]
    jobs = [Job(1, START, START + 3 * HOUR - 30, [ended.name]), Job(2, START, START + 9 * DAY, [running.name])]
    play(store, ended, jobs[0])
    for data in running.run(jobs[1], START + 3 * HOUR):
        store.intake.add_bundle(data, START + 3 * HOUR)
    store.attempts.put([attempt_of(jobs[1], START + 3 * HOUR)])
    whole = [kept(store, node) for node in nodes]
    store.retention.prune(START + DAY + 2 * HOUR, 30, 365)
    assert [kept(store, node) for node in nodes] == whole
    store.retention.prune(now := START + DAY + 3 * HOUR, 30, 365)
    assert len(kept(store, ended)) <= 6 and kept(store, running) == whole[1]
    again = Diagnoser(store, (), lambda: now).run(attempt_of(jobs[0], now), None)
    assert "a sample was read" in " ".join(gap.reason for gap in again.gaps)
    store.retention.keep_within(now, store.db.bytes_used() - 1)
    assert 3 <= len(kept(store, running)) <= 6


def test_a_state_that_comes_and_goes_within_a_bundle_stirs(store):
    node = Node(0, START - 60)
    node.faults.append(altered("gpu.power_limit", lambda _: 200, START + 410, START + 480, gpu=0))
    for data in node.run(JOB, START + 1300):
        store.intake.add_bundle(data, START + 1300)
    assert [entry.stirred for entry in store.bundles.entries(node.name, 0, math.inf)] == [1, 0, 1, 0, 0]


def test_a_fault_that_a_prolog_is_first_to_show_has_its_node_judged_at_once(store):
    node, states = Node(0, START - 60), NodeStates(store.db)
    store.intake.add_bundle(node.seal(START), START)
    states.looked_at([node.name])
    node.faults.append(altered("pcie.width", lambda _: 4, START + 1, gpu=3))
    store.intake.add_bundle(node.seal(START + 30, "prolog", 1), START + 30)
    assert states.stirred() == {node.name}


def test_a_full_store_drops_routine_data_first_and_never_an_open_incidents(tmp_path, caplog):
    store = Store(path_in(str(tmp_path)))
    store.db.rows("pragma synchronous = off")
    (sound, faulty), now = (Node(number, START - 60) for number in range(2)), START + 2 * DAY
    faulty.faults.append(altered("pcie.width", lambda _: 4, START + HOUR, gpu=3))
    jobs = [Job(node.number + 1, START, START + 3 * HOUR, [node.name]) for node in (sound, faulty)]
    for node, job in zip((sound, faulty), jobs, strict=True):
        play(store, node, job)
    HealthMonitor(store, Diagnoser(store, (), lambda: START + 3 * HOUR)).evaluate_pending(math.inf)
    evidence, size = kept(store, faulty), store.db.bytes_used()
    store.retention.keep_within(now, size)
    assert store.db.bytes_used() == size

    store.retention.keep_within(now, size - 1)
    assert 2 < len(kept(store, sound)) < len(evidence) and store.db.fact("evidence_since") is None
    store.retention.keep_within(now, 1)
    assert kept(store, sound) == [] and store.attempts.of_family(1) == [] and "over its limit" in caplog.text
    assert kept(store, faulty) == evidence and store.incidents.kept_cases(1)
    assert [store.retention.has_dropped(attempt_of(job, now)) for job in jobs] == [True, False]
    assert len(store.evidence.bundles(faulty.name, 0, math.inf)) == len(evidence) + 1
    assert store.db.one("pragma freelist_count") == (0,) and store.db.bytes_used() < size


def test_a_bundle_dated_far_ahead_is_not_kept_for_ever(store):
    store.intake.add_bundle(wire.encode(Bundle("n1", "b", time.time() + 400 * DAY, 0)), time.time())
    store.retention.prune(time.time(), 30, 365)
    assert store.evidence.bundles("n1", 0, math.inf) == []


@pytest.mark.parametrize("bulk_first", [False, True])
def test_a_heading_is_read_in_whatever_order_a_node_writes(bulk_first):
    told = wire.decode(Node(0, START).heartbeat(START + 20, JOB))
    told.events = [Event("", "kernel.xid", START + 19)]
    fields = msgspec.to_builtins(told)
    fields |= {key: fields.pop(key) for key in ("events", "jobs", "sources") if bulk_first}
    heading = wire.heading(wire.HEADER + zlib.compress(msgspec.json.encode(fields)))
    assert (heading.node, heading.jobs, len(heading.events)) == ("gpu0000", [1], 1)
