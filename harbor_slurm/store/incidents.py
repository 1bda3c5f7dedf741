"""Incidents, the jobs that they hit, the cases that prove them, and the suspects that are only watched."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.incident import LIVE, Incident, WatchItem
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.store.database import Database, field
from harbor_slurm.store.restores import new_incident_number

MOST_CASES = 6  # kept for one incident
_IS_LIVE = f"state in {LIVE}"


class IncidentRecord(msgspec.Struct):
    """An incident, with what Harbor needs to follow it. Times are by the server's clock."""

    incident: Incident
    tag: str
    seen: float  # the fault, last
    changed: float  # its state, last
    standing: bool  # it shows for as long as it lasts, as a narrow link does and an Xid does not
    places: list[str]  # of the devices that showed it
    on_the_node: bool = False  # the node's own evidence has shown it, and not only a job's
    mended: float = 0  # evidence from before this reopens nothing
    pardoned: bool = False  # and no longer counts against the node
    repaired: bool = False  # a verification has passed since it was last seen
    gone: bool = False  # since it was dismissed, readings have been free of it
    was_drained: bool = False
    overruled: bool = False  # a person resumed its node unverified, so no standing approval drains it again
    occupant: str = ""  # the part that has replaced the finding's
    moved_to: str = ""  # where the finding's part has turned up
    failed_repairs: int = 0
    slot_failures: int = 0  # with another part in the place
    hardware: dict[str, list[str]] = {}  # by kind, the UUIDs and GUIDs that its node had when it showed the fault
    left: float = 0  # by when its part had been replaced by one that does not show the fault
    drained_for: list[str] = []  # of a shared part: nodes that were drained before it was known to be the cause

    @property
    def persistent(self) -> bool:
        return self.standing

    @persistent.setter
    def persistent(self, value: bool) -> None:
        self.standing = value

    @property
    def locations(self) -> list[str]:
        return self.places

    @locations.setter
    def locations(self, value: list[str]) -> None:
        self.places = value

    @property
    def repaired_at(self) -> float:
        return self.mended

    @repaired_at.setter
    def repaired_at(self, value: float) -> None:
        self.mended = value

    @property
    def suppressed(self) -> bool:
        return self.pardoned

    @suppressed.setter
    def suppressed(self, value: bool) -> None:
        self.pardoned = value

    @property
    def cleared(self) -> bool:
        return self.gone

    @cleared.setter
    def cleared(self, value: bool) -> None:
        self.gone = value

    @property
    def replacement_id(self) -> str:
        return self.occupant

    @replacement_id.setter
    def replacement_id(self, value: str) -> None:
        self.occupant = value

    @property
    def replaced_at(self) -> float:
        return self.left

    @replaced_at.setter
    def replaced_at(self, value: float) -> None:
        self.left = value


_decoder, _cases = msgspec.json.Decoder(IncidentRecord), msgspec.msgpack.Decoder(Case)


