"""Migration 0007: job ids and owners become text, and whatever a query looks for gets a column of its own.

The tables that it rebuilds are given here in full. The table of bundles is by far the largest, and is not rebuilt.
"""

import sqlite3
from collections.abc import Iterator
from itertools import chain

import msgspec

from harbor_slurm.model import bundle as wire
from harbor_slurm.model.bundle_summary import BundleSummary, summarise_bundle
from harbor_slurm.store.sqlite.table_rebuild import BATCH, PAGE_SLACK, DiskWatch, Rebuild
from harbor_slurm.util.errors import BadInput

_RETRY = "missed a source; again at "


def _same(*definitions: str) -> dict[str, str]:
    """Returns columns that keep their name and their value."""
    return {definition: definition.split()[0] for definition in definitions}


def _field(column: str, path: str) -> str:
    return f"json_extract({column}_json, '$.{path}')"


def _has(column: str, path: str) -> str:
    return f"(coalesce(json_type({column}_json, '$.{path}'), 'null') != 'null')"


def _flag(column: str, path: str) -> str:
    return f"coalesce({_field(column, path)}, 0) != 0"


# A text column turns the number that it is given into its digits.
_REBUILDS = (
    Rebuild(
        "attempts",
        {
            **_same("key integer primary key", "cluster text"),
            "job_id text": "raw_id",
            **_same("start integer", "family text"),
            "is_component boolean": "id like '%+%'",
            "owner text": "uid",
            **_same("submit integer", "finish integer"),
            "name text": _field("record", "name"),
            "gpus integer": f"coalesce({_field('record', 'gpus')}, 0)",
            "node_count integer": "coalesce(json_array_length(record_json, '$.nodes'), 0)",
            **_same("revision integer"),
            "diagnosis_state text": f"""case when judged_by = '' then 'pending'
                when judged_by = 'unasked' then 'on_demand' when judged_by = 'for now' then 'provisional'
                when judged_by like '{_RETRY}%' then 'retry' else 'final' end""",
            "ruleset_version text": f"""case when judged_by not in ('', 'unasked', 'for now')
                and judged_by not like '{_RETRY}%' then judged_by end""",
            "retry_at real": f"case when judged_by like '{_RETRY}%' then substr(judged_by, {len(_RETRY) + 1}) + 0 end",
            "verdict text": _field("diagnosis", "verdict"),
            "hardware text": _field("diagnosis", "hardware"),
            "may_be_the_machine boolean": f"""{_field("diagnosis", "hardware")} in ('faulty', 'suspect')
                or {_has("diagnosis", "slowdown")} or {_has("diagnosis", "hang")}""",
            "cause_owner text": _field("diagnosis", "cause.owner"),
            "cause_layer text": _field("diagnosis", "cause.layer"),
            "gpu_hours_lost real": _field("diagnosis", "cost.gpu_hours"),
            "loss_is_upper_bound boolean": _field("diagnosis", "cost.at_most"),
            **_same("record blob"),
            "diagnosis blob": "case when diagnosis_json is not null then diagnosis end",
        },
        (
            "unique index attempts_by_job on attempts (job_id, start, cluster)",
            "index attempts_by_family on attempts (family)",
            "index attempts_by_finish on attempts (finish)",
            "index attempts_by_owner on attempts (owner, finish)",
            "index attempts_by_diagnosis_state on attempts (diagnosis_state, finish)",
            "index attempts_to_retry on attempts (retry_at) where retry_at is not null",
            "index attempts_faulty on attempts (finish) where hardware = 'faulty'",
            "index attempts_in_trouble on attempts (finish) where verdict != 'clean'",
        ),
        blobs=("record", "diagnosis"),
        json=("record", "diagnosis"),
    ),
    Rebuild(
        "marks",
        {
            "id integer primary key": "null",
            **_same("node text"),
            "job_id text": "job",
            **_same("hook text", "called real", "time real", "boot text"),
            "event blob": "mark",
        },
        ("index hook_events_by_time on hook_events (time)",),
        "unique (node, job_id, hook, called)",
        blobs=("mark",),
        new_name="hook_events",
    ),
    Rebuild(
        "outputs",
        {"id integer primary key": "null", "job_id text": "job", **_same("node text", "time real", "bundle text")},
        ("index outputs_by_time on outputs (time)",),
        "unique (job_id, node, time)",
    ),
    Rebuild(
        "progress",
        {
            "id integer primary key": "null",
            "job_id text": "job",
            **_same("node text", "time real", "last real", "data blob"),
        },
        ("index progress_by_last on progress (last)",),
        "unique (job_id, node, time)",
        blobs=("data",),
    ),
    Rebuild(
        "runs",
        {"job_id text": "raw_id", **_same("start integer", "finish integer", "data blob")},
        ("index runs_by_finish on runs (finish)",),
        "primary key (job_id, start)",
        blobs=("data",),
    ),
    Rebuild(
        "incidents",
        {
            **_same("id integer primary key", "state text", "node text"),
            "location text": "place",
            "device_id text": "occupant",
            **_same("changed real"),
            "on_probation boolean": _flag("record", "incident.probation"),
            "suppressed boolean": _flag("record", "pardoned"),
            "cleared boolean": _flag("record", "gone"),
            **{
                f"{name} text": _field("record", f"incident.finding.{name}")
                for name in ("signature", "layer", "owner", "device", "pci")
            },
            "drain boolean": _flag("record", "incident.finding.drain"),
            **_same("record blob"),
        },
        [f"index incidents_by_{name} on incidents ({name})" for name in ("state", "node", "location", "device_id")],
        blobs=("record",),
        json=("record",),
    ),
    Rebuild(
        "incident_jobs",
        {
            **_same("incident integer"),
            "job_id text": "raw_id",
            **_same("start integer"),
            "shown_id text": "id",
            "owner text": "uid",
            **_same("gpu_hours real"),
        },
        ("index incident_jobs_by_job on incident_jobs (job_id)",),
        "primary key (incident, job_id, start)",
    ),
    Rebuild(
        "incident_cases",
        {
            **_same("incident integer"),
            "job_id text": "case when raw_id = 0 then '' else raw_id end",  # the case of a node has no job
            **_same("start integer", "data blob"),
        },
        ("index incident_cases_by_job on incident_cases (job_id)",),
        "primary key (incident, job_id, start)",
        blobs=("data",),
    ),
    Rebuild(
        "watched",
        {
            "job_id text": "raw_id",
            **_same("start integer", "suspect text"),
            "shown_id text": "id",
            "owner text": "uid",
            **_same("finish integer", "finding blob"),
        },
        ("index watched_by_finish on watched (finish)",),
        "primary key (job_id, start, suspect)",
        blobs=("finding",),
    ),
    Rebuild(
        "audit",
        {
            **_same("id integer primary key", "at real", "action text", "incident integer", "node text"),
            "layer text": _field("entry", "evidence[0].layer"),
            **_same("entry blob"),
        },
        [f"index audit_by_{name} on audit ({name})" for name in ("incident", "node", "at", "action")],
        blobs=("entry",),
        json=("entry",),
    ),
    Rebuild(
        "verifications",
        {
            **_same("id integer primary key", "node text", "at real"),
            "passed_burn_in boolean": f"{_field('record', 'outcome')} = 'passed' and {_has('record', 'burn_in[0]')}",
            **_same("record blob"),
        },
        ("index verifications_by_node on verifications (node, at)",),
        blobs=("record",),
        json=("record",),
    ),
    Rebuild(
        "maintenance",
        {
            **_same("id integer primary key", "since real", "until real"),
            "state text": _field("record", "state"),
            "is_reservation boolean": f"coalesce({_field('record', 'reservation')}, '') != ''",
            **_same("record blob"),
        },
        ("index maintenance_by_until on maintenance (until)",),
        blobs=("record",),
        json=("record",),
    ),
    Rebuild(
        "drains",
        {
            **_same("id integer primary key", "node text", "action text"),
            "principal text": "uid",
            **_same("at real", "reason text", "forced boolean", "outcome text"),
        },
        new_name="intents",
    ),
    Rebuild(
        "accepted",
        {
            **_same("node text"),
            "location text": "place",
            **_same("name text", "number real", "text text"),
            "principal text": "uid",
            **_same("at real", "reason text"),
        },
        constraint="primary key (node, location, name)",
    ),
    Rebuild(
        "sign_ins", {**_same("digest text primary key", "kind text"), "holder text": "uid", **_same("expires real")}
    ),
    Rebuild(
        "nodes",
        {
            **_same("node text primary key", "heard real", "clock_offset real"),
            "heartbeat_made real": "beat_at",
            "heartbeat_ahead real": "beat_ahead",
            "evaluated_until real not null default 0": "swept",
            "evidence_until real not null default 0": "bundled",
            "urgency integer not null default 1": "stirred",
            "snapshot_requested real not null default 0": "wanted",
        },
    ),
)
_RENAMED_COLUMNS = {
    "bundles": {
        "sketch": "summary", "stirred": "changed", "worked": "busy_gpus", "hooked": "has_hook_events",
        "eventful": "has_events",
    },
    "baselines": {"place": "location", "occupant": "device_id", "likeness": "peer_group"},
    "peer_counts": {"place": "location", "likeness": "peer_group"},
    "versions": {"place": "location", "likeness": "peer_group"},
    "version_counts": {"likeness": "peer_group"},
    "depends": {"place": "location"},
    "node_states": {"judged": "evaluated", "patience": "silence_limit"},
}  # fmt: skip
_ADDITIONS = (
    "create table incident_nodes (incident integer, node text, primary key (incident, node))",
    """insert or ignore into incident_nodes select incidents.id, value from incidents,
        json_each(case when signature is not null then cast(record as text) end, '$.incident.nodes')""",
    "create view numbered_bundles as select rowid as number, * from bundles",
    *(
        f"create trigger audit_no_{change} before {change} on audit "
        "begin select raise(abort, 'the audit log is append-only'); end"
        for change in ("update", "delete")
    ),
)
# Only a bundle from before migration 0006 lacks a summary. The index finds them without reading any other.
_UNSUMMARISED = """from bundles indexed by bundles_of_node
    where frame is null and busy_gpus = 0 and changed and has_hook_events and summary is null"""


