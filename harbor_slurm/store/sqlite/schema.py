"""The store's current tables. A new store is created from this, and an older one is migrated until it is the same.

To change the schema, edit it here and add a migration. A test holds the two together. Times are seconds since 1970.
Large columns come last, where reading the others does not have to pass them.
"""

SCHEMA = """
create table facts (key text primary key, value real);

-- Nodes.

create table nodes (
    node text primary key,
    heard real,  -- when anything last came from it
    clock_offset real,  -- how far its clock is ahead, once two heartbeats agree
    heartbeat_made real,  -- by its own clock
    heartbeat_ahead real,  -- how far that was ahead of the heartbeat's arrival
    evaluated_until real not null default 0,
    evidence_until real not null default 0,
    urgency integer not null default 1,  -- 0: quiet; 1: due a second look; 2: changed
    snapshot_requested real not null default 0
);
create table node_states (
    node text primary key, evaluated real, heard real,
    audit integer,  -- the audit log's last entry at that time
    silence_limit real, state text, words text, gpus text, labels text
);
create table heartbeats (node text primary key, made real, data blob);

-- Evidence. Its times are by the node's own clock.

create table bundles (
    id text primary key,  -- the SHA-256 of the bundle as it was sent
    node text, first real, last real, data blob, has_events boolean not null default 1,
    frame integer,  -- null if `data` is the bundle as it was sent
    summary blob, changed boolean default 1,
    busy_gpus integer default 0,  -- -1 for a bundle that holds only a job's output
    has_hook_events boolean default 1
);
create index idx_bundles_last on bundles (last);
create index bundles_of_node on bundles (node, last, first, changed, busy_gpus, has_hook_events, has_events, frame);
-- The index above holds a bundle's rowid and not its id. In another database, `number` would be a column.
create view numbered_bundles as select rowid as number, * from bundles;

create table frames (id integer primary key, node text, made real, data blob);
create index idx_frames_node on frames (node);

create table hook_events (
    id integer primary key, node text, job_id text, hook text, called real, time real, boot text, event blob,
    unique (node, job_id, hook, called)
);
create index hook_events_by_time on hook_events (time);

create table outputs (
    id integer primary key, job_id text, node text, time real, bundle text, unique (job_id, node, time)
);
create index outputs_by_time on outputs (time);

create table progress (
    id integer primary key, job_id text, node text, time real, last real, data blob, unique (job_id, node, time)
);
create index progress_by_last on progress (last);

-- What is learned from evidence.

create table trends (node text primary key, data blob);
create table depends (location text, node text, primary key (location, node));

create table baselines (
    node text, location text, name text, device_id text, peer_group text, best real, first_reached real,
    last_reached real, seen real,
    present boolean,  -- the device is the last that was seen in this location
    primary key (node, location, name, device_id)
);
create index baselines_of_occupant on baselines (device_id, name) where device_id != '';
create table accepted (
    node text, location text, name text, number real, text text, principal text, at real, reason text,
    primary key (node, location, name)
);
create table versions (node text, location text, peer_group text, version text, primary key (node, location));

-- Triggers count the present baselines and the versions, so that no diagnosis has to read the whole fleet.
create table peer_counts (
    name text, peer_group text, location text, best real, count integer, primary key (name, peer_group, location, best)
) without rowid;
create trigger peer_counts_on_insert after insert on baselines begin
    insert into peer_counts select new.name, new.peer_group, new.location, new.best, 1 where new.present
        on conflict (name, peer_group, location, best) do update set count = count + 1;
end;
create trigger peer_counts_on_delete after delete on baselines begin
    insert into peer_counts select old.name, old.peer_group, old.location, old.best, -1 where old.present
        on conflict (name, peer_group, location, best) do update set count = count + -1;
end;
create trigger peer_counts_on_update after update on baselines
when (old.name, old.peer_group, old.location, old.best, old.present)
    is not (new.name, new.peer_group, new.location, new.best, new.present) begin
    insert into peer_counts select old.name, old.peer_group, old.location, old.best, -1 where old.present
        on conflict (name, peer_group, location, best) do update set count = count + -1;
    insert into peer_counts select new.name, new.peer_group, new.location, new.best, 1 where new.present
        on conflict (name, peer_group, location, best) do update set count = count + 1;
end;
create table version_counts (
    peer_group text, version text, count integer, primary key (peer_group, version)
) without rowid;
create trigger version_counts_on_insert after insert on versions begin
    insert into version_counts select new.peer_group, new.version, 1 where 1
        on conflict (peer_group, version) do update set count = count + 1;
end;
create trigger version_counts_on_delete after delete on versions begin
    insert into version_counts select old.peer_group, old.version, -1 where 1
        on conflict (peer_group, version) do update set count = count + -1;
end;
create trigger version_counts_on_update after update on versions
when (old.peer_group, old.version) is not (new.peer_group, new.version) begin
    insert into version_counts select old.peer_group, old.version, -1 where 1
        on conflict (peer_group, version) do update set count = count + -1;
    insert into version_counts select new.peer_group, new.version, 1 where 1
        on conflict (peer_group, version) do update set count = count + 1;
end;

-- Jobs.

create table attempts (
    key integer primary key, cluster text, job_id text, start integer, family text, is_component boolean, owner text,
    submit integer, finish integer, name text, gpus integer, node_count integer,
    revision integer, diagnosis_state text, ruleset_version text, retry_at real,
    -- These repeat parts of the diagnosis, and are null without one.
    verdict text, hardware text, may_be_the_machine boolean, cause_owner text, cause_layer text, gpu_hours_lost real,
    loss_is_upper_bound boolean,
    record blob, diagnosis blob
);
create unique index attempts_by_job on attempts (job_id, start, cluster);
create index attempts_by_family on attempts (family);
create index attempts_by_finish on attempts (finish);
create index attempts_by_owner on attempts (owner, finish);
create index attempts_by_diagnosis_state on attempts (diagnosis_state, finish);
create index attempts_to_retry on attempts (retry_at) where retry_at is not null;
create index attempts_faulty on attempts (finish) where hardware = 'faulty';
create index attempts_in_trouble on attempts (finish) where verdict != 'clean';

create table attempt_nodes (attempt integer, node text, start integer, finish integer, primary key (attempt, node));
create index idx_attempt_nodes_node_finish on attempt_nodes (node, finish);

create table runs (job_id text, start integer, finish integer, data blob, primary key (job_id, start));
create index runs_by_finish on runs (finish);

-- Incidents.

create table incidents (
    id integer primary key, state text, node text, location text, device_id text, changed real,
    on_probation boolean, suppressed boolean, cleared boolean,
    signature text, layer text, owner text, device text, pci text, drain boolean, record blob
);
create index incidents_by_state on incidents (state);
create index incidents_by_node on incidents (node);
create index incidents_by_location on incidents (location);
create index incidents_by_device_id on incidents (device_id);
create table incident_nodes (incident integer, node text, primary key (incident, node));

create table incident_jobs (
    incident integer, job_id text, start integer, shown_id text, owner text, gpu_hours real,
    primary key (incident, job_id, start)
);
create index incident_jobs_by_job on incident_jobs (job_id);
create table incident_cases (
    incident integer, job_id text, start integer, data blob, primary key (incident, job_id, start)
);
create index incident_cases_by_job on incident_cases (job_id);
create table watched (
    job_id text, start integer, suspect text, shown_id text, owner text, finish integer, finding blob,
    primary key (job_id, start, suspect)
);
create index watched_by_finish on watched (finish);

-- What people and Harbor have done.

create table audit (
    id integer primary key, at real, action text, incident integer, node text,
    layer text,  -- of the entry's first finding
    entry blob
);
create index audit_by_incident on audit (incident);
create index audit_by_node on audit (node);
create index audit_by_at on audit (at);
create index audit_by_action on audit (action);
create trigger audit_no_update before update on audit begin select raise(abort, 'the audit log is append-only'); end;
create trigger audit_no_delete before delete on audit begin select raise(abort, 'the audit log is append-only'); end;

create table intents (
    id integer primary key, node text, action text, principal text, at real, reason text, forced boolean, outcome text
);
create table verifications (id integer primary key, node text, at real, passed_burn_in boolean, record blob);
create index verifications_by_node on verifications (node, at);

create table maintenance (
    id integer primary key, since real, until real, state text, is_reservation boolean, record blob
);
create index maintenance_by_until on maintenance (until);
create table maintenance_nodes (
    node text, maintenance integer,
    before blob,  -- the node's health before the work
    primary key (node, maintenance)
);

-- Alerts and the panel.

create table outbox (
    id integer primary key, team text, channel text, made real, tries integer, due real, error text, sent real,
    message blob
);
create table sign_ins (digest text primary key, kind text, holder text, expires real);
"""
