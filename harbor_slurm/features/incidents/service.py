"""The server's side of `harbor incidents` and `harbor dismiss`."""

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.config.alerts import team_of
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.api import Dismissal, DismissalReply, IncidentQuery, IncidentsReply
from harbor_slurm.features.incidents.views import view, watch_list
from harbor_slurm.features.operations import parse

WEEK = 7 * 86_400


def report(context: Context, caller: Caller, body: bytes) -> IncidentsReply:
    """Returns one incident, the live incidents, the watch list or the audit log, as the caller may see them."""
    store, query, now = context.store, parse(body, IncidentQuery), context.clock()
    if query.listing == "audit":
        caller.must_be_admin("read the audit log")
    caller.must_see(privacy.INCIDENTS, "incidents")
    if query.listing == "watch":
        caller.must_see(privacy.OTHERS_JOBS, "the watch list, which counts everyone's jobs")
    context.catch_up()
    since, reply = now - WEEK if query.since is None else query.since, IncidentsReply()
    if caller.is_admin:
        reply.alert_failures = list(map(str, delivery_failures(context.settings, store.outbox.failing())))
    if query.id is not None:
        incident = view(store, lifecycle.find(store, query.id), caller, with_history=True)
        reply.incidents = [incident]
        reply.team = team_of(context.settings.teams, incident.finding.owner, incident.finding.layer)
    elif query.listing == "audit":
        reply.audit = store.audit.between(since, float("inf"))
    elif query.listing == "watch":
        reply.watched = watch_list(store, since, caller)
    else:
        records = store.incidents.live() if query.since is None else store.incidents.changed_since(query.since)
        reply.incidents = [view(store, record, caller) for record in records]
        reply.watched = [item for item in watch_list(store, since, caller) if item.count > 1]
    return reply


def dismiss(context: Context, caller: Caller, body: bytes) -> DismissalReply:
    """Closes an incident in the caller's name."""
    caller.must_be_admin("dismiss an incident")
    store, request = context.store, parse(body, Dismissal)
    record = lifecycle.dismiss(store, request.id, context.clock(), caller.name, request.reason)
    return DismissalReply(view(store, record), record.incident.finding.node in store.audit.drained_nodes())
