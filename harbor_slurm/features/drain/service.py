"""`harbor drain` and `harbor resume`."""

from contextlib import suppress
from typing import Any

from harbor_slurm.auth.access import Caller
from harbor_slurm.engine.diagnose import conclude
from harbor_slurm.features.context import Service
from harbor_slurm.features.drain import policy
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome, NodeQuery
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.views import view
from harbor_slurm.features.operations import parse
from harbor_slurm.render import reports
from harbor_slurm.util.errors import Refused, Unreachable

LOOK_UP_TIMEOUT = 5


def grounds(service: Service, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("drain a node")
    store, query = service.store, parse(body, NodeQuery)
    with suppress(Unreachable):  # a job that began since the last poll is affected too
        if strangers := [job for job in store.evidence.running(query.node) if not store.attempts.with_raw_id(job)]:
            service.correlator.look_up(strangers, LOOK_UP_TIMEOUT)
    examined = service.watchman.look_at([query.node])
    service.watchman.look_at_jobs_on(query.node)
    found = policy.grounds_for(store, examined, query.node, service.clock())
    if query.approved and (approval := service.settings.standing_approval):
        found = [one for one in found if one.incident.finding.signature in approval.signatures]
    standing = [one for one in found if not one.healed]
    heard = store.evidence.last_heard(query.node)
    return {
        "text": reports.render(
            "drain/drain", query.display, node=query.node, heard=heard, diagnosis=conclude(examined), grounds=found
        ),
        "findings": [one.finding for one in standing],
        "incidents": [one.incident.id for one in standing],
        "healed": [one.incident.id for one in found if one.healed],
        "affected": sorted({job for one in standing for job in one.running}),
    }


def approved(service: Service, caller: Caller, body: bytes) -> list[str]:
    caller.must_be_admin("drain a node")
    service.catch_up()
    return _approved(service)


def _approved(service: Service) -> list[str]:
    approval = service.settings.standing_approval
    return policy.approved_nodes(service.store, approval, service.judge.signatures, service.clock())


def resume_grounds(service: Service, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("resume a node")
    store, query, now = service.store, parse(body, NodeQuery), service.clock()
    why = _why_unfit(service, query.node)
    incidents = [view(store, one) for one in lifecycle.live_on(store, query.node)]
    latest = next(reversed(store.audit.verifications(query.node, 0, now)), None)
    return {
        "text": reports.render("drain/resume", query.display, node=query.node, incidents=incidents, latest=latest),
        "incidents": [one.id for one in incidents],
        "unverified": why,
        "probation": service.settings.probation_jobs if incidents else 0,
    }


def _why_unfit(service: Service, node: str) -> str | None:
    """A fault may have come since it was verified, and under maintenance that opens no incident."""
    examined = service.watchman.look_at([node])
    why = policy.why_unverified(service.store, node, service.clock())
    return why or policy.fault_since_verified(service.store, examined, node)


def intent(service: Service, caller: Caller, body: bytes) -> int:
    caller.must_be_admin("drain or resume a node")
    wanted = parse(body, DrainIntent)
    if wanted.action == "approved" and (wanted.force or wanted.node not in _approved(service)):
        raise Refused(f"no standing approval covers {wanted.node}")
    if wanted.action == "resume" and not wanted.force and (why := _why_unfit(service, wanted.node)):
        raise policy.unfit(wanted.node, why)
    return policy.register(service.store, wanted, caller.uid, service.clock())


def outcome(service: Service, caller: Caller, body: bytes) -> None:
    caller.must_be_admin("drain or resume a node")
    told, probation = parse(body, DrainOutcome), service.settings.probation_jobs
    policy.conclude(service.store, told, caller.uid, caller.name, service.clock(), probation)
