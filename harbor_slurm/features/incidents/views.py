"""An incident as someone may see it."""

from collections.abc import Mapping

from msgspec.structs import replace

from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.config.alerts import Team, team_of
from harbor_slurm.diagnosis import user_views
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis, Finding, Handling, epoch
from harbor_slurm.model.incident import Incident, Verification, WatchItem
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

_PRIVATE = ("job-hit", "requeued", "revised", "alerted", "alert-failed")  # they name jobs or addresses


def view(store: Store, tracked: IncidentRecord, caller: Caller | None = None, with_history: bool = False) -> Incident:
    """With no caller, as for an admin. Others get no quotes, which can name a process, and only their own jobs."""
    incident, hits = replace(tracked.incident), store.incidents.jobs(tracked.incident.id)
    incident.jobs = list(dict.fromkeys(job for job, owner, _ in hits if caller is None or caller.may_see(owner)))
    incident.gpu_hours, incident.next = round(sum(hours for _, _, hours in hits), 2), next_command(incident)
    incident.gpu_hours_at_most = store.attempts.may_have_saved_work(incident.id)
    if incident.state == "verified" and (waiting := lifecycle.awaiting_resume(store, tracked)):
        incident.next = f"harbor resume {hostlist.compress(waiting)}"
    incident.history = store.audit.of_incident(incident.id) if with_history else []
    if caller and not caller.is_admin:
        incident.finding, incident.chain = unquoted(incident.finding), []  # a chain begins at somebody's job
        incident.history = [
            replace(entry, evidence=[], words="" if entry.action in _PRIVATE else entry.words)
            for entry in incident.history
        ]
        incident = shorten_mounts(incident, [(tracked.incident.finding.part, tracked.incident.finding.device)])
        incident = user_views.of_incident(
            caller, incident, sum(hours for _, owner, hours in hits if owner == caller.id)
        )
    return incident


def verifications_of(store: Store, incident: Incident, until: float) -> list[Verification]:
    """Returns an incident's verifications, oldest first, each with only this incident's check."""
    subjects = {incident.finding.part, incident.finding.node, *incident.nodes}  # a shared part is verified by its id
    subjects |= {entry.node for entry in store.audit.of_incident(incident.id)}
    verifications = [
        replace(verification, checks=own)
        for subject in sorted(filter(None, subjects))
        for verification in store.audit.verifications(subject, epoch(incident.opened), until + 1)
        if (own := [check for check in verification.checks if check.incident == incident.id])
    ]
    return sorted(verifications, key=lambda verification: verification.at)


def watch_list(store: Store, since: float, caller: Caller | None = None) -> list[WatchItem]:
    if caller is None or caller.is_admin:
        return store.incidents.watched(since, None)
    watched = store.incidents.watched(since, caller.id)
    return user_views.of_watch_list(caller, [replace(item, finding=unquoted(item.finding)) for item in watched])


def handling(store: Store, attempt: Attempt, cause: Finding, teams: Mapping[str, Team]) -> Handling | None:
    """A cause may have been filed under a deeper one, such as heat under its fan."""
    hit = [record.incident for record in store.incidents.of_job(attempt.key)]
    ours = [
        incident
        for incident in hit
        if incident.finding.part == cause.part or (cause.uuid and incident.finding.uuid == cause.uuid)
    ]
    found = next(iter(ours or [incident for incident in hit if incident.finding.node == cause.node]), None)
    return Handling(found.id, found.state, team_of(teams, "provider", found.finding.layer)) if found else None


def add_handling(store: Store, attempt: Attempt, found: Diagnosis, teams: Mapping[str, Team]) -> None:
    """A fault that has since been repaired, or dismissed, is still the cause and no longer a reason to drain."""
    if found.cause and found.cause.owner == "provider":
        found.incident = handling(store, attempt, found.cause, teams)

    def as_it_stands(finding: Finding) -> Finding:
        handled = handling(store, attempt, finding, teams) if finding.drain or finding.exclude else None
        if not handled or handled.state == "open":
            return finding
        return replace(finding, drain=finding.drain and handled.state == "drained", exclude=False)

    found.cause, found.also = found.cause and as_it_stands(found.cause), list(map(as_it_stands, found.also))
    found.suspects = list(map(as_it_stands, found.suspects))


def nodes_to_avoid(store: Store) -> list[str]:
    """A fault of the room or of a file server leaves no better node to go to."""
    unmended = [record.incident for record in store.incidents.live() if record.incident.state != "verified"]
    return [
        node
        for incident in unmended
        if incident.finding.node or incident.finding.layer == "network"
        for node in incident.nodes
    ]


def next_command(incident: Incident) -> str | None:
    node = incident.finding.node
    if incident.state == "open" and incident.finding.drain:
        return f"harbor drain {node}"
    if incident.state in ("open", "drained"):
        return f"harbor verify {node or incident.id}"
    return f"harbor resume {node}" if incident.state == "verified" and node else None


def unquoted(finding: Finding) -> Finding:
    evidence = [replace(item, quote=None, context=[], file=None, line=None) for item in finding.evidence]
    return shorten_mounts(replace(finding, evidence=evidence), [(finding.part, finding.device)])
