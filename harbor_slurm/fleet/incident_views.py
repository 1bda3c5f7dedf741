"""An incident as someone may see it."""

from msgspec.structs import replace

from harbor_slurm.diagnosis.incident import Incident
from harbor_slurm.diagnosis.result import Evidence, Finding
from harbor_slurm.fleet.access import Caller
from harbor_slurm.store.incidents import Tracked
from harbor_slurm.store.store import Store


def view(store: Store, tracked: Tracked, caller: Caller | None = None, with_history: bool = False) -> Incident:
    """With no caller, as for an admin. Others get no quotes, which can name a process, and only their own jobs."""
    incident, hits = replace(tracked.incident), store.incidents.jobs(tracked.incident.id)
    incident.jobs = list(dict.fromkeys(job for job, uid, _ in hits if caller is None or caller.may_see(uid)))
    incident.gpu_hours, incident.next = round(sum(hours for _, _, hours in hits), 2), next_command(incident)
    incident.history = store.audit.of_incident(incident.id) if with_history else []
    if caller and not caller.is_admin:
        incident.finding = unquoted(incident.finding)
        incident.chain = [replace(hop, evidence=_unquoted(hop.evidence)) for hop in incident.chain]
        incident.history = [
            replace(entry, evidence=[], words="" if entry.action in ("job-hit", "requeued") else entry.words)
            for entry in incident.history
        ]
    return incident


def next_command(incident: Incident) -> str | None:
    node = incident.finding.node
    if incident.state == "open" and incident.finding.drain:
        return f"harbor drain {node}"
    if incident.state in ("open", "drained"):
        return f"harbor verify {node or incident.id}"
    return f"harbor resume {node}" if incident.state == "verified" else None


def unquoted(finding: Finding) -> Finding:
    return replace(finding, evidence=_unquoted(finding.evidence))


def _unquoted(evidence: list[Evidence]) -> list[Evidence]:
    return [replace(item, quote=None, context=[]) for item in evidence]
