"""What retention drops must be nothing that a verdict needs. The nodes are simulated."""

import math
import time

import pytest

from benchmarks.scale.nodes import Job, Node, altered
from benchmarks.scale.server import context_at
from benchmarks.scale.slurm import attempt_of
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.store.backend import memory_store, store_in
from tests.support.raw_store import rows

HOUR, DAY = 3600, 86_400
START = 1_790_000_000 // DAY * DAY


@pytest.fixture
def store():
    return memory_store()


def play(store, node, job):
    for data in (*node.run(job, job.end), node.upload(job.end + 0.2, "epilog", job.id), node.output(job)):
        store.intake.add_bundle(data, job.end)
    store.attempts.put([attempt_of(job, job.end)])
    return context_at(store, job.end + 600).diagnoser.diagnose(store.attempts.of_family(job.id))[0]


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
    again = [context_at(store, START + 2 * DAY).diagnoser.diagnose_once(attempt_of(job, job.end), None) for job in jobs]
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
    again = context_at(store, now).diagnoser.diagnose_once(attempt_of(jobs[0], now), None)
    assert "a sample was read" in " ".join(gap.reason for gap in again.gaps)
    store.retention.keep_within(now, store.space.used_bytes() - 1)
    assert 3 <= len(kept(store, running)) <= 6


def test_a_full_store_drops_routine_data_first_and_never_an_open_incidents(tmp_path, caplog):
    store = store_in(str(tmp_path), durable=False)
    (sound, faulty), now = (Node(number, START - 60) for number in range(2)), START + 2 * DAY
    faulty.faults.append(altered("pcie.width", lambda _: 4, START + HOUR, gpu=3))
    jobs = [Job(node.number + 1, START, START + 3 * HOUR, [node.name]) for node in (sound, faulty)]
    for node, job in zip((sound, faulty), jobs, strict=True):
        play(store, node, job)
    context_at(store, START + 3 * HOUR).monitor.evaluate_pending(math.inf)
    evidence, size = kept(store, faulty), store.space.used_bytes()
    store.retention.keep_within(now, size)
    assert store.space.used_bytes() == size

    store.retention.keep_within(now, size - 1)
    assert 2 < len(kept(store, sound)) < len(evidence) and not store.retention.evidence_since()
    store.retention.keep_within(now, 1)
    assert kept(store, sound) == [] and store.attempts.of_family("1") == [] and "over its limit" in caplog.text
    assert kept(store, faulty) == evidence and store.incidents.kept_cases(1)
    assert [store.retention.has_dropped(attempt_of(job, now)) for job in jobs] == [True, False]
    assert len(store.evidence.bundles(faulty.name, 0, math.inf)) == len(evidence) + 1
    assert store.space.allocated_bytes() == store.space.used_bytes() < size


def test_a_bundle_dated_far_ahead_is_not_kept_for_ever(store):
    store.intake.add_bundle(wire.encode(Bundle("n1", "b", time.time() + 400 * DAY, 0)), time.time())
    store.retention.prune(time.time(), 30, 365)
    assert store.evidence.bundles("n1", 0, math.inf) == []


def test_a_verdict_outlasts_its_evidence(fleet):
    fleet.machines["n1"].gpus[0].width = 4
    fleet.end(fleet.start(1, ["n1"]))
    fleet.start(2, ["n2"])
    before = fleet.ask(JobQuery(ids=["1", "2"])).diagnoses[0]
    fleet.store.retention.prune(fleet.now + 31 * DAY, 30, 365)
    fleet.store.attempts.reopen_job("1")
    assert set(rows(fleet.store, "bundles", "node")) == {("n2",)}  # its job is still running
    (after,) = fleet.ask(JobQuery(ids=["1"])).diagnoses
    assert before.hardware == "faulty" and (after.verdict, after.cause) == (before.verdict, before.cause)
    fleet.store.retention.prune(fleet.now + 366 * DAY, 30, 365)
    assert rows(fleet.store, "attempts", "job_id") == [("2",)]
