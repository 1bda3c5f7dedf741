"""The scheduler's record of each attempt, with its cached diagnosis."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from harbor_slurm.model.attempt import Attempt, AttemptSummary
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.job_key import id_order
from harbor_slurm.store.base import Database, in_chunks
from harbor_slurm.store.facts import POLLED_UNTIL, Fact

SETTLED_AFTER = 120  # seconds after a job's end in which other nodes may still report a fault that they have in common
LOOK_BACK = 1000  # the most of a user's jobs that are searched for earlier runs
OPEN = 2**40  # stands for the end of an attempt that has none yet

DiagnosisState = Literal[
    "pending",  # it has no diagnosis, or new evidence has come since
    "on_demand",  # it is old history, which is diagnosed only if somebody asks
    "provisional",  # more evidence may come, so it is diagnosed again once it has settled
    "retry",  # a source of telemetry did not answer, so it is diagnosed again at `retry_at`
    "final",  # the diagnosis holds for as long as `ruleset_version` is the current one
]
_COLUMNS = "key, revision, diagnosis_state, ruleset_version, record, diagnosis"
_NEXT_PAGE = "(finish, key) > (?, ?) and finish <= ? and start > 0 order by finish, key limit ?"
_attempts, _summaries = msgspec.json.Decoder(Attempt), msgspec.json.Decoder(AttemptSummary)
_diagnoses = msgspec.json.Decoder(Diagnosis)


class StoredAttempt(NamedTuple):
    """An attempt, with what the cache holds for it."""

    key: int
    revision: int  # rises whenever the record changes or new evidence comes
    state: DiagnosisState
    ruleset_version: str | None  # the signatures and settings that gave a final diagnosis
    attempt: Attempt
    diagnosis: bytes | None  # the last that was saved, as JSON, even if it is out of date

    def decode_diagnosis(self) -> Diagnosis | None:
        return _diagnoses.decode(self.diagnosis) if self.diagnosis else None


class CacheUpdate(NamedTuple):
    """A diagnosis to save, and for how long it holds."""

    stored: StoredAttempt
    state: DiagnosisState
    ruleset_version: str | None
    retry_at: float | None
    diagnosis: bytes


class Attempts:
    """Keeps attempts. An attempt's `finish` is its end, or `OPEN` until it has one."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.page_size = 1000  # attempts that `page` and `outcomes` hold in memory at once

    def put(self, attempts: Iterable[Attempt], state: DiagnosisState = "pending") -> None:
        """Adds or updates records. A record that has changed keeps its old diagnosis, but gets this state."""
        with self._db.transaction():
            for attempt in attempts:
                self._put(attempt, state)

    def put_history(self, attempts: Iterable[Attempt]) -> None:
        """Adds attempts from before the first poll. These may lack their steps, so they replace no record."""
        known = "select 1 from attempts where job_id = ? and start = ? and cluster = ?"
        with self._db.transaction():
            for attempt in attempts:
                if attempt.start and attempt.finished and not self._db.query_one(known, *attempt.key, attempt.cluster):
                    self._put(attempt, "on_demand")

    def _put(self, attempt: Attempt, state: DiagnosisState) -> None:
        record, start, finish = msgspec.json.encode(attempt), attempt.start or 0, _finish(attempt)
        same_id = (
            "select key, start, submit, finish, record from attempts where job_id = ? and cluster = ? order by start"
        )
        key = None
        for old_key, old_start, submit, old_finish, old_record in self._db.query(
            same_id, attempt.job_id, attempt.cluster
        ):
            if old_start == start:
                if old_record == record or (old_finish != OPEN and finish == OPEN and submit == attempt.submit):
                    return  # nothing new, or an answer that a newer one has overtaken
                key = old_key
            elif submit == attempt.submit and old_start and not start and finish == OPEN:
                return
            elif submit == attempt.submit and old_finish == OPEN:  # it has started, or its start was moved
                self.remove([old_key])
        values = (
            attempt.family, bool(attempt.component), attempt.owner, attempt.submit, finish, attempt.name, attempt.gpus,
            len(attempt.nodes), state, record,
        )  # fmt: skip
        if key is None:
            key = self._db.insert(
                """insert into attempts (cluster, job_id, start, revision, family, is_component, owner, submit, finish,
                name, gpus, node_count, diagnosis_state, record) values (?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                attempt.cluster, attempt.job_id, start, *values,
            )  # fmt: skip
        else:
            self._db.execute(
                """update attempts set family = ?, is_component = ?, owner = ?, submit = ?, finish = ?, name = ?,
                gpus = ?, node_count = ?, diagnosis_state = ?, record = ?, revision = revision + 1,
                ruleset_version = null, retry_at = null where key = ?""",
                *values, key,
            )  # fmt: skip
        self._db.execute_many(
            """insert into attempt_nodes (attempt, node, start, finish) values (?, ?, ?, ?)
            on conflict (attempt, node) do update set start = excluded.start, finish = excluded.finish""",
            [(key, node, start, finish) for node in attempt.nodes],
        )

    def remove(self, keys: Sequence[int]) -> None:
        self._db.execute_many("delete from attempt_nodes where attempt = ?", [(key,) for key in keys])
        self._db.execute_many("delete from attempts where key = ?", [(key,) for key in keys])

    def polled_until(self) -> float:
        """Returns the time up to which accounting has been read, or 0 if it has never answered."""
        return Fact(self._db, POLLED_UNTIL).get() or 0

    def cluster(self) -> str | None:
        """Returns the cluster's name, as the newest record has it."""
        row = self._db.query_one("select cluster from attempts order by key desc limit 1")
        return row[0] or None if row else None

    # Finding attempts.

    def _select(self, where: str, *values: object) -> list[StoredAttempt]:
        return [
            StoredAttempt(key, revision, state, version, _attempts.decode(record), diagnosis)
            for key, revision, state, version, record, diagnosis in self._db.query(
                f"select {_COLUMNS} from attempts where {where}", *values
            )
        ]

    def with_key(self, key: int) -> list[StoredAttempt]:
        return self._select("key = ?", key)

    def with_job_id(self, job_id: str) -> list[Attempt]:
        return [stored.attempt for stored in self._select("job_id = ? order by start", job_id)]

    def of_family(self, job_id: str) -> list[StoredAttempt]:
        """Returns the attempts of a job, with those of its array's tasks or of its components."""
        return self._select("family = ? or job_id = ? order by submit, length(job_id), job_id, start", job_id, job_id)

    def between(self, since: int, until: int, owner: str | None, limit: int | None = None) -> list[StoredAttempt]:
        """Returns those that were queued or ran in the period, in the order of their ends. None is for every owner."""
        owned, owners = _owned_by(owner)
        where = f"finish >= ? and submit <= ? {owned} order by finish, key limit ?"
        return self._select(where, since, until, *owners, OPEN if limit is None else limit)

    def on_node(self, node: str, since: float) -> list[StoredAttempt]:
        """Returns those on the node that had not ended by that time, in the order of their starts."""
        where = "key in (select attempt from attempt_nodes where node = ? and finish >= ?) order by start"
        return self._select(where, node, since)

    def latest_on_node(self, node: str, owner: str | None, limit: int) -> list[StoredAttempt]:
        """Returns the newest first. None is for every owner."""
        owned, owners = _owned_by(owner)
        there = "select attempt from attempt_nodes where node = ? order by finish desc limit ?"
        where = f"key in ({there}) {owned} order by finish desc limit ?"
        return self._select(where, node, limit if owner is None else LOOK_BACK, *owners, limit)

    def latest_in_trouble(self, since: float, owner: str | None, limit: int) -> list[StoredAttempt]:
        """Returns those whose verdict is not clean, the newest first. None is for every owner."""
        owned, owners = _owned_by(owner)
        where = f"finish >= ? and verdict != 'clean' {owned} order by finish desc limit ?"
        return self._select(where, since, *owners, limit)

    def faulty_since(self, since: float) -> list[StoredAttempt]:
        return self._select("finish >= ? and hardware = 'faulty' order by finish", since)

    def before(self, attempt: Attempt, ended_since: int) -> list[StoredAttempt]:
        """Returns the same job's last diagnosed attempt before this one, if it had one."""
        where = """job_id = ? and owner = ? and start > 0 and start < ? and finish >= ? and diagnosis is not null
            order by start desc limit 1"""
        return self._select(where, attempt.job_id, attempt.owner, attempt.start, ended_since)

    def similar_before(self, attempt: Attempt, limit: int) -> list[StoredAttempt]:
        """Returns earlier runs with the same owner, name and size, oldest first.

        Other tasks of the same array are left out, because they often try different parameters.
        """
        where = """key in (select key from attempts where owner = ? and finish <= ? order by finish desc limit ?)
            and start > 0 and name = ? and gpus = ? and node_count = ? and (family != ? or job_id = ?)
            and (start, length(job_id), job_id) < (?, ?, ?) order by finish desc limit ?"""
        recent = (attempt.owner, (attempt.start or 0) + 1, LOOK_BACK)
        shape = (attempt.name, attempt.gpus, len(attempt.nodes), attempt.family, attempt.job_id)
        return self._select(where, *recent, *shape, attempt.start, *id_order(attempt.job_id), limit)[::-1]

    def page(self, after: tuple[int, int], until: int) -> tuple[list[StoredAttempt], tuple[int, int] | None]:
        """Returns one page of the attempts that ran and ended by `until`, and the `after` of the next page, if any.

        They come in the order of their ends. For the first page, pass `(since, 0)`.
        """
        page = self._select(_NEXT_PAGE, *after, min(until, OPEN - 1), self.page_size)
        return page, (_finish(page[-1].attempt), page[-1].key) if len(page) == self.page_size else None

    def outcomes(self, since: float, until: float) -> Iterator[AttemptSummary]:
        """Yields a summary of each attempt that ran and ended in the period, in the order of their ends."""
        sql, after = f"select finish, key, record from attempts where {_NEXT_PAGE}", (since, -1)
        while rows := self._db.query(sql, *after, min(until, OPEN - 1), self.page_size):
            after = rows[-1][:2]
            yield from (summary for row in rows if (summary := _summaries.decode(row[2])).end and summary.nodes)

    # Questions that need no record.

    def last_on_each_node(self, since: float, until: float, among: int) -> dict[str, str]:
        """Returns the id of each node's last job, out of so many of the latest that ended in the period."""
        sql = """select node, job_id from attempt_nodes join (select key, job_id, finish from attempts
            where finish between ? and ? order by finish desc limit ?) as latest on attempt = key
            order by latest.finish"""
        return dict(sorted(dict(self._db.query_bulk(tuple[str, str], sql, since, until, among)).items()))

    def count_on_node(self, node: str, since: float, until: float) -> int:
        """Returns how many attempts ran on the node at some time in the period."""
        sql = "select count(*) from attempt_nodes where node = ? and finish >= ? and start between 1 and ?"
        return int(self._db.query_one(sql, node, since, until)[0])

    def count_ended(self, since: float) -> int:
        sql = "select count(*) from attempts where finish >= ? and finish < ?"
        return int(self._db.query_one(sql, since, OPEN)[0])

    def end_of(self, job_id: str) -> int:
        """Returns the end of the job's last attempt, or `OPEN` if that has not ended or is not known."""
        rows = self._db.query("select finish from attempts where job_id = ?", job_id)
        return int(max((finish for (finish,) in rows), default=0) or OPEN)

    def unfinished_ids(self) -> set[str]:
        return set(self._db.query_bulk(str, "select job_id from attempts where finish = ?", OPEN))

    def running_on_gpus(self) -> list[tuple[int, int, int]]:
        """Returns the key, the start and the number of nodes of each running attempt that has GPUs."""
        sql = "select key, start, node_count from attempts where finish = ? and start > 0 and gpus > 0"
        return self._db.query_bulk(tuple[int, int, int], sql, OPEN)

    def may_have_saved_work(self, incident: int) -> bool:
        """Whether the loss of any job that the incident hit is only an upper bound, or its diagnosis is gone."""
        sql = """select 1 from incident_jobs as hit where incident = ? and gpu_hours > 0 and not exists (
            select 1 from attempts where job_id = hit.job_id and start = hit.start
            and (finish = ? or not loss_is_upper_bound)) limit 1"""
        return bool(self._db.query_one(sql, incident, OPEN))

    # The cache of diagnoses.

    def awaiting_diagnosis(self, ended_before: float, limit: int) -> list[StoredAttempt]:
        """Returns pending attempts, the newest first. If there are none, returns provisional ones that have settled."""
        where = "diagnosis_state = ? and finish < ? order by finish"
        pending = self._select(f"{where} desc limit ?", "pending", ended_before, limit)
        return pending or self._select(f"{where} limit ?", "provisional", ended_before - SETTLED_AFTER, limit)

    def due_for_retry(self, now: float, limit: int) -> list[StoredAttempt]:
        return self._select("retry_at <= ? order by retry_at limit ?", now, limit)

    def cache_diagnoses(self, updates: Sequence[CacheUpdate]) -> None:
        """Saves diagnoses, except those that new evidence overtook while they were being made."""
        self._db.execute_many(
            """update attempts set diagnosis_state = ?, ruleset_version = ?, retry_at = ?, diagnosis = ?, verdict = ?,
            hardware = ?, may_be_the_machine = ?, cause_owner = ?, cause_layer = ?, gpu_hours_lost = ?,
            loss_is_upper_bound = ? where key = ? and revision = ?""",
            [
                (
                    state, version if state == "final" else None, retry_at if state == "retry" else None, diagnosis,
                    *_searchable(_diagnoses.decode(diagnosis)), stored.key, stored.revision,
                )
                for stored, state, version, retry_at, diagnosis in updates
            ],
        )  # fmt: skip

    def reopen(self, node: str, since: float, until: float) -> None:
        """Marks as pending the attempts that ran on the node in the period."""
        affected = "select attempt from attempt_nodes where node = ? and finish >= ? and start <= ?"
        self._reopen_with_components(affected, node, since, until)

    def reopen_ended(self, since_by_node: Sequence[tuple[str, float]]) -> None:
        """Marks as pending, on each of these nodes, the attempts that have ended since its time."""
        for chunk in in_chunks(since_by_node, values_each=2):
            rows = ", ".join(["(?, cast(? as double precision))"] * len(chunk))
            affected = f"""with news (node, since) as (values {rows}) select attempt from news cross join attempt_nodes
                where attempt_nodes.node = news.node and finish >= since and finish < {OPEN}"""
            self._reopen_with_components(affected, *(value for pair in chunk for value in pair))

    def reopen_job(self, job_id: str) -> None:
        self._reopen("job_id = ?", job_id)

    def _reopen_with_components(self, affected: str, *values: object) -> None:
        """Reopens the other components of a heterogeneous job too, because a fault in one ends them all."""
        families = "select family from attempts where key in (select attempt from affected) and is_component"
        keys = f"select attempt from affected union select key from attempts where family in ({families})"
        self._reopen(f"key in (with affected as ({affected}) {keys})", *values)

    def _reopen(self, where: str, *values: object) -> None:
        changes = "diagnosis_state = 'pending', ruleset_version = null, retry_at = null, revision = revision + 1"
        self._db.execute(f"update attempts set {changes} where {where}", *values)


def _finish(attempt: Attempt) -> int:
    return (attempt.end or attempt.start or attempt.submit) if attempt.finished else OPEN


def _owned_by(owner: str | None) -> tuple[str, tuple[str, ...]]:
    """Returns a further condition and its values."""
    return ("", ()) if owner is None else ("and owner = ?", (owner,))


def _searchable(diagnosis: Diagnosis) -> tuple[object, ...]:
    """Returns the parts of a diagnosis that have columns of their own."""
    cause, cost = diagnosis.cause, diagnosis.cost
    may_be_the_machine = diagnosis.hardware in ("faulty", "suspect") or bool(diagnosis.slowdown or diagnosis.hang)
    return (
        diagnosis.verdict, diagnosis.hardware, may_be_the_machine, cause and cause.owner, cause and cause.layer,
        cost and cost.gpu_hours, cost and cost.at_most,
    )  # fmt: skip
