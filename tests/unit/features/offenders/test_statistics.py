"""Which nodes are named as repeat offenders, and what must not get a node named."""

import msgspec

from harbor_slurm.features.offenders.service import survey_of
from harbor_slurm.model.attempt import NodeDown, Step
from harbor_slurm.model.health import Maintenance
from harbor_slurm.store.backend import memory_store
from harbor_slurm.store.maintenance import PlannedWork
from tests.support.job_history import DAY, HOUR, NODES, History


def named(history, store=None):
    store = store or memory_store()
    store.attempts.page_size = 97  # so that the survey reads several pages
    store.attempts.put(history.attempts)
    return [offender.nodes for offender in survey_of(store, history.now - 30 * DAY, history.now).offenders]


def test_a_node_that_fails_everyone_is_named_and_a_healthy_fleet_is_not():
    assert named(History()) == []
    assert named(History().break_nodes(["n03"])) == [["n03"]]
    assert named(History().break_nodes(["n03"], seconds=3 * HOUR)) == [["n03"]]


def test_a_black_hole_is_no_outage():
    history = History()
    for job in range(400):
        history.add(["n03"], job / 20_000, job % 10)
    assert named(history) == [["n03"]]


def test_one_users_array_or_resubmit_loop_names_nobody():
    history = History()
    for job in range(600):
        history.add([NODES[job % 3]], 1 + job / 5000, user=3)
        history.add(["n09"], job / 100, user=4)
    assert named(history) == []


def test_an_outage_names_nobody():
    history = History()
    for job in range(600):
        history.add([NODES[job % 6]], job / 20_000, job // 6 % 10)
    assert named(history) == []


def test_a_partition_whose_jobs_all_fail_more_names_nobody():
    history = History()
    for job in range(200):
        state = "FAILED" if job % 7 > 1 else "COMPLETED"
        history.add([f"d{job % 2}"], job / 10, job // 2 % 10, state, partition="debug")
    assert named(history) == []


def test_failed_large_jobs_say_little_of_each_node():
    history = History()
    for job in range(20):
        history.add(NODES[:8], job / 4, job % 10)
    assert named(history) == []


def test_a_bad_nodes_partners_are_not_named():
    history = History().break_nodes(["n03"])
    for job in range(12):
        history.add(["n02", "n03"], job / 3, job % 10)
    assert named(history) == [["n03"]]
    pairs = [NODES[first : first + 2] for first in range(0, 16, 2)]
    assert named(History(pairs).break_nodes(["n02", "n03"])) == []


def test_a_node_that_slurm_says_went_down_answers_alone():
    history = History()
    for job in range(6):
        history.add(NODES, job, job, "NODE_FAIL", down=[NodeDown("n07", "")])
    assert named(history) == [["n07"]]


def test_old_trouble_repairs_and_planned_work_are_not_held_against_a_node():
    assert named(History().break_nodes(["n03"], days_ago=8)) == []  # it has run well since
    assert named(History().break_nodes(["idle"], days_ago=8)) == [["idle"]]
    assert named(History().break_nodes(["idle"], days_ago=16)) == []
    history, repaired, planned, relapsed = (
        History().break_nodes(["n03"]),
        memory_store(),
        memory_store(),
        memory_store(),
    )
    repaired.audit.add(history.now + 1, "root", "verified", "passed", node="n03")
    relapsed.audit.add(history.now - 5 * DAY, "root", "verified", "passed", node="n03")
    window = Maintenance(nodes=["n03"], since="", until="", by="root")
    planned.maintenance.save(PlannedWork(history.now - 5 * DAY, history.now, window))
    assert [named(history, store) for store in (repaired, planned, relapsed)] == [[], [], [["n03"]]]


def test_history_replaces_no_record_that_has_its_steps():
    store, (bare, *_) = memory_store(), History().attempts
    store.attempts.put([full := msgspec.structs.replace(bare, steps=[Step("0", "train", "COMPLETED")])])
    store.attempts.put_history([bare])
    assert store.attempts.with_job_id(bare.job_id) == [full]
