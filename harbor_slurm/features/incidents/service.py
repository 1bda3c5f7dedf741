"""`harbor incidents` and `harbor dismiss`."""

from typing import Any

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.config.alerts import team_of
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import lifecycle, render
from harbor_slurm.features.incidents.api import Dismissal, IncidentQuery
from harbor_slurm.features.incidents.views import view, watch_list
from harbor_slurm.features.operations import as_json, parse

WEEK = 7 * 86_400


def report(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    store, query, now = context.store, parse(body, IncidentQuery), context.clock()
    if query.listing == "audit":
        caller.must_be_admin("read the audit log")
    caller.must_see(privacy.INCIDENTS, "incidents")
    if query.listing == "watch":
        caller.must_see(privacy.OTHERS_JOBS, "the watch list, which counts everyone's jobs")
    context.catch_up()
    since, display = now - WEEK if query.since is None else query.since, query.display
    notes = list(map(str, delivery_failures(context.settings, store.outbox.failing()))) if caller.is_admin else []
    if query.id is not None:
        incident = view(store, lifecycle.find(store, query.id), caller, with_history=True)
        team = team_of(context.settings.teams, incident.finding.owner, incident.finding.layer)
        text = as_json([incident]) if query.json else render.one(incident, team, display)
    elif query.listing == "audit":
        entries = store.audit.between(since, float("inf"))
        text = as_json(entries) if query.json else render.audit(entries, display)
    elif query.listing == "watch":
        watched = watch_list(store, since, caller)
        text = as_json(watched) if query.json else render.listing(None, watched, display)
    else:
        chosen = store.incidents.live() if query.since is None else store.incidents.changed_since(query.since)
        found = [view(store, record, caller) for record in chosen]
        repeated = [item for item in watch_list(store, since, caller) if item.count > 1]
        text = as_json(found) if query.json else render.listing(found, repeated, display)
    return {"text": text, "notes": notes}


def dismiss(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("dismiss an incident")
    request = parse(body, Dismissal)
    tracked = lifecycle.dismiss(context.store, request.id, context.clock(), caller.name, request.reason)
    still_out = tracked.incident.finding.node in context.store.audit.drained_nodes()
    return {"incident": view(context.store, tracked), "drained": still_out}
