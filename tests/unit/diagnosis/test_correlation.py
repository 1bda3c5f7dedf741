"""Attempts, stays and the store."""

import json
import sqlite3
import time

import msgspec
import pytest

from harbor_slurm.cases import node_allocations
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model import bundle
from harbor_slurm.model.attempt import Attempt, NodeDown
from harbor_slurm.model.bundle import Bundle, HookEvent
from harbor_slurm.model.heartbeat import HeartbeatResponse
from harbor_slurm.model.records import Event
from harbor_slurm.schedulers.slurm import commands, sacct
from harbor_slurm.store.backend import memory_store
from harbor_slurm.store.store import Store, path_in
from harbor_slurm.util.errors import BadInput, Refused
from tests.support.site import outline

DAY = 86_400


def outlines(fleet, job="1", uid=0, **filters):
    return [outline(load) for load in json.loads(fleet.report(JobQuery(ids=[job], json=True, **filters), uid))]


def attempt(start, end, **fields):
    usual = {
        "cluster": "c",
        "id": "1",
        "raw_id": 1,
        "name": "j",
        "user": "u",
        "uid": 1,
        "state": "FAILED",
        "submit": start,
    }
    return Attempt(**usual | {"start": start, "end": end} | fields)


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


@pytest.mark.parametrize("ahead", [0, 200, -200])
def test_stays_pair_by_order_whatever_the_clock_says(ahead):
    times = [
        ("a", "prolog", 1000),
        ("b", "prolog", 1100),
        ("b", "epilog", 1150),
        ("b", "prolog", 1152),
        ("b", "epilog", 1160),
    ]
    paired = node_allocations.pair([(boot, HookEvent(1, hook, at + ahead, at + ahead)) for boot, hook, at in times])
    attempts = [attempt(1000, 1090), attempt(1100, 1150), attempt(1152, 1160)]
    assert [len(stay.marks) for stay in paired] == [1, 2, 2]
    assert [node_allocations.allocation_of(attempt, attempts, paired, 0) for attempt in attempts] == paired
    assert [node_allocations.allocation_of(attempt, attempts, paired[1:], ahead) for attempt in attempts] == [
        None,
        *paired[1:],
    ]


@pytest.mark.parametrize(
    ("prolog", "epilog", "by_heartbeats", "offset"),
    [(160.5, 161, 0, 160.5), (-90, -89, 0, -90), (1, 0.5, 200, 0), (201, 202, 200, 200), (30, 1, 0, 0), (1, 60, 0, 0)],
)
def test_hooks_that_are_off_alike_tell_the_clock_of_their_time(prolog, epilog, by_heartbeats, offset):
    (stay,) = node_allocations.pair(
        [("a", HookEvent(1, "prolog", 1000 + prolog, 0)), ("a", HookEvent(1, "epilog", 1090 + epilog, 0))]
    )
    assert node_allocations.clock_offset_in(stay, attempt(1000, 1090), by_heartbeats) == offset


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


def test_a_dead_nodes_last_heartbeat_outlives_its_reboot():
    store = memory_store()
    for boot, made in (("a", 100), ("a", 120), ("a", 110), ("b", 900)):
        store.intake.add_heartbeat(bundle.encode(Bundle("n1", boot, made, made, 0)), made)
    assert [(one.boot, one.made) for one in store.evidence.bundles("n1", 0, 999)] == [("a", 120), ("b", 900)]


def test_a_node_that_missed_an_epilog_is_told(fleet):
    fleet.end(fleet.start(1, ["n1"]))
    fleet.start(2, ["n1"])
    fleet.context.correlator.poll()
    heartbeat = bundle.encode(Bundle("n1", "b", time.time(), 1, jobs=[1, 2, 3]))
    assert fleet.handle("heartbeat", 0, heartbeat) == HeartbeatResponse(ended=[1])


def test_a_record_that_reaches_slurmdbd_late_is_still_found(fleet):
    run = fleet.start(1, ["n1"])
    fleet.context.correlator.poll()
    fleet.end(run, "TIMEOUT")  # hours ago, by the simulated clock
    fleet.context.correlator.poll()
    assert [one.state for one in fleet.store.attempts.with_job_id(1)] == ["TIMEOUT"]


def test_a_pending_attempt_gives_way_to_the_running_one_and_not_the_reverse():
    store, pending, running = (
        memory_store(),
        attempt(None, None, submit=5, state="PENDING"),
        attempt(9, None, submit=5, state="RUNNING"),
    )
    store.attempts.put([pending, running, pending])
    assert store.attempts.with_job_id(1) == [running]


def test_retention_drops_evidence_and_keeps_the_verdict(fleet):
    fleet.machines["n1"].gpus[0].width = 4
    fleet.end(fleet.start(1, ["n1"]))
    fleet.start(2, ["n2"])
    before = outlines(fleet)
    outlines(fleet, "2")
    fleet.store.retention.prune(fleet.now + 31 * DAY, 30, 365)
    fleet.store.attempts.reopen_job(1)
    assert fleet.store.db.rows("select distinct node from bundles") == [("n2",)]  # its job is still running
    assert outlines(fleet) == before
    fleet.store.retention.prune(fleet.now + 366 * DAY, 30, 365)
    assert fleet.store.db.rows("select raw_id from attempts") == [(2,)]