class Incidents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, tracked: IncidentRecord) -> None:
        incident, finding = tracked.incident, tracked.incident.finding
        row = (incident.state, finding.node, finding.part, finding.uuid, tracked.changed, msgspec.json.encode(tracked))
        sql = "insert or replace into incidents values (?, ?, ?, ?, ?, ?, ?)"
        with self._db.writing():
            incident.id = incident.id or new_incident_number(self._db)
            self._db.change(sql, incident.id, *row)

    def _select(self, where: str, *values: object) -> list[IncidentRecord]:
        found = []
        for key, record in self._db.rows(f"select id, record from incidents where {where} order by id", *values):
            found.append(_decoder.decode(record))
            found[-1].incident.id = key
        return found

    def get(self, incident: int) -> IncidentRecord | None:
        return next(iter(self._select("id = ?", incident)), None)

    def live(self) -> list[IncidentRecord]:
        return self._select(_IS_LIVE)

    def on_probation(self) -> list[IncidentRecord]:
        return self._select(f"state = 'closed' and {field('record', 'incident.probation')}")

    def changed_since(self, since: float) -> list[IncidentRecord]:
        """And all that are live."""
        return self._select(f"changed >= ? or {_IS_LIVE}", since)

    def on_node(self, node: str) -> list[IncidentRecord]:
        return self._select("node = ?", node)

    def mended_on(self, node: str) -> list[IncidentRecord]:
        found = self._select(f"(node = ? or node is null) and {field('record', 'pardoned')}", node)
        return [record for record in found if node in record.incident.nodes]

    def dismissed_and_not_gone(self) -> list[IncidentRecord]:
        return self._select(f"state = 'dismissed' and not {field('record', 'gone')}")

    def knows(self, attempt: Attempt) -> bool:
        where = "where raw_id = ?1 and start = ?2"
        sql = f"select 1 from incident_jobs {where} union all select 1 from watched {where}"
        return bool(self._db.one(sql, attempt.job_id, attempt.start or 0))

    def has_live(self, node: str) -> bool:
        return bool(self._db.one(f"select 1 from incidents where node = ? and {_IS_LIVE}", node))

    def of_parts(self, places: Sequence[str], occupants: Sequence[str]) -> list[IncidentRecord]:
        among = "in (select value from json_each(?))"
        lists = (msgspec.json.encode(one).decode() for one in (places, occupants))
        return self._select(f"place {among} or occupant {among}", *lists)

    def of_job(self, key: JobKey) -> list[IncidentRecord]:
        return self._select("id in (select incident from incident_jobs where raw_id = ? and start = ?)", *key)

    def hit(self, incident: int, attempt: Attempt, gpu_hours: float) -> None:
        row = (incident, attempt.job_id, attempt.start or 0, attempt.id, attempt.owner, gpu_hours)
        self._db.change("insert or replace into incident_jobs values (?, ?, ?, ?, ?, ?)", *row)

    def not_hit(self, incident: int, attempt: Attempt) -> None:
        for table in ("incident_jobs", "incident_cases"):
            sql = f"delete from {table} where incident = ? and raw_id = ? and start = ?"
            self._db.change(sql, incident, attempt.job_id, attempt.start or 0)

    def move_jobs(self, incident: int, to: int) -> None:
        """A job that both have hit counts once."""
        self._db.change(
            """insert into incident_jobs select ?2, raw_id, start, id, uid, gpu_hours from incident_jobs
            where incident = ?1 on conflict (incident, raw_id, start)
            do update set gpu_hours = max(gpu_hours, excluded.gpu_hours)""",
            incident, to,
        )  # fmt: skip
        self._db.change("delete from incident_jobs where incident = ?", incident)

    def jobs(self, incident: int) -> list[tuple[str, str, float]]:
        """Id, owner and GPU-hours lost, of each attempt, oldest first."""
        sql = "select id, cast(uid as text), gpu_hours from incident_jobs where incident = ? order by start, raw_id"
        return self._db.rows(sql, incident)

    def keep_case(self, incident: int, case: Case, at: float) -> None:
        """Routine retention leaves it alone. A node's case has no job, so it is kept under its time."""
        raw_id, start = (case.job.raw_id, case.job.start or 0) if case.job else (0, int(at))
        others = "select count(*) from incident_cases where incident = ? and raw_id and (raw_id, start) != (?, ?)"
        if not raw_id or self._db.one(others, incident, raw_id, start)[0] < MOST_CASES:
            data = zlib.compress(msgspec.msgpack.encode(case), 1)
            self._db.change("insert or replace into incident_cases values (?, ?, ?, ?)", incident, raw_id, start, data)

    def kept_cases(self, incident: int) -> list[Case]:
        """Oldest first."""
        rows = self._db.rows("select data from incident_cases where incident = ? order by start", incident)
        return [_cases.decode(zlib.decompress(data)) for (data,) in rows]

    def kept_case_of(self, attempt: Attempt) -> Case | None:
        sql = "select data from incident_cases where raw_id = ? and start = ?"
        row = self._db.one(sql, attempt.job_id, attempt.start or 0)
        return _cases.decode(zlib.decompress(row[0])) if row else None

    def watch(self, attempt: Attempt, suspects: dict[str, Finding]) -> None:
        key = (attempt.job_id, attempt.start or 0)
        self._db.change("delete from watched where raw_id = ? and start = ?", *key)
        self._db.change_many(
            "insert into watched values (?, ?, ?, ?, ?, ?, ?)",
            [
                (*key, suspect, attempt.id, attempt.owner, attempt.end or 0, msgspec.json.encode(finding))
                for suspect, finding in suspects.items()
            ],
        )

    def watched(self, since: float, jobs_of: str | None) -> list[WatchItem]:
        """The most frequent first. `jobs_of`: the only user whose jobs are named."""
        by_suspect = defaultdict(list)
        sql = "select suspect, id, cast(uid as text), finish, finding from watched where finish >= ? order by finish"
        for suspect, *row in self._db.rows(sql, since):
            by_suspect[suspect].append(row)
        items = [
            WatchItem(
                finding=msgspec.json.decode(rows[-1][3], type=Finding),
                count=len(rows),
                jobs=[job for job, uid, _, _ in rows if jobs_of in (None, uid)],
                last_seen=iso(rows[-1][2]),
            )
            for rows in by_suspect.values()
        ]
        users = [len({uid for _, uid, _, _ in rows}) for rows in by_suspect.values()]
        # One person's program that prints the same error everywhere says nothing of the nodes.
        told = [item for item, count in zip(items, users, strict=True) if item.finding.basis != "job" or count > 1]
        return sorted(told, key=lambda item: -item.count)

    suppressed_on = mended_on
    dismissed_and_not_cleared = dismissed_and_not_gone
