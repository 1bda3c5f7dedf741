"""Makes the changes that come with time alone: it ends probations, and closes incidents that have gone quiet."""

from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.store.store import Store

QUIET_FOR = 86_400  # seconds without a sign, after which a fault that calls for no drain is over


def age(store: Store, probation: int, now: float) -> None:
    """Counts down each probation, which lasts `probation` jobs, and closes the quiet incidents."""
    with store.transaction():
        for record in store.incidents.on_probation():
            attempts = (stored.attempt for stored in store.attempts.on_node(record.incident.nodes[0], record.changed))
            done = sum(attempt.finished and (attempt.start or 0) >= int(record.changed) for attempt in attempts)
            if (left := max(probation - done, 0)) < record.incident.probation:
                record.incident.probation = left
                store.incidents.save(record)
                if not left:
                    lifecycle.note(store, record, now, HARBOR, "probation-passed", f"no sign in {done} job(s)")
        for record in store.incidents.live():
            incident = record.incident
            if incident.state == "open" and not incident.finding.drain and now - record.seen > QUIET_FOR:
                if lifecycle.awaiting_resume(store, record):
                    continue
                if any((store.evidence.last_heard(node) or 0) > record.seen + QUIET_FOR for node in incident.nodes):
                    record.repaired_at = record.seen
                    lifecycle.note(store, record, now, HARBOR, "closed", "no sign of it for a day", state="closed")
