"""Incidents, the jobs that they hit, the cases that prove them, and the suspects that are only watched."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from msgspec import field

from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.case import Case
from harbor_slurm.model.diagnosis import Finding, iso
from harbor_slurm.model.incident import LIVE, Incident, WatchItem
from harbor_slurm.model.job_key import JobKey
from harbor_slurm.store.base import Database, in_chunks, placeholders
from harbor_slurm.store.restores import IncidentNumbers

MOST_CASES = 6  # of jobs, kept for one incident
_NO_JOB = ""  # the `job_id` of a node's own case
_IS_LIVE = f"state in {LIVE}"
_COLUMNS = (
    "state", "node", "location", "device_id", "changed", "on_probation", "suppressed", "cleared", "signature", "layer",
    "owner", "device", "pci", "drain", "record",
)  # fmt: skip
_SAVE = f"""insert into incidents (id, {", ".join(_COLUMNS)}) values (?, {placeholders(_COLUMNS)})
    on conflict (id) do update set {", ".join(f"{column} = excluded.{column}" for column in _COLUMNS)}"""


class IncidentRecord(msgspec.Struct):
    """An incident, with what Harbor needs to follow it. Times are by the server's clock."""

    incident: Incident
    tag: str
    seen: float  # when the fault was last seen
    changed: float  # when the incident's state last changed
    persistent: bool = field(
        name="standing"
    )  # the fault shows while it lasts, as a narrow link does and an Xid does not
    locations: list[str] = field(name="places")  # of the devices that showed it
    on_the_node: bool = False  # the node's own evidence has shown it, and not only a job's
    repaired_at: float = field(default=0, name="mended")  # evidence from before this reopens nothing
    suppressed: bool = field(default=False, name="pardoned")  # that evidence does not count against the node either
    repaired: bool = False  # a verification has passed since it was last seen
    cleared: bool = field(default=False, name="gone")  # since it was dismissed, readings have been free of it
    was_drained: bool = False
    overruled: bool = False  # a person resumed its node unverified, so no auto-drain policy drains it again
    replacement_id: str = field(default="", name="occupant")  # the device that has replaced the finding's
    moved_to: str = ""  # where the finding's device has turned up
    failed_repairs: int = 0
    slot_failures: int = 0  # failures with another device in the same location
    hardware: dict[str, list[str]] = {}  # by kind, the UUIDs and GUIDs that its node had when it showed the fault
    replaced_at: float = field(default=0, name="left")  # by then, a device without the fault had taken its location
    drained_for: list[str] = []  # of a shared part: nodes that were drained before it was known to be the cause


_records, _cases = msgspec.json.Decoder(IncidentRecord), msgspec.msgpack.Decoder(Case)


