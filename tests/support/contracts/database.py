"""The contract of the store's `Backend` and `Database`.

To test a back end, subclass it and provide the fixture `backend_named`. That is a function which returns, for each
name, the back end of a separate store that does not exist at first.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from harbor_slurm.store.base import MAX_VALUES, placeholders
from harbor_slurm.util.errors import Refused

ADD_FACT = "insert into facts (key, value) values (?, ?)"
ADD_FRAME = "insert into frames (node, made, data) values (?, ?, ?)"


class Intent(NamedTuple):
    node: str
    at: float
    forced: bool
    outcome: str | None


def keys(db):
    return [key for (key,) in db.query("select key from facts where value = 1 order by key")]


class DatabaseContract:
    @pytest.fixture
    def backend(self, backend_named):
        return backend_named("first")

    @pytest.fixture
    def db(self, backend):
        return backend.open()

    def test_values_come_back_as_they_were_given(self, db):
        row = ("it's ? é\n%", 1_790_000_000.123456, bytes(range(256)))
        db.execute(ADD_FRAME, *row)
        assert db.query("select node, made, data from frames") == [row]
        assert db.query_one("select node, made, data from frames") == row
        assert db.query_one("select node from frames where made is null") is None

    def test_an_id_that_looks_like_a_number_stays_text(self, db):
        ids = ["007", "1e3", "7", "team-a/train-7"]
        db.execute_many("insert into runs (job_id, start) values (?, ?)", [(job_id, 2**40) for job_id in ids])
        assert db.query("select job_id, start from runs order by job_id") == [(job_id, 2**40) for job_id in ids]

    def test_text_is_compared_byte_by_byte(self, db):
        db.execute_many(ADD_FACT, [(key, 1) for key in ("a!", "a b", "B", "ab", "a")])
        assert keys(db) == ["B", "a", "a b", "a!", "ab"]

    def test_a_bulk_query_gives_typed_rows_in_order(self, db):
        intents = [Intent("n2", 2.5, True, None), Intent("7", 1.0, False, "null")]
        db.execute_many("insert into intents (node, at, forced, outcome) values (?, ?, ?, ?)", intents)
        assert db.query_bulk(Intent, "select node, at, forced, outcome from intents order by at") == intents[::-1]
        assert db.query_bulk(tuple[str, float], "select node, at from intents where forced") == [("n2", 2.5)]
        assert db.query_bulk(str, "select node from intents order by at desc") == ["n2", "7"]
        assert db.query_bulk(str, "select node from intents where at > ?", 9) == []

    def test_a_statement_takes_the_promised_number_of_values(self, db):
        numbers = list(range(MAX_VALUES))
        assert db.query(f"select id from frames where id in ({placeholders(numbers)})", *numbers) == []

    def test_writes_tell_the_new_number_and_how_many_rows_changed(self, db):
        first, second = (db.insert(ADD_FRAME, node, 0, b"") for node in "ab")
        assert 0 < first < second and db.query_one("select node from frames where id = ?", second) == ("b",)
        assert [db.execute("delete from frames where id >= ?", first) for _ in range(2)] == [2, 0]

    def test_many_rows_are_written_whole_or_not_at_all(self, db):
        with pytest.raises(Exception, match=r"(?i)unique"):
            db.execute_many(ADD_FACT, [("a", 1), ("a", 1)])
        assert keys(db) == []

    def test_an_exception_undoes_only_the_blocks_that_it_leaves(self, db):
        with db.transaction():
            db.execute(ADD_FACT, "outer", 1)
            with pytest.raises(KeyError), db.transaction():
                db.execute(ADD_FACT, "inner", 1)
                raise KeyError
        with pytest.raises(KeyError), db.transaction():
            with db.transaction():
                db.execute(ADD_FACT, "undone with its outer block", 1)
            raise KeyError
        assert keys(db) == ["outer"]

    def test_another_thread_sees_a_transaction_only_once_it_has_ended(self, db):
        with ThreadPoolExecutor(1) as other:
            with db.transaction():
                db.execute(ADD_FACT, "a", 1)
                assert other.submit(keys, db).result() == []
            assert other.submit(keys, db).result() == ["a"]

    def test_nobody_writes_between_a_transactions_read_and_its_write(self, backend, db):
        db.execute(ADD_FACT, "count", 0)
        start = threading.Barrier(3)

        def count_up(db):
            start.wait()
            for _ in range(10):
                with db.transaction():
                    (count,) = db.query_one("select value from facts where key = 'count'")
                    db.execute("update facts set value = ? where key = 'count'", count + 1)

        with ThreadPoolExecutor(3) as threads:
            list(threads.map(count_up, (db, db, backend.open())))
        assert db.query_one("select value from facts where key = 'count'") == (30,)

    @pytest.mark.parametrize("sql", ["delete from audit", "update audit set node = 'n1'"])
    def test_the_audit_log_only_grows(self, db, sql):
        db.execute("insert into audit (action) values ('opened')")
        with pytest.raises(Exception, match="append-only"):
            db.execute(sql)
        assert db.query("select action, node from audit") == [("opened", None)]

    def test_deleted_rows_free_their_space(self, db):
        empty = db.space.used_bytes()
        db.execute_many(ADD_FRAME, [("n1", 0, bytes(range(256)) * 400)] * 10)
        full = db.space.used_bytes()
        db.execute("delete from frames")
        assert empty <= db.space.used_bytes() < full <= db.space.allocated_bytes() < db.space.limit_bytes()
        db.space.reclaim()
        assert db.space.allocated_bytes() < full and db.space.batch_size > 0

    def test_a_sound_store_opens_again_with_its_data_and_shows_no_damage(self, backend, db):
        db.execute(ADD_FACT, "a", 1)
        db.health.look_for_damage(10)
        db.health.check()
        assert (db.health.failure, backend.inspect(10), keys(backend.open())) == (None, None, ["a"])

    def test_a_backup_of_an_open_store_is_restored_elsewhere(self, backend_named, backend, db, tmp_path):
        db.execute(ADD_FACT, "before", 1)
        backend.back_up(str(tmp_path / "backup"))
        db.execute(ADD_FACT, "after", 1)
        other = backend_named("second")
        assert other.restore(str(tmp_path / "backup")) is None and keys(other.open()) == ["before"]

    def test_a_restore_is_refused_once_it_is_blocked(self, backend, db):
        db.execute(ADD_FACT, "a", 1)
        backend.block_restores()
        with pytest.raises(Refused, match="in use"):
            backend.restore(None)
        assert keys(db) == ["a"]