def apply(connection: sqlite3.Connection) -> None:
    disk = DiskWatch(connection)
    for table, names in _RENAMED_COLUMNS.items():
        for old, new in names.items():
            connection.execute(f"alter table {table} rename column {old} to {new}")
    (unsummarised,) = connection.execute(f"select total(length(data) + 1000) {_UNSUMMARISED}").fetchone()
    disk.require(sum(rebuild.estimate_bytes(connection) for rebuild in _REBUILDS) + PAGE_SLACK * unsummarised)
    for _ in chain(*(rebuild.run(connection) for rebuild in _REBUILDS), _summarise_old_bundles(connection)):
        disk.check()
    for statement in _ADDITIONS:
        connection.execute(statement)


def _summarise_old_bundles(connection: sqlite3.Connection) -> Iterator[None]:
    """Gives a summary to each bundle that has none, one node at a time. Yields after each batch."""
    for (node,) in connection.execute(f"select distinct node {_UNSUMMARISED}").fetchall():
        numbers = connection.execute(f"select rowid {_UNSUMMARISED} and node = ?", [node]).fetchall()
        for done, (number,) in enumerate(numbers):
            (data,) = connection.execute("select data from bundles where rowid = ?", [number]).fetchone()
            try:
                summary = summarise_bundle(wire.decode(data))
            except BadInput:  # the sign gets its node examined in full, which then reports the damage
                summary = BundleSummary(0, 0, 0, 0, ["unreadable"], {}, {}, {})
            connection.execute(
                "update bundles set summary = ? where rowid = ?", [msgspec.msgpack.encode(summary), number]
            )
            if done % BATCH == 0:
                yield
