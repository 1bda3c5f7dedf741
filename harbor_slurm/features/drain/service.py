"""`harbor drain` and `harbor resume`."""

from contextlib import suppress
from typing import Any

from harbor_slurm.auth.access import Caller
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.context import Context
from harbor_slurm.features.drain import policy
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome, NodeQuery
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.views import view
from harbor_slurm.features.operations import parse
from harbor_slurm.render import reports
from harbor_slurm.util.errors import Refused, Unreachable

LOOK_UP_TIMEOUT = 5


def grounds(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("drain a node")
    store, query = context.store, parse(body, NodeQuery)
    with suppress(Unreachable):  # a job that began since the last poll is affected too
        if strangers := [job for job in store.evidence.running(query.node) if not store.attempts.with_job_id(job)]:
            context.correlator.look_up(strangers, LOOK_UP_TIMEOUT)
    matches = context.monitor.evaluate([query.node])
    context.job_monitor.diagnose_on(query.node)
    found = policy.grounds_for(store, matches, query.node, context.clock())
    if query.approved and (approval := context.settings.standing_approval):
        found = [
            drain_reason for drain_reason in found if drain_reason.incident.finding.signature in approval.signatures
        ]
    standing = [drain_reason for drain_reason in found if not drain_reason.healed]
    heard = store.evidence.last_heard(query.node)
    return {
        "text": reports.render(
            "drain/drain", query.display, node=query.node, heard=heard, diagnosis=conclude(matches), grounds=found
        ),
        "findings": [drain_reason.finding for drain_reason in standing],
        "incidents": [drain_reason.incident.id for drain_reason in standing],
        "healed": [drain_reason.incident.id for drain_reason in found if drain_reason.healed],
        "affected": sorted({job for drain_reason in standing for job in drain_reason.running}),
    }


def approved(context: Context, caller: Caller, body: bytes) -> list[str]:
    caller.must_be_admin("drain a node")
    context.catch_up()
    return _approved(context)


def _approved(context: Context) -> list[str]:
    approval = context.settings.standing_approval
    return policy.approved_nodes(context.store, approval, context.diagnoser.signatures, context.clock())


def resume_grounds(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("resume a node")
    store, query, now = context.store, parse(body, NodeQuery), context.clock()
    why = _why_unfit(context, query.node)
    incidents = [view(store, record) for record in lifecycle.live_on(store, query.node)]
    latest = next(reversed(store.audit.verifications(query.node, 0, now)), None)
    return {
        "text": reports.render("drain/resume", query.display, node=query.node, incidents=incidents, latest=latest),
        "incidents": [incident.id for incident in incidents],
        "unverified": why,
        "probation": context.settings.probation_jobs if incidents else 0,
    }


def _why_unfit(context: Context, node: str) -> str | None:
    """A fault may have come since it was verified, and under maintenance that opens no incident."""
    matches = context.monitor.evaluate([node])
    why = policy.why_unverified(context.store, node, context.clock())
    return why or policy.fault_since_verified(context.store, matches, node)


def intent(context: Context, caller: Caller, body: bytes) -> int:
    caller.must_be_admin("drain or resume a node")
    wanted = parse(body, DrainIntent)
    if wanted.action == "approved" and (wanted.force or wanted.node not in _approved(context)):
        raise Refused(f"no standing approval covers {wanted.node}")
    if wanted.action == "resume" and not wanted.force and (why := _why_unfit(context, wanted.node)):
        raise policy.unfit(wanted.node, why)
    return policy.register(context.store, wanted, caller.id, context.clock())


def outcome(context: Context, caller: Caller, body: bytes) -> None:
    caller.must_be_admin("drain or resume a node")
    told, probation = parse(body, DrainOutcome), context.settings.probation_jobs
    policy.conclude(context.store, told, caller.id, caller.name, context.clock(), probation)
