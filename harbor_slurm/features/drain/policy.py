"""Decides whether a node may be drained or resumed, and records what was done. It never writes to the scheduler."""

from collections.abc import Sequence

from harbor_slurm.config import AutoDrainPolicy
from harbor_slurm.engine.matches import Matches
from harbor_slurm.features.drain.api import DrainIntent, DrainOutcome, DrainReason
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.incidents.identity import deserves_an_incident
from harbor_slurm.features.incidents.retest import current_match, reads_well
from harbor_slurm.features.incidents.views import view
from harbor_slurm.model.incident import STANDING_APPROVAL
from harbor_slurm.model.signature import Signature
from harbor_slurm.store.intents import Intent
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Code, Refused

CAP_FRACTION, CAP_AT_LEAST = 0.1, 2
VERIFICATION_LASTS = 7 * 86_400
OTHERS_REPORT_WITHIN = 90  # seconds in which the other nodes have reported, and been evaluated twice


def reasons_to_drain(store: Store, matches: Matches, node: str, now: float) -> list[DrainReason]:
    """Returns the node's unverified incidents that call for a drain, each checked against the latest evidence."""
    running = {stored.attempt.id for stored in store.attempts.on_node(node, now) if not stored.attempt.finished}
    reasons = []
    for record in lifecycle.live_on(store, node):
        incident, match = view(store, record), current_match(record, matches)
        if incident.finding.drain and incident.state != "verified":
            latest = match and matches.finding(match)
            healed = not match and incident.finding.effect == "slows" and reads_well(record, matches, record.seen)
            finding = latest if latest and latest.drain else incident.finding
            hit = [job for job in incident.jobs if job in running]
            reasons.append(DrainReason(incident, finding, bool(match), healed, hit))
    return reasons


def approved_nodes(
    store: Store, approval: AutoDrainPolicy | None, signatures: Sequence[Signature], now: float
) -> list[str]:
    """Returns the nodes with an open incident whose signature the site has approved for draining.

    A fault that a shared part could explain first waits for the other nodes' evidence. No incident rests on a job's
    text, so neither does a drain.
    """
    shared = {tag for signature in signatures if signature.gathers for tag in signature.gathers.tags}
    waiting = [
        record.incident
        for record in store.incidents.live()
        if record.incident.state == "open" and not record.overruled
        if record.tag not in shared or now - record.changed >= OTHERS_REPORT_WITHIN
    ]
    named = [incident.finding for incident in waiting if approval and incident.finding.signature in approval.signatures]
    return list(dict.fromkeys(finding.node for finding in named if finding.node and finding.drain))


def why_unverified(store: Store, node: str, now: float) -> str | None:
    """Returns why the node does not count as verified, or None if it does."""
    if waiting := [record.incident for record in lifecycle.live_on(store, node) if record.incident.state != "verified"]:
        return f"incident {waiting[0].id} is not verified: {waiting[0].finding.summary}"
    since = max(store.audit.last_time(node, "drained", "resumed", "resumed-unverified"), now - VERIFICATION_LASTS)
    latest = store.audit.verifications(node, since, now)[-1:]
    if not latest:
        return "it has not been verified since it was drained, or in the last week"
    return None if latest[0].outcome == "passed" else "its last verification did not pass"


def fault_since_verified(store: Store, matches: Matches, node: str) -> str | None:
    """Describes a fault that calls for a drain and is newer than the node's last verification, if there is one."""
    verified = store.audit.last_time(node, "verified")
    faults = (candidate for candidate in matches.roots() if candidate.part.node == node and candidate.last > verified)
    findings = (matches.finding(candidate) for candidate in faults if deserves_an_incident(candidate, matches))
    return next((f"since it was verified, {finding.summary}" for finding in findings if finding.drain), None)


def not_verified(node: str, why: str) -> Refused:
    """Returns the error that refuses to resume an unverified node."""
    return Refused(f"{node}: {why}. Run `harbor verify {node}`, or pass --force", code=Code.NOT_VERIFIED)


def register(store: Store, intent: DrainIntent, by: str, now: float) -> int:
    """Checks an intent and stores it. Returns its number, or 0 for a dry run. Raises Refused if it is not permitted."""
    with store.transaction():
        if intent.action == "resume":
            if (why := why_unverified(store, intent.node, now)) and not intent.force:
                raise not_verified(intent.node, why)
        elif not intent.force:
            _enforce_the_cap(store, intent, now)
        if intent.dry_run:
            return 0
        return store.intents.add(Intent(intent.node, intent.reason, intent.force, intent.action), by, now)


def _enforce_the_cap(store: Store, intent: DrainIntent, now: float) -> None:
    """Raises Refused if too many nodes are out already.

    Intents count too: another operator may be in the middle of a drain, or have finished one since this one looked.
    """
    cap = max(CAP_AT_LEAST, int(intent.fleet_size * CAP_FRACTION))
    out = {*intent.already_drained, *store.intents.draining(now - intent.looked_ago, now)}
    if intent.node not in out and len(out) >= cap:
        raise Refused(
            f"Harbor has already drained {len(out)} of {intent.fleet_size} nodes, and the cap is {cap}. "
            "So many faults often have one cause; pass --force to go on",
            code=Code.DRAIN_CAP,
        )


def record_outcome(store: Store, outcome: DrainOutcome, by: str, who: str, now: float, probation: int) -> None:
    """Ends an intent of the principal `by`, whose name is `who`, and updates the node's incidents."""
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
        for record in live:
            if jobs := [job for job, _, _ in store.incidents.jobs(record.incident.id) if job in outcome.requeued]:
                store.audit.add(now, who, "requeued", f"job {', '.join(jobs)}", record.incident.id, node)
