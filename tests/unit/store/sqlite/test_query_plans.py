"""What the server does all the time reads no large table from end to end."""

import re

from harbor_slurm.model.job_key import JobKey
from tests.support.records import attempt, cache_update, hook_bundle

LARGE = "attempts|attempt_nodes|bundles|hook_events|outputs|progress|runs|baselines|incident_jobs|began|here|item"


def test_frequent_statements_search_an_index(store):
    statements, job = [], attempt()
    store.db.connection.set_trace_callback(statements.append)
    attempts, evidence = store.attempts, store.evidence

    attempts.put([job, attempt(state="TIMEOUT")])
    store.intake.add_bundle(hook_bundle("prolog", "1", 1000), 1000)
    attempts.reopen_ended([("n1", 0), ("n2", 0)])
    attempts.cache_diagnoses([cache_update(stored) for stored in attempts.awaiting_diagnosis(3000, 9)])
    attempts.awaiting_diagnosis(3000, 9), attempts.due_for_retry(3000, 9), attempts.of_family("1")
    attempts.similar_before(job, 9), attempts.before(job, 0), attempts.on_node("n1", 0), attempts.end_of("1")
    attempts.page((0, 0), 3000), attempts.unfinished_ids(), attempts.running_on_gpus(), attempts.faulty_since(0)
    attempts.may_have_saved_work(1), attempts.last_on_each_node(0, 3000, 9), attempts.count_on_node("n1", 0, 3000)
    for owner in (None, "ana"):
        attempts.between(0, 3000, owner, 9)
        store.recent_jobs.on_node("n1", owner, 9), store.recent_jobs.in_trouble(0, owner, 9)
    evidence.latest("n1", 0, 3000, 900), evidence.hook_events("n1", "1"), evidence.outputs("1")
    evidence.running("n1"), evidence.jobs_without_attempt(0), evidence.eventful("n1", 0)
    store.bundles.summaries(entries := store.bundles.entries("n1", 0, 3000)), store.bundles.remove(entries)
    store.runs.progress("1"), store.runs.of(job), store.incidents.of_job(JobKey("1", 1000))
    store.baselines.of("n1"), store.baselines.nearby_peers("pcie.width", "like", "n1", "GPU-1")
    store.scrape.ended(0, 3000), store.scrape.verdicts([1], 9), store.scrape.undiagnosed(3000)
    store.retention.prune(3000, 0.001, 1)

    store.db.connection.set_trace_callback(None)
    plans = {
        sql: "; ".join(row[-1] for row in store.db.query(f"explain query plan {sql}"))
        for sql in statements
        if re.match("select|with|update|delete", sql) and not sql.startswith("delete from baselines where seen")
    }
    assert len(plans) > 50
    assert {sql: plan for sql, plan in plans.items() if re.search(rf"SCAN (TABLE )?({LARGE})\b|AUTOMATIC", plan)} == {}
    for index in ("attempts_in_trouble", "attempts_faulty", "attempts_to_retry", "COVERING INDEX bundles_of_node"):
        assert any(index in plan for plan in plans.values()), index
