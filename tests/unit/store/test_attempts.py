"""Attempts, and the cache of their diagnoses."""

import pytest

from harbor_slurm.model.diagnosis import Cost
from harbor_slurm.store.attempts import OPEN
from harbor_slurm.store.base import MAX_VALUES
from tests.support.records import attempt, cache_update, hook_bundle


def ids(attempts):
    return [stored.attempt.id for stored in attempts]


def everything(store):
    return store.attempts.between(0, OPEN, None)


@pytest.mark.parametrize("job_id", ["team-a/train-7", "007", "1e3"])
def test_an_id_and_an_owner_that_are_no_numbers_come_back_unchanged(store, job_id):
    job = attempt(job_id, uid="0042")
    store.attempts.put([job, attempt("7", uid="42"), attempt("1000", uid="system:serviceaccount:team-a:ci")])
    store.intake.add_bundle(hook_bundle("prolog", job_id, 1000), 1000)
    assert store.attempts.with_job_id(job_id) == [job] and ids(store.attempts.of_family(job_id)) == [job_id]
    assert ids(store.attempts.between(0, OPEN, "0042")) == [job_id]
    assert ids(store.attempts.between(0, OPEN, "system:serviceaccount:team-a:ci")) == ["1000"]
    assert store.evidence.running("n1") == [job_id] and store.evidence.jobs_without_attempt(0) == set()
    store.incidents.hit(1, job, 2.5)
    assert store.incidents.jobs(1) == [(job_id, "0042", 2.5)] and store.incidents.knows(job)


def test_numeric_ids_keep_their_numeric_order(store):
    tasks = [attempt(str(number), id=f"9_{number}") for number in (100, 9, 10)]
    store.attempts.put(tasks)
    for task in tasks:
        store.incidents.hit(1, task, 1)
    assert (
        ids(store.attempts.of_family("9")) == [job for job, _, _ in store.incidents.jobs(1)] == ["9_9", "9_10", "9_100"]
    )


def test_a_pending_attempt_gives_way_to_the_running_one_and_not_the_reverse(store):
    pending = attempt("1", None, None, submit=5, state="PENDING")
    running = attempt("1", 9, None, submit=5, state="RUNNING", gpus=8)
    store.attempts.put([pending, running, pending])
    assert store.attempts.with_job_id("1") == [running] and store.attempts.end_of("1") == OPEN
    assert store.attempts.unfinished_ids() == {"1"} and [row[1:] for row in store.attempts.running_on_gpus()] == [
        (9, 1)
    ]


def test_history_replaces_no_record_and_waits_to_be_asked_for(store):
    store.attempts.put([known := attempt(workdir="/with/details")])
    store.attempts.put_history([attempt(), attempt("2")])
    assert store.attempts.with_job_id("1") == [known] and ids(store.attempts.awaiting_diagnosis(9999, 9)) == ["1"]


def test_similar_runs_have_the_same_owner_name_and_size_and_came_before(store):
    unlike = [{"uid": "bo"}, {"name": "other"}, {"gpus": 8}, {"nodes": ["n1", "n2"]}, {"id": "50_1"}]
    store.attempts.put(attempt(str(number), 10, 20, **fields) for number, fields in enumerate(unlike, 20))
    store.attempts.put([attempt("1", 10, 20), attempt("9", 100, 100), attempt("100", 100, 100)])
    assert ids(store.attempts.similar_before(attempt("51", 100, 200, id="50_2"), 9)) == ["1", "9"]


def test_each_state_of_a_diagnosis_is_due_in_its_own_time(store):
    store.attempts.put(attempt(job_id) for job_id in "1234")
    final, provisional, retry, pending = everything(store)
    store.attempts.cache_diagnoses(
        [cache_update(final), cache_update(provisional, "provisional"), cache_update(retry, "retry", 5000)]
    )
    assert [stored.ruleset_version for stored in everything(store)] == ["rules-1", None, None, None]
    assert ids(store.attempts.awaiting_diagnosis(9999, 9)) == ["4"] and store.scrape.undiagnosed(9999) == 1
    store.attempts.cache_diagnoses([cache_update(pending)])
    assert [ids(store.attempts.awaiting_diagnosis(now, 9)) for now in (2100, 2200)] == [[], ["2"]]
    assert [ids(store.attempts.due_for_retry(now, 9)) for now in (4999, 5000)] == [[], ["3"]]
    store.attempts.reopen_job("3")
    assert store.attempts.due_for_retry(5000, 9) == []


def test_new_evidence_keeps_the_old_diagnosis_and_refuses_one_that_it_overtook(store):
    store.attempts.put([attempt()])
    (before,) = everything(store)
    store.attempts.cache_diagnoses([cache_update(before, verdict="asserted", hardware="faulty")])
    store.attempts.put([attempt(exit_code=1)])
    store.attempts.cache_diagnoses([cache_update(before)])
    (after,) = everything(store)
    assert (after.state, after.ruleset_version, after.decode_diagnosis().verdict) == ("pending", None, "asserted")
    assert ids(store.attempts.faulty_since(0)) == ["1"] and len(store.recent_jobs.in_trouble(0, "ana", 9)) == 1
    assert store.recent_jobs.in_trouble(0, "bo", 9) == store.recent_jobs.on_node("n1", "bo", 9) == []


def test_news_from_many_nodes_reopens_ended_jobs_and_their_other_components(store):
    store.attempts.put(
        [
            attempt("1", id="1+0"),
            attempt("2", id="1+1", nodes=["n2"]),
            attempt("3", id="3_0"),
            attempt("4", id="3_1", nodes=["n2"]),
            attempt("5", 10, 20),
            attempt("6", end=None, state="RUNNING"),
        ],
        "on_demand",
    )
    store.attempts.reopen_ended([*((f"other{number}", 0) for number in range(MAX_VALUES)), ("n1", 1999.5)])
    assert ids(stored for stored in everything(store) if stored.state == "pending") == ["1+0", "1+1", "3_0"]


def test_pages_hold_each_ended_attempt_once(store):
    store.attempts.page_size = 2
    store.attempts.put([*(attempt(job_id) for job_id in "123"), attempt("4", end=None, state="RUNNING")])
    first, after = store.attempts.page((0, 0), OPEN)
    second, end = store.attempts.page(after, OPEN)
    assert (ids(first + second), end, len(list(store.attempts.outcomes(0, OPEN)))) == (["1", "2", "3"], None, 3)


def test_each_node_has_its_last_job(store):
    store.attempts.put([attempt("2", 30, 40), attempt("1", 10, 20, nodes=["n1", "n2"])])
    assert store.attempts.last_on_each_node(0, 99, 9) == {"n1": "2", "n2": "1"}
    assert (store.attempts.count_ended(25), store.attempts.cluster()) == (1, "c")


@pytest.mark.parametrize(("cost", "may_have"), [(Cost(1, "", False), False), (Cost(1, "", True), True), (None, True)])
def test_an_incidents_loss_is_exact_only_if_each_jobs_is(store, cost, may_have):
    store.attempts.put([attempt()])
    store.incidents.hit(1, attempt(), 1)
    store.attempts.cache_diagnoses([cache_update(*everything(store), cost=cost)])
    assert store.attempts.may_have_saved_work(1) is may_have