class Incidents:
    """Keeps incidents. A list of them is in the order of their numbers."""

    def __init__(self, db: Database, numbers: IncidentNumbers) -> None:
        self._db, self._numbers = db, numbers

    def save(self, record: IncidentRecord) -> None:
        """Adds or updates an incident. A new one is given its number."""
        incident, finding = record.incident, record.incident.finding
        values = (
            incident.state, finding.node, finding.part, finding.uuid, record.changed, bool(incident.probation),
            record.suppressed, record.cleared, finding.signature, finding.layer, finding.owner, finding.device,
            finding.pci, finding.drain, msgspec.json.encode(record),
        )  # fmt: skip
        with self._db.transaction():
            incident.id = incident.id or self._numbers.take()
            self._db.execute(_SAVE, incident.id, *values)
            known = set(self._db.query_bulk(str, "select node from incident_nodes where incident = ?", incident.id))
            for sql, nodes in (
                ("delete from incident_nodes where incident = ? and node = ?", known - set(incident.nodes)),
                ("insert into incident_nodes (incident, node) values (?, ?)", set(incident.nodes) - known),
            ):
                self._db.execute_many(sql, [(incident.id, node) for node in nodes])

    def _select(self, where: str, *values: object) -> list[IncidentRecord]:
        records = []
        for number, data in self._db.query(f"select id, record from incidents where {where} order by id", *values):
            records.append(_records.decode(data))
            records[-1].incident.id = number
        return records

    def get(self, incident: int) -> IncidentRecord | None:
        return next(iter(self._select("id = ?", incident)), None)

    def live(self) -> list[IncidentRecord]:
        return self._select(_IS_LIVE)

    def has_live(self, node: str) -> bool:
        return bool(self._db.query_one(f"select 1 from incidents where node = ? and {_IS_LIVE}", node))

    def on_probation(self) -> list[IncidentRecord]:
        return self._select("state = 'closed' and on_probation")

    def changed_since(self, since: float) -> list[IncidentRecord]:
        """Returns those whose state has changed since that time, and all that are live."""
        return self._select(f"changed >= ? or {_IS_LIVE}", since)

    def on_node(self, node: str) -> list[IncidentRecord]:
        return self._select("node = ?", node)

    def suppressed_on(self, node: str) -> list[IncidentRecord]:
        """Returns the incidents of the node and of its shared parts whose old evidence does not count against it."""
        records = self._select("(node = ? or node is null) and suppressed", node)
        return [record for record in records if node in record.incident.nodes]

    def dismissed_and_not_cleared(self) -> list[IncidentRecord]:
        return self._select("state = 'dismissed' and not cleared")

    def of_parts(self, locations: Sequence[str], device_ids: Sequence[str]) -> list[IncidentRecord]:
        """Returns the incidents at any of these locations, and those of any of these devices."""
        by_number = {
            record.incident.id: record
            for column, wanted in (("location", locations), ("device_id", device_ids))
            for chunk in in_chunks(wanted)
            for record in self._select(f"{column} in ({placeholders(chunk)})", *chunk)
        }
        return [by_number[number] for number in sorted(by_number)]

    # The jobs that an incident hit.

    def of_job(self, key: JobKey) -> list[IncidentRecord]:
        return self._select("id in (select incident from incident_jobs where job_id = ? and start = ?)", *key)

    def knows(self, attempt: Attempt) -> bool:
        """Whether an incident has hit the attempt, or a suspect of its is watched."""
        sql = """select 1 from incident_jobs where job_id = ? and start = ?
            union all select 1 from watched where job_id = ? and start = ?"""
        return bool(self._db.query_one(sql, *attempt.key, *attempt.key))

    def hit(self, incident: int, attempt: Attempt, gpu_hours: float) -> None:
        """Notes that the incident cost the attempt so many GPU-hours."""
        self._db.execute(
            """insert into incident_jobs (incident, job_id, start, shown_id, owner, gpu_hours) values (?, ?, ?, ?, ?, ?)
            on conflict (incident, job_id, start)
            do update set shown_id = excluded.shown_id, owner = excluded.owner, gpu_hours = excluded.gpu_hours""",
            incident, *attempt.key, attempt.id, attempt.owner, gpu_hours,
        )  # fmt: skip

    def not_hit(self, incident: int, attempt: Attempt) -> None:
        """Undoes `hit`, and drops the case that was kept of the attempt."""
        for table in ("incident_jobs", "incident_cases"):
            sql = f"delete from {table} where incident = ? and job_id = ? and start = ?"
            self._db.execute(sql, incident, *attempt.key)

    def move_jobs(self, incident: int, to: int) -> None:
        """Gives one incident's jobs to another. A job that both have hit counts once, with the greater loss."""
        self._db.execute(
            """insert into incident_jobs (incident, job_id, start, shown_id, owner, gpu_hours)
            select ?, job_id, start, shown_id, owner, gpu_hours from incident_jobs where incident = ?
            on conflict (incident, job_id, start) do update set gpu_hours = excluded.gpu_hours
            where excluded.gpu_hours > incident_jobs.gpu_hours""",
            to, incident,
        )  # fmt: skip
        self._db.execute("delete from incident_jobs where incident = ?", incident)

    def jobs(self, incident: int) -> list[tuple[str, str, float]]:
        """Returns the id, the owner and the lost GPU-hours of each attempt that was hit, oldest first."""
        sql = """select shown_id, owner, gpu_hours from incident_jobs where incident = ?
            order by start, length(job_id), job_id"""
        return self._db.query(sql, incident)

    # The cases that prove an incident. Retention leaves them alone.

    def keep_case(self, incident: int, case: Case, at: float) -> None:
        """Keeps a case, unless the incident has enough from other jobs. A node's case is kept under the time `at`."""
        job = case.job
        key = JobKey(str(job.raw_id or _NO_JOB), job.start or 0) if job else JobKey(_NO_JOB, int(at))
        others = "select count(*) from incident_cases where incident = ? and job_id != ? and (job_id, start) != (?, ?)"
        if key.job_id == _NO_JOB or self._db.query_one(others, incident, _NO_JOB, *key)[0] < MOST_CASES:
            self._db.execute(
                """insert into incident_cases (incident, job_id, start, data) values (?, ?, ?, ?)
                on conflict (incident, job_id, start) do update set data = excluded.data""",
                incident, *key, zlib.compress(msgspec.msgpack.encode(case), 1),
            )  # fmt: skip

    def kept_cases(self, incident: int) -> list[Case]:
        """Returns the incident's cases, oldest first."""
        sql = "select data from incident_cases where incident = ? order by start, length(job_id), job_id"
        return [_cases.decode(zlib.decompress(data)) for (data,) in self._db.query(sql, incident)]

    def kept_case_of(self, attempt: Attempt) -> Case | None:
        row = self._db.query_one("select data from incident_cases where job_id = ? and start = ?", *attempt.key)
        return _cases.decode(zlib.decompress(row[0])) if row else None

    # Suspects, which open no incident.

    def watch(self, attempt: Attempt, suspects: dict[str, Finding]) -> None:
        """Replaces the attempt's suspects. Findings with the same key count as the same suspect across jobs."""
        self._db.execute("delete from watched where job_id = ? and start = ?", *attempt.key)
        self._db.execute_many(
            """insert into watched (job_id, start, suspect, shown_id, owner, finish, finding)
            values (?, ?, ?, ?, ?, ?, ?)""",
            [
                (*attempt.key, suspect, attempt.id, attempt.owner, attempt.end or 0, msgspec.json.encode(finding))
                for suspect, finding in suspects.items()
            ],
        )

    def watched(self, since: float, jobs_of: str | None) -> list[WatchItem]:
        """Returns the suspects of recent jobs, the most frequent first. With `jobs_of`, only that user's are named."""
        by_suspect = defaultdict(list)
        sql = "select suspect, shown_id, owner, finish, finding from watched where finish >= ? order by finish"
        for suspect, *row in self._db.query(sql, since):
            by_suspect[suspect].append(row)
        items = []
        for rows in by_suspect.values():
            *_, last_seen, data = rows[-1]
            finding = msgspec.json.decode(data, type=Finding)
            # One person's program that prints the same error everywhere says nothing of the nodes.
            if finding.basis != "job" or len({owner for _, owner, _, _ in rows}) > 1:
                jobs = [shown_id for shown_id, owner, _, _ in rows if jobs_of in (None, owner)]
                items.append(WatchItem(finding=finding, count=len(rows), jobs=jobs, last_seen=iso(last_seen)))
        return sorted(items, key=lambda item: -item.count)
