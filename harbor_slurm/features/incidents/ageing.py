"""What time alone does to incidents: it ends a probation, and closes one that has gone quiet."""

from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.store.store import Store

QUIET_FOR = 86_400  # then a fault that calls for no drain is over


def age(store: Store, probation: int, now: float) -> None:
    with store.transaction():
        for tracked in store.incidents.on_probation():
            attempts = (stored.attempt for stored in store.attempts.on_node(tracked.incident.nodes[0], tracked.changed))
            done = sum(attempt.finished and (attempt.start or 0) >= int(tracked.changed) for attempt in attempts)
            if (left := max(probation - done, 0)) < tracked.incident.probation:
                tracked.incident.probation = left
                store.incidents.save(tracked)
                if not left:
                    lifecycle.note(store, tracked, now, HARBOR, "probation-passed", f"no sign in {done} job(s)")
        for tracked in store.incidents.live():
            incident = tracked.incident
            if incident.state == "open" and not incident.finding.drain and now - tracked.seen > QUIET_FOR:
                if lifecycle.awaiting_resume(store, tracked):
                    continue
                if any((store.evidence.last_heard(node) or 0) > tracked.seen + QUIET_FOR for node in incident.nodes):
                    tracked.repaired_at = tracked.seen
                    lifecycle.note(store, tracked, now, HARBOR, "closed", "no sign of it for a day", state="closed")
