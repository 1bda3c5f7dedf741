"""A store of the previous release is upgraded whole, or not at all."""

import re
import sqlite3
from contextlib import closing

import pytest

from harbor_slurm.model.bundle_summary import summarise_bundle
from harbor_slurm.store.attempts import CacheUpdate
from harbor_slurm.store.backend import memory_store, store_in
from harbor_slurm.util.errors import BadInput
from tests.support.raw_store import file_in, rows, unpack_format


def old_store(folder, *statements, name="state-0006"):
    unpack_format(name, folder)
    with closing(sqlite3.connect(file_in(folder))) as db, db:
        for statement in statements:
            db.execute(statement)
    return str(folder)


def schema_of(store):
    """Returns each table's columns and keys, and the SQL of everything else, without what is only spelling."""
    query, schema = store.db.query, {}
    for kind, name, sql in query("select type, name, sql from sqlite_master where sql is not null"):
        if kind != "table":
            schema[name] = re.sub(r'["\s]', "", sql.lower())
            continue
        columns = [
            (column, "" if name.endswith("_counts") else declared.lower().replace("boolean", "integer"), *rest)
            for _, column, declared, *rest in query(f"pragma table_info({name})")
        ]
        keys = [row[1] for row in query(f"pragma index_list({name})") if row[3] != "c"]
        schema[name] = columns, [[row[2] for row in query(f"pragma index_info({key})")] for key in keys]
    return schema, query("select name from _sqlite_migrations order by id")


def test_a_migrated_store_has_the_schema_of_a_new_one(tmp_path):
    assert schema_of(store_in(old_store(tmp_path, name="state-0001"))) == schema_of(memory_store())


def test_the_new_columns_hold_what_this_release_would_write(tmp_path):
    # The archive is older than `at_most`, which the previous release wrote too.
    at_most = "json_set(cast(diagnosis as text), '$.cost.at_most', json('false'))"
    store = store_in(old_store(tmp_path, f"update attempts set diagnosis = cast({at_most} as blob)"))
    tables = ("attempts", "incidents", "incident_nodes", "verifications")
    assert all(rows(store, table) for table in tables)

    attempts, records = store.attempts.between(0, 2**40, None), store.incidents.live()
    verifications = [
        (at, store.audit.verifications(node, at, at)[0]) for node, at in rows(store, "verifications", "node", "at")
    ]
    fresh = memory_store()
    fresh.attempts.put(stored.attempt for stored in sorted(attempts))
    fresh.attempts.cache_diagnoses(
        [
            CacheUpdate(old._replace(revision=0), old.state, old.ruleset_version, None, old.diagnosis)
            for old in attempts
            if old.diagnosis
        ]
    )
    for record in records:
        fresh.incidents.save(record)
    for at, verification in verifications:
        fresh.audit.add_verification(at, verification)
    for table in tables:
        columns = [
            row[1] for row in store.db.query(f"pragma table_info({table})") if row[1] not in ("record", "revision")
        ]
        assert rows(store, table, *columns) == rows(fresh, table, *columns)
    layers = [entry.evidence[0].layer if entry.evidence else None for entry in store.audit.after(0)]
    assert any(layers) and [layer for (layer,) in rows(store, "audit", "layer")] == layers


def test_each_state_of_a_cached_diagnosis_is_carried_over(tmp_path):
    marks = ["", "unasked", "for now", "missed a source; again at 01790000500", "0123456789abcdef"]
    copy = """insert into attempts select {0}, cluster, {0}, start, {0}, id, uid, submit, finish, 3, '{1}', record,
        diagnosis from attempts where key = 1"""
    store = store_in(old_store(tmp_path, *(copy.format(*pair) for pair in enumerate(marks, 100))))
    assert rows(store, "attempts", "job_id", "diagnosis_state", "ruleset_version", "retry_at")[-5:] == [
        ("100", "pending", None, None),
        ("101", "on_demand", None, None),
        ("102", "provisional", None, None),
        ("103", "retry", None, 1_790_000_500),
        ("104", "final", "0123456789abcdef", None),
    ]


def test_what_people_have_done_is_carried_over(tmp_path):
    window = '{"state":"active","nodes":["n1"],"since":"","until":"","by":"root","reservation":"repairs"}'
    store = store_in(
        old_store(
            tmp_path,
            "insert into accepted values ('n1', 'slot', 'pcie.width', 8, null, 1000, 5, 'a riser')",
            "insert into drains values (90, 'n1', 1000, 5, 'why', 1, null, 'resume')",
            f"insert into maintenance values (3, 10, 20, cast('{window}' as blob))",
            "insert into maintenance_nodes values ('n1', 3, null)",
        )
    )
    assert store.baselines.accepted("n1") == [("slot", "pcie.width", 8, "1000", 5, "a riser")]
    assert store.intents.under_way(90, "1000") == ("n1", "why", True, "resume")
    assert [window.maintenance.id for window in store.maintenance.unfinished()] == [3]
    assert store.maintenance.covers("n1", 15) and not store.maintenance.ordered_until("n1", 15)
    assert [job_id for job_id, _, _ in store.incidents.jobs(1)] == ["2"] and store.incidents.kept_cases(1)


def test_bundles_from_before_summaries_get_one_and_keep_their_bytes(tmp_path):
    folder = old_store(tmp_path, name="state-0005")
    with closing(sqlite3.connect(file_in(tmp_path))) as db:
        before = db.execute("select id, data from bundles order by id").fetchall()
    store = store_in(folder)
    entries = store.bundles.entries("n2", 0, 2**40)
    expected = [summarise_bundle(*store.bundles.read([entry])) for entry in entries]
    assert entries and store.bundles.summaries(entries) == expected
    assert sorted(rows(store, "bundles", "id", "data")) == before and (None,) not in rows(store, "bundles", "summary")


def test_a_spoiled_diagnosis_or_bundle_does_not_stop_the_upgrade(tmp_path):
    spoil = "update attempts set diagnosis = x'7bff'", "update bundles set data = x'00'"
    store = store_in(old_store(tmp_path, *spoil, name="state-0005"))
    assert [stored.diagnosis for stored in store.attempts.of_family("2")] == [None]
    assert store.bundles.summaries(store.bundles.entries("n2", 0, 2**40))[0].signs == ["unreadable"]


def test_an_upgrade_that_fails_near_its_end_changes_nothing(tmp_path):
    folder = old_store(tmp_path, "create table incident_nodes (in_the_way)")
    with closing(sqlite3.connect(file_in(tmp_path))) as db:
        before = list(db.iterdump())
        with pytest.raises(BadInput, match=r"cannot open the store.*already exists"):
            store_in(folder)
        assert list(db.iterdump()) == before
