"""The server's side of a drain and a resume: the evidence, the cap and the record. It never writes to Slurm."""

from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.config import StandingApproval
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome, DrainReason
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.identity import deserves_an_incident
from harbor_slurm.features.incidents.retest import reads_well, sighting
from harbor_slurm.features.incidents.views import view
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.model.incident import STANDING_APPROVAL, Incident
from harbor_slurm.model.signature import Signature
from harbor_slurm.store.intents import Intent
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Code, Refused

CAP_SHARE, CAP_AT_LEAST = 0.1, 2
VERIFICATION_LASTS = 7 * 86_400
OTHERS_HEARD = 90  # seconds in which the other nodes have reported, and been judged twice


def reasons_to_drain(store: Store, matches: Matches, node: str, now: float) -> list[DrainReason]:
    running = {stored.attempt.id for stored in store.attempts.on_node(node, now) if not stored.attempt.finished}
    found = []
    for tracked in lifecycle.live_on(store, node):
        incident, again = view(store, tracked), sighting(tracked, matches)
        if incident.finding.drain and incident.state != "verified":
            healed = not again and incident.finding.effect == "slows" and reads_well(tracked, matches, tracked.seen)
            finding = again.finding() if again and again.finding().drain else incident.finding
            hit = [job for job in incident.jobs if job in running]
            found.append(DrainReason(incident, finding, bool(again), healed, hit))
    return found


def approved_nodes(
    store: Store, approval: StandingApproval | None, signatures: Sequence[Signature], now: float
) -> list[str]:
    """No incident rests on a job's text, so neither does a drain. What a shared part could explain waits a little."""
    shared = {tag for signature in signatures if signature.gathers for tag in signature.gathers.tags}
    waiting = [
        record.incident
        for record in store.incidents.live()
        if record.incident.state == "open" and not record.overruled
        if record.tag not in shared or now - record.changed >= OTHERS_HEARD
    ]
    named = [incident.finding for incident in waiting if approval and incident.finding.signature in approval.signatures]
    return list(dict.fromkeys(finding.node for finding in named if finding.node and finding.drain))


def why_unverified(store: Store, node: str, now: float) -> str | None:
    if waiting := [record.incident for record in lifecycle.live_on(store, node) if record.incident.state != "verified"]:
        return f"incident {waiting[0].id} is not verified: {waiting[0].finding.summary}"
    since = max(store.audit.last_time(node, "drained", "resumed", "resumed-unverified"), now - VERIFICATION_LASTS)
    latest = store.audit.verifications(node, since, now)[-1:]
    if not latest:
        return "it has not been verified since it was drained, or in the last week"
    return None if latest[0].outcome == "passed" else "its last verification did not pass"


def fault_since_verified(store: Store, matches: Matches, node: str) -> str | None:
    verified = store.audit.last_time(node, "verified")
    faults = (candidate for candidate in matches.roots() if candidate.part.node == node and candidate.last > verified)
    graver = (
        candidate.finding() for candidate in faults if deserves_an_incident(candidate) and candidate.finding().drain
    )
    return next((f"since it was verified, {finding.summary}" for finding in graver), None)


def not_verified(node: str, why: str) -> Refused:
    return Refused(f"{node}: {why}. Run `harbor verify {node}`, or pass --force", code=Code.NOT_VERIFIED)


def register(store: Store, intent: DrainIntent, by: str, now: float) -> int:
    with store.transaction():
        if intent.action == "resume":
            if (why := why_unverified(store, intent.node, now)) and not intent.force:
                raise not_verified(intent.node, why)
        elif not intent.force:
            _keep_the_cap(store, intent, now)
        if intent.dry_run:
            return 0
        return store.intents.add(Intent(intent.node, intent.reason, intent.force, intent.action), by, now)


def _keep_the_cap(store: Store, intent: DrainIntent, now: float) -> None:
    """Another operator may be between their intent and their scontrol, or have finished since this one looked."""
    cap = max(CAP_AT_LEAST, int(intent.fleet_size * CAP_SHARE))
    out = {*intent.already_drained, *store.intents.draining(now - intent.looked_ago, now)}
    if intent.node not in out and len(out) >= cap:
        raise Refused(
            f"Harbor has already drained {len(out)} of {intent.fleet_size} nodes, and the cap is {cap}. "
            "So many faults often have one cause; pass --force to go on",
            code=Code.DRAIN_CAP,
        )


def record_outcome(store: Store, outcome: DrainOutcome, by: str, who: str, now: float, probation: int) -> None:
    with store.transaction():
        if not (intent := store.intents.under_way(outcome.intent, by)):
            raise BadInput(f"you have no drain {outcome.intent} under way")
        node, words, forced, action = intent
        done = "resumed" if action == "resume" else "drained"
        store.intents.conclude(outcome.intent, outcome.error or done, now)
        who, words = STANDING_APPROVAL if action == "approved" else who, words + " (forced)" * forced
        live = lifecycle.live_on(store, node)
        if outcome.error:
            incident = live[0].incident.id if live else None
            store.audit.add(now, who, "drain-failed", f"it was not {done}: {outcome.error}", incident, node)
        elif action == "resume":
            lifecycle.resumed(store, node, now, who, words, probation, closes_all=bool(forced))
        else:
            lifecycle.drained(store, node, now, who, words)
        for tracked in live:
            if jobs := [job for job, _, _ in store.incidents.jobs(tracked.incident.id) if job in outcome.requeued]:
                store.audit.add(now, who, "requeued", f"job {', '.join(jobs)}", tracked.incident.id, node)
