"""The store's attempts follow the scheduler's, and reports follow the store."""

import json
import time

import msgspec
import pytest

from harbor_slurm.config import Settings
from harbor_slurm.diagnosis.correlator import DAY, Correlator
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt, Step
from harbor_slurm.model.bundle import Bundle
from harbor_slurm.model.records import Event
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.store.backend import memory_store
from harbor_slurm.util.errors import Refused
from tests.support.site import outline


def outlines(fleet, job="1", uid=0, **filters):
    report = fleet.report(JobQuery(ids=[job], **filters), uid, json=True)
    return [outline(diagnosis) for diagnosis in json.loads(report)]


def attempt(start, end, **fields):
    usual = {"cluster": "c", "id": "1", "raw_id": 1, "name": "j", "user": "u", "uid": 1, "state": "FAILED"}
    return Attempt(**usual | {"submit": start, "start": start, "end": end} | fields)


def test_a_reused_id_is_another_job_with_another_owner(fleet):
    old = fleet.start(1, ["n1"], user="old", uid=7)
    fleet.machines["n1"].gpus[0].uncorrectable = 1
    fleet.end(old, "FAILED", 1)
    fleet.run(5000)
    fleet.end(fleet.start(1, ["n1"], user="new", uid=8))
    faulty, clean = ["FAILED asserted faulty ecc-uncorrectable n1 gpu0"], ["COMPLETED clean cleared"]
    assert (outlines(fleet), outlines(fleet, until=old.end)) == (clean, faulty)
    assert (outlines(fleet, uid=7), outlines(fleet, uid=8)) == (faulty, clean)
    with pytest.raises(Refused):
        outlines(fleet, uid=9)


def test_late_evidence_revises_a_stored_diagnosis(fleet):
    run = fleet.start(1, ["n1"])
    fleet.run(60)
    fleet.end(run, "FAILED", 1)
    assert outlines(fleet) == ["FAILED unconfirmed cleared workload-failed"]
    (known, *_) = fleet.store.evidence.bundles("n1", 0, fleet.now)
    late = msgspec.structs.replace(known, events=[Event("pci/0000:18:00", "kernel.xid", run.start + 30, {"code": 79})])
    assert [fleet.store.intake.add_bundle(bundle.encode(late), fleet.now) for _ in range(2)] == [True, False]
    assert outlines(fleet) == ["FAILED asserted faulty gpu-off-the-bus n1 gpu0"]


def test_a_provisional_record_clears_nothing(fleet):
    run = fleet.start(1, ["n1"], name="allocation")
    fleet.end(run)
    assert outlines(fleet) == ["COMPLETED clean unobserved"]
    run.name, run.time_limit = "train", "UNLIMITED"
    assert outlines(fleet) == ["COMPLETED clean cleared"]


def test_a_node_that_missed_an_epilog_is_told(fleet):
    fleet.end(fleet.start(1, ["n1"]))
    fleet.start(2, ["n1"])
    fleet.context.correlator.poll()
    heartbeat = bundle.encode(Bundle("n1", "b", time.time(), 1, jobs=[1, 2, 3]))
    assert fleet.handle("heartbeat", 0, heartbeat) == {"ended": [1]}  # a number, which every recorder reads


def test_a_record_that_reaches_accounting_late_is_still_found(fleet):
    run = fleet.start(1, ["n1"])
    fleet.context.correlator.poll()
    fleet.end(run, "TIMEOUT")  # hours ago, by the simulated clock
    fleet.context.correlator.poll()
    assert [stored.state for stored in fleet.store.attempts.with_job_id("1")] == ["TIMEOUT"]


def test_history_is_fetched_without_steps_which_a_later_question_adds():
    store, scheduler, then = memory_store(), SimulatedScheduler(), int(time.time()) - 3 * DAY
    scheduler.attempts.append(attempt(then, then + 9, steps=[Step("0", "train", "FAILED")]))
    correlator = Correlator(Settings(), store, scheduler)
    correlator.poll()
    assert not store.attempts.with_job_id("1")
    correlator.fetch_history(then - DAY, 30)
    assert correlator.history_since() <= then - DAY and [old.steps for old in store.attempts.with_job_id("1")] == [[]]
    correlator.look_up(["1"], 30)
    assert store.attempts.with_job_id("1") == scheduler.attempts
