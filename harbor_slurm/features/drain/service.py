"""The server's side of `harbor drain` and `harbor resume`."""

from contextlib import suppress

from harbor_slurm.auth.access import Caller
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.context import Context
from harbor_slurm.features.drain import policy
from harbor_slurm.features.drain.api import (
    DrainEvidence,
    DrainIntent,
    DrainOutcome,
    DrainQuery,
    ResumeEvidence,
    ResumeQuery,
)
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.views import view
from harbor_slurm.features.operations import parse
from harbor_slurm.util.errors import Code, Refused, Unreachable

LOOK_UP_TIMEOUT = 5


def drain_evidence(context: Context, caller: Caller, body: bytes) -> DrainEvidence:
    """Evaluates a node and its jobs again, and returns the reasons to drain it."""
    caller.must_be_admin("drain a node")
    store, query = context.store, parse(body, DrainQuery)
    with suppress(Unreachable):  # a job that began since the last poll is affected too
        if unknown := [job for job in store.evidence.running(query.node) if not store.attempts.with_job_id(job)]:
            context.correlator.look_up(unknown, LOOK_UP_TIMEOUT)
    matches = context.monitor.evaluate([query.node], with_jobs=True)
    reasons = policy.reasons_to_drain(store, matches, query.node, context.clock())
    if query.approved and (approval := context.settings.standing_approval):
        reasons = [reason for reason in reasons if reason.incident.finding.signature in approval.signatures]
    return DrainEvidence(query.node, store.evidence.last_heard(query.node), conclude(matches), reasons)


def approved(context: Context, caller: Caller, body: bytes) -> list[str]:
    """Returns the nodes that may be drained without asking."""
    caller.must_be_admin("drain a node")
    context.catch_up()
    return _approved(context)


def resume_evidence(context: Context, caller: Caller, body: bytes) -> ResumeEvidence:
    """Evaluates a node again, and returns whether it counts as verified."""
    caller.must_be_admin("resume a node")
    store, node, now = context.store, parse(body, ResumeQuery).node, context.clock()
    obstacle = _obstacle_to_resuming(context, node)
    incidents = [view(store, record) for record in lifecycle.live_on(store, node)]
    latest = next(reversed(store.audit.verifications(node, 0, now)), None)
    return ResumeEvidence(node, incidents, latest, obstacle, context.settings.probation_jobs if incidents else 0)


def intent(context: Context, caller: Caller, body: bytes) -> int:
    """Permits a drain or a resume, or raises Refused."""
    caller.must_be_admin("drain or resume a node")
    request = parse(body, DrainIntent)
    if request.action == "approved" and (request.force or request.node not in _approved(context)):
        raise Refused(f"no standing approval covers {request.node}", code=Code.NOT_APPROVED)
    if request.action == "resume" and not request.force and (why := _obstacle_to_resuming(context, request.node)):
        raise policy.not_verified(request.node, why)
    return policy.register(context.store, request, caller.id, context.clock())


def outcome(context: Context, caller: Caller, body: bytes) -> None:
    """Records how a drain or a resume went."""
    caller.must_be_admin("drain or resume a node")
    request, probation = parse(body, DrainOutcome), context.settings.probation_jobs
    policy.record_outcome(context.store, request, caller.id, caller.name, context.clock(), probation)


def _approved(context: Context) -> list[str]:
    approval = context.settings.standing_approval
    return policy.approved_nodes(context.store, approval, context.diagnoser.signatures, context.clock())


def _obstacle_to_resuming(context: Context, node: str) -> str | None:
    """Also looks for a fault since the verification, because under maintenance that opens no incident."""
    matches = context.monitor.evaluate([node])
    why = policy.why_unverified(context.store, node, context.clock())
    return why or policy.fault_since_verified(context.store, matches, node)