def test_a_store_from_a_later_release_or_a_damaged_one_is_refused_untouched(tmp_path):
    path = path_in(str(tmp_path))
    Store(path)
    with sqlite3.connect(path) as db:
        db.execute("insert into _sqlite_migrations (migration_set, name, applied_at) values ('harbor', 'later', '')")
    with pytest.raises(BadInput, match="later release"):
        Store(path)
    damaged = tmp_path / "damaged.db"
    damaged.write_text("not a database" * 100)
    with pytest.raises(BadInput, match="cannot open the store"):
        Store(str(damaged))
    assert damaged.read_text() == "not a database" * 100


@pytest.mark.slow
def test_an_array_of_10000_tasks_is_one_summary(fleet):
    now = int(fleet.now)
    fleet.accounting.attempts = [
        attempt(now, now + 9, id=f"1_{task}", raw_id=task + 2, nodes=[f"n{task % 3 + 1}"], **ending)
        for task in range(10_000)
        for ending in [{"exit_code": 3} if task % 3 == 1 else {"state": "COMPLETED"}]
    ]
    lines = fleet.report(JobQuery(ids=["1"])).splitlines()
    assert "10,000 tasks: 6,667 COMPLETED, 3,333 FAILED" in lines[0] and "  Nodes     n2 (3,333)" in lines
    assert len(lines) < 20 and max(map(len, lines)) <= 100


def test_sacct_fields_may_hold_anything():
    output = "1<>a\nb|<>x\n2<><>y\n"
    assert [list(row.values()) for row in sacct.rows(output, "ijk", "<>")] == [["1", "a\nb|", "x"], ["2", "", "y"]]


def test_an_odd_sacct_record_hides_no_other():
    job = dict.fromkeys(sacct.FIELDS, "") | {"JobID": "4", "JobIDRaw": "4", "UID": "7", "State": "REQUEUED"}
    step = job | {"JobIDRaw": "4.batch", "State": "CANCELLED"}  # 22.05 leaves its exit code empty
    (found,) = sacct.attempts([job | {"JobIDRaw": "3", "NodeList": "n["}, job, step])
    assert (found.raw_id, [(step.id, step.exit_code) for step in found.steps]) == (4, [("batch", 0)])


@pytest.mark.parametrize(
    ("name", "line", "after_a_file"),
    [
        ("train", "sbatch -N2 runs/train --big", True),
        ("train", "sbatch -J train train", False),
        ("a", "sbatch b", False),
    ],
)
def test_sacct_tells_of_suspension_and_of_who_named_the_job(name, line, after_a_file):
    job = dict.fromkeys(sacct.FIELDS, "") | {"JobID": "4", "JobIDRaw": "4", "UID": "7", "JobName": name}
    (found,) = sacct.attempts([job | {"Suspended": "1-02:03:04", "SubmitLine": line}])
    assert (found.suspended, found.named_after_file) == (93_784, after_a_file)


def test_other_clusters_rows_are_dropped(tmp_path, monkeypatch):
    """As from a wrapper of sacct that takes no notice of --local."""
    rows = 'for word; do case $word in --delimiter=*) d=${word#*=};; esac; done; printf "1${d}alpha\\n2${d}beta\\n"'
    for name, script in {"sacct": rows, "scontrol": "echo 'ClusterName             = Beta'"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [row["JobID"] for row in sacct.query(["JobID", "Cluster"], [], 30)] == ["2"]


def test_a_node_that_was_down_just_before_the_attempt_is_not_named():
    events = [["n1", "994", "DOWN*", "Not responding"], ["n2", "1000", "DOWN", "rack move"], ["n3", "1007", "DOWN", ""]]
    assert commands._nodes_down(attempt(996, 1000, nodes=["n1", "n2", "n3"]), events) == [NodeDown("n2", "rack move")]


@pytest.mark.parametrize("version", ["22.05.8", "24.11.5", "25.11.2"])
def test_real_sacct_output(samples, version):
    def read(name):
        head, _, body = (samples / f"slurm/{version}/sacct-{name}.txt").read_text().partition("\n")
        return sacct.attempts(sacct.rows(body, head.split("|"), "|"))

    first, second = read("nodefail-requeued")
    assert (first.state, len(first.steps), second.state, len(second.steps)) == ("NODE_FAIL", 2, "COMPLETED", 1)
    assert [down.node for down in first.down] == ([] if version.startswith("22") else ["node2"])
    assert [(one.state, one.cancelled_by) for one in read("cancelled")] == [("CANCELLED", 1001)]
    assert [(one.gpus, one.family) for one in read("het")] == [(1, read("het")[0].job_id), (2, read("het")[0].job_id)]
    assert [(one.start, one.nodes) for one in read("pending-array")] == [(None, [])]
    assert [read(name)[0].state for name in ("oom", "timeout")] == ["OUT_OF_MEMORY", "TIMEOUT"]


def test_a_clock_is_taken_to_be_off_only_when_two_heartbeats_agree():
    store, offsets = memory_store(), []
    for number, ahead in enumerate((-40, 0, 200, 200.3, 170, 0.5), 1):
        store.intake.add_heartbeat(bundle.encode(Bundle("n1", "b", 1000 * number + ahead, number)), 1000 * number)
        offsets.append(round(store.evidence.clock_offset("n1")))
    assert offsets == [0, 0, 0, 200, 200, 0]
