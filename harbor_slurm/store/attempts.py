"""Slurm's attempts, each with its diagnosis and a note of whether that is still current."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis
from harbor_slurm.model.outcome import Outcome
from harbor_slurm.store.database import Database, field

SETTLED_AFTER = 120  # seconds in which other nodes may still report on a fault that they share
LOOK_BACK = 1000  # of a user's jobs, for earlier runs
OPEN = 2**40  # stands for the end of an attempt that has none yet
FOR_NOW = "for now"  # in `judged_by`: to be judged again whenever it is asked for, and once more when all has come
UNASKED = "unasked"  # in `judged_by`: history, to be judged only if it is asked for
PAGE = 1000
_HOLDS = "instr(diagnosis, cast('{}' as blob))".format
# The first two are worded as their indexes are, or SQLite would not use those.
FAULTY, IN_TROUBLE = _HOLDS('"hardware":"faulty"'), "not " + _HOLDS('"verdict":"clean"')
ON_THE_MACHINE = " or ".join([FAULTY, *map(_HOLDS, ('"hardware":"suspect"', '"slowdown":{', '"hang":{'))])
_EXACT_LOSS = _HOLDS('"at_most":false')
_NEXT_PAGE = f"(finish, key) > (?, ?) and finish <= min(?, {OPEN - 1}) and start order by finish, key limit ?"
_COLUMNS = "key, revision, judged_by, record, diagnosis"
_diagnoses = msgspec.json.Decoder(Diagnosis)
_decoder, _outcomes = msgspec.json.Decoder(Attempt), msgspec.json.Decoder(Outcome)


DiagnosisState = Literal["pending", "on_demand", "provisional", "retry", "final"]
_RETRY = "missed a source; again at "
_MARKS: dict[str, DiagnosisState] = {"": "pending", UNASKED: "on_demand", FOR_NOW: "provisional"}


class Stored(NamedTuple):
    key: int
    revision: int
    judged_by: str  # which signatures and settings gave the diagnosis; empty once new evidence has come
    attempt: Attempt
    diagnosis: bytes | None

    def told(self) -> Diagnosis | None:
        return _diagnoses.decode(self.diagnosis) if self.diagnosis else None

    def decode_diagnosis(self) -> Diagnosis | None:
        return self.told()

    @property
    def state(self) -> DiagnosisState:
        return _MARKS.get(self.judged_by) or ("retry" if self.judged_by.startswith(_RETRY) else "final")

    @property
    def ruleset_version(self) -> str | None:
        return self.judged_by if self.state == "final" else None


StoredAttempt = Stored


class CacheUpdate(NamedTuple):
    stored: Stored
    state: DiagnosisState
    ruleset_version: str | None
    retry_at: float | None
    diagnosis: bytes


class Attempts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def put(self, attempts: Iterable[Attempt], judged_by: str = "") -> None:
        judged_by = {"pending": "", "on_demand": UNASKED}.get(judged_by, judged_by)
        with self._db.writing():
            for attempt in attempts:
                self._put(attempt, judged_by)

    def polled_until(self) -> float:
        """0 until accounting has first answered."""
        return self._db.fact("polled_until") or 0

    def put_history(self, attempts: Iterable[Attempt]) -> None:
        """These may lack their steps, so they replace no record."""
        known = "select 1 from attempts where raw_id = ? and start = ? and cluster = ?"
        with self._db.writing():
            for attempt in attempts:
                if (
                    attempt.start
                    and attempt.finished
                    and not self._db.one(known, attempt.job_id, attempt.start, attempt.cluster)
                ):
                    self._put(attempt, UNASKED)

    def _put(self, attempt: Attempt, judged_by: str = "") -> None:
        record, start = msgspec.json.encode(attempt), attempt.start or 0
        finish = _finish(attempt)
        same_id = "select key, start, submit, finish, record from attempts where raw_id = ? and cluster = ?"
        key = None
        for old_key, old_start, submit, old_finish, old_record in self._db.rows(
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
        key = self._db.change(
            """insert or replace into attempts values (?1, ?, ?, ?, ?, ?, ?, ?, ?,
            coalesce((select revision + 1 from attempts where key = ?1), 0), ?, ?,
            (select diagnosis from attempts where key = ?1))""",
            key, attempt.cluster, attempt.job_id, start, attempt.family, attempt.id, attempt.owner, attempt.submit,
            finish, judged_by, record,
        ).lastrowid  # fmt: skip
        rows = [(key, node, start, finish) for node in attempt.nodes]
        self._db.change_many("insert or replace into attempt_nodes values (?, ?, ?, ?)", rows)

    def remove(self, keys: Sequence[int]) -> None:
        self._db.change_many("delete from attempt_nodes where attempt = ?", [(key,) for key in keys])
        self._db.change_many("delete from attempts where key = ?", [(key,) for key in keys])

    def latest(self, where: str, values: Sequence[object], owner: str | None, limit: int) -> list[Stored]:
        whose, whom = ("", ()) if owner is None else ("and uid = ?", (owner,))
        return self._select(f"{where} {whose} order by finish desc limit ?", *values, *whom, limit)

    def _select(self, where: str, *values: object) -> list[Stored]:
        rows = self._db.rows(f"select {_COLUMNS} from attempts where {where}", *values)
        return [Stored(key, revision, by, _decoder.decode(record), found) for key, revision, by, record, found in rows]

    def of_family(self, job_id: str) -> list[Stored]:
        return self._select("family = ?1 or raw_id = ?1 order by submit, raw_id, start", job_id)

    def with_job_id(self, job_id: str) -> list[Attempt]:
        return [stored.attempt for stored in self._select("raw_id = ? order by start", job_id)]

    def between(self, since: int, until: int, owner: str | None, limit: int) -> list[Stored]:
        whose, whom = ("", ()) if owner is None else ("and uid = ?", (owner,))
        return self._select(f"finish >= ? and submit <= ? {whose} limit ?", since, until, *whom, limit)

    def outcomes(self, since: float, until: float) -> Iterator[Outcome]:
        """Of what ran and ended in the period, in the order of their ends, a page in memory at a time."""
        after = (since, -1)
        while rows := self._db.rows(
            f"select finish, key, record from attempts where {_NEXT_PAGE}", *after, until, PAGE
        ):
            after = rows[-1][:2]
            yield from (outcome for row in rows if (outcome := _outcomes.decode(row[2])).end and outcome.nodes)

    def page(self, after: tuple[int, int], until: int) -> tuple[list[Stored], tuple[int, int] | None]:
        """Likewise, whole. Start with `(since, 0)`; the last page has no next place."""
        found = self._select(_NEXT_PAGE, *after, until, PAGE)
        return found, (_finish(found[-1].attempt), found[-1].key) if len(found) == PAGE else None

    def before(self, attempt: Attempt, ended_since: int) -> list[Stored]:
        """The same job's last diagnosed attempt before this one, if it had one."""
        where = """raw_id = ? and uid = ? and start and start < ? and finish >= ? and diagnosis is not null
            order by start desc limit 1"""
        return self._select(where, attempt.job_id, attempt.owner, attempt.start, ended_since)

    def last_on_each_node(self, since: float, until: float, among: int) -> dict[str, str]:
        """The raw ids, of so many of the latest."""
        sql = """select node, raw_id, max(a.finish) from attempt_nodes join (select key, raw_id, finish from attempts
            where finish between ? and ? order by finish desc limit ?) a on attempt = key group by node"""
        return {node: str(job) for node, job, _ in self._db.rows(sql, since, until, among)}

    def cluster(self) -> str | None:
        row = self._db.one("select cluster from attempts order by key desc limit 1")
        return row[0] or None if row else None

    def judged_between(self, first: str, last: str, limit: int) -> list[Stored]:
        return self._select("judged_by between ? and ? order by judged_by limit ?", first, last, limit)

    def on_node(self, node: str, since: float) -> list[Stored]:
        where = "key in (select attempt from attempt_nodes where node = ? and finish >= ?) order by start"
        return self._select(where, node, since)

    def like_before(self, attempt: Attempt, most: int) -> list[Stored]:
        """The same user, name and shape, oldest first. The tasks of one array are often a sweep, so not alike."""
        where = f"""key in (select key from attempts where uid = ? and finish <= ? order by finish desc limit ?)
            and start and {field("record", "name")} = ? and coalesce({field("record", "gpus")}, 0) = ?
            and json_array_length(cast(record as text), '$.nodes') = ? and (family != ? or raw_id = ?)
            and (start, raw_id) < (?, ?) order by finish desc limit ?"""
        among = (attempt.owner, (attempt.start or 0) + 1, LOOK_BACK)
        shape = (attempt.name, attempt.gpus, len(attempt.nodes), attempt.family, attempt.job_id)
        return self._select(where, *among, *shape, attempt.start, attempt.job_id, most)[::-1]

    def count_on_node(self, node: str, since: float, until: float) -> int:
        sql = "select count(*) from attempt_nodes where node = ? and finish >= ? and start between 1 and ?"
        return int(self._db.one(sql, node, since, until)[0])

    def faulty_since(self, since: float) -> list[Stored]:
        return self._select(f"finish >= ? and {FAULTY} order by finish", since)

    def may_have_saved_work(self, incident: int) -> bool:
        """Whether the loss of any job that the incident hit is only an upper bound, or its diagnosis is gone."""
        exact = f"""select 1 from attempts a where a.raw_id = hit.raw_id and a.start = hit.start
            and (finish = {OPEN} or {_EXACT_LOSS})"""
        sql = f"select 1 from incident_jobs hit where incident = ? and gpu_hours and not exists ({exact}) limit 1"
        return bool(self._db.one(sql, incident))

    def unfinished_ids(self) -> set[str]:
        return self._db.at_once(set[str], "cast(raw_id as text)", "attempts where finish = ?", OPEN)

    def running_on_gpus(self) -> list[tuple[int, int, int]]:
        """The key, the start and the number of nodes of each."""
        item = "json_array(key, start, json_array_length(cast(record as text), '$.nodes'))"
        source = f"attempts where finish = ? and start and {field('record', 'gpus')}"
        return self._db.at_once(list[tuple[int, int, int]], item, source, OPEN)

    def with_key(self, key: int) -> list[Stored]:
        return self._select("key = ?", key)

    def end_of(self, job_id: str) -> int:
        """Of the last attempt with this id; `OPEN` if that has not ended or is not known."""
        return int(self._db.one("select max(+finish) from attempts where raw_id = ?", job_id)[0] or OPEN)

    def count_ended(self, since: float) -> int:
        return int(self._db.one("select count(*) from attempts where finish >= ? and finish < ?", since, OPEN)[0])

    def awaiting_diagnosis(self, ended_before: float, limit: int) -> list[Stored]:
        new = self._select("judged_by = '' and finish < ? order by finish desc limit ?", ended_before, limit)
        return new or self._select("judged_by = ? and finish < ? limit ?", FOR_NOW, ended_before - SETTLED_AFTER, limit)

    def save_diagnoses(self, diagnoses: Sequence[tuple[Stored, str, bytes]]) -> None:
        """One that evidence overtook while it was being made is not saved."""
        self._db.change_many(
            "update attempts set judged_by = ?, diagnosis = ? where key = ? and revision = ?",
            [(judged_by, diagnosis, stored.key, stored.revision) for stored, judged_by, diagnosis in diagnoses],
        )

    def reopen(self, node: str, since: float, until: float) -> None:
        hit = "select attempt from attempt_nodes where node = ?1 and finish >= ?2 and start <= ?3"
        self._reopen_with_components(hit, node, since, until)

    def reopen_ended(self, news: Sequence[tuple[str, float]]) -> None:
        """On each of these nodes, the attempts that have ended since that time."""
        hit = f"""select attempt from json_each(?1) told cross join attempt_nodes
            on node = json_extract(told.value, '$[0]')
            and finish >= json_extract(told.value, '$[1]') and finish < {OPEN}"""
        self._reopen_with_components(hit, msgspec.json.encode(news).decode())

    def _reopen_with_components(self, hit: str, *values: object) -> None:
        """Those of a heterogeneous job share their fate."""
        families = f"select family from attempts where key in ({hit}) and id like '%+%'"
        self._reopen(f"key in ({hit} union select key from attempts where family in ({families}))", *values)

    def reopen_job(self, job_id: str) -> None:
        self._reopen("raw_id = ?", job_id)

    def _reopen(self, where: str, *values: object) -> None:
        self._db.change(f"update attempts set judged_by = '', revision = revision + 1 where {where}", *values)

    similar_before = like_before

    def due_for_retry(self, now: float, limit: int) -> list[Stored]:
        return self.judged_between(f"{_RETRY}{0:011.0f}", f"{_RETRY}{now:011.0f}", limit)

    def cache_diagnoses(self, updates: Sequence[CacheUpdate]) -> None:
        def mark(update: CacheUpdate) -> str:
            marks = {"provisional": FOR_NOW, "retry": f"{_RETRY}{update.retry_at or 0:011.0f}"}
            return marks.get(update.state) or update.ruleset_version or ""

        self.save_diagnoses([(update.stored, mark(update), update.diagnosis) for update in updates])


def _finish(attempt: Attempt) -> int:
    return (attempt.end or attempt.start or attempt.submit) if attempt.finished else OPEN
