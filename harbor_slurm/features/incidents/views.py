"""Builds what a caller may see of incidents, and adds their state to a job's diagnosis."""

from collections.abc import Mapping

from msgspec.structs import replace

from harbor_slurm.auth.access import Caller
from harbor_slurm.cases.mount_names import shorten_mounts
from harbor_slurm.config.alerts import Team, team_of
from harbor_slurm.diagnosis import user_views
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.model.attempt import Attempt
from harbor_slurm.model.diagnosis import Diagnosis, Finding, IncidentStatus, epoch
from harbor_slurm.model.incident import Incident, Verification, WatchItem
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist

_PRIVATE = ("job-hit", "requeued", "revised", "alerted", "alert-failed")  # they name jobs or addresses


def view(store: Store, record: IncidentRecord, caller: Caller | None = None, with_history: bool = False) -> Incident:
    """Returns the incident with its jobs, its cost and its next step. With no caller, it is as an admin sees it.

    Other users get only their own jobs, and no quoted line, since that can name a process.
    """
    incident, hits = replace(record.incident), store.incidents.jobs(record.incident.id)
    incident.jobs = list(dict.fromkeys(job for job, owner, _ in hits if caller is None or caller.may_see(owner)))
    incident.gpu_hours, incident.next = round(sum(hours for _, _, hours in hits), 2), next_command(incident)
    incident.gpu_hours_at_most = store.attempts.may_have_saved_work(incident.id)
    if incident.state == "verified" and (waiting := lifecycle.awaiting_resume(store, record)):
        incident.next = f"harbor resume {hostlist.compress(waiting)}"
    incident.history = store.audit.of_incident(incident.id) if with_history else []
    if caller and not caller.is_admin:
        incident.finding, incident.chain = unquoted(incident.finding), []  # a chain begins at somebody's job
        incident.history = [
            replace(entry, evidence=[], words="" if entry.action in _PRIVATE else entry.words)
            for entry in incident.history
        ]
        incident = shorten_mounts(incident, [(record.incident.finding.part, record.incident.finding.device)])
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
    """Returns the suspects of unconfirmed failures, with only the caller's own jobs unless that is an admin."""
    if caller is None or caller.is_admin:
        return store.incidents.watched(since, None)
    watched = store.incidents.watched(since, caller.id)
    return user_views.of_watch_list(caller, [replace(item, finding=unquoted(item.finding)) for item in watched])


def handling(store: Store, attempt: Attempt, cause: Finding, teams: Mapping[str, Team]) -> IncidentStatus | None:
    """Returns the incident that a job's cause was filed under. It may be a deeper one, as a fan's is for heat."""
    hit = [record.incident for record in store.incidents.of_job(attempt.key)]
    ours = [
        incident
        for incident in hit
        if incident.finding.part == cause.part or (cause.uuid and incident.finding.uuid == cause.uuid)
    ]
    chosen = next(iter(ours or [incident for incident in hit if incident.finding.node == cause.node]), None)
    return IncidentStatus(chosen.id, chosen.state, team_of(teams, "provider", chosen.finding.layer)) if chosen else None


def add_handling(store: Store, attempt: Attempt, diagnosis: Diagnosis, teams: Mapping[str, Team]) -> None:
    """Adds the incident to a diagnosis. A fault that was repaired or dismissed is then no reason to drain."""
    if diagnosis.cause and diagnosis.cause.owner == "provider":
        diagnosis.incident = handling(store, attempt, diagnosis.cause, teams)

    def up_to_date(finding: Finding) -> Finding:
        handled = handling(store, attempt, finding, teams) if finding.drain or finding.exclude else None
        if not handled or handled.state == "open":
            return finding
        return replace(finding, drain=finding.drain and handled.state == "drained", exclude=False)

    diagnosis.cause, diagnosis.also = (
        diagnosis.cause and up_to_date(diagnosis.cause),
        list(map(up_to_date, diagnosis.also)),
    )
    diagnosis.suspects = list(map(up_to_date, diagnosis.suspects))


def nodes_to_avoid(store: Store) -> list[str]:
    """Returns the nodes with an unrepaired fault. One of the room or a file server counts for none: all share it."""
    unrepaired = [record.incident for record in store.incidents.live() if record.incident.state != "verified"]
    return [
        node
        for incident in unrepaired
        if incident.finding.node or incident.finding.layer == "network"
        for node in incident.nodes
    ]


def next_command(incident: Incident) -> str | None:
    """Returns the command that an operator should run next, if there is one."""
    node = incident.finding.node
    if incident.state == "open" and incident.finding.drain:
        return f"harbor drain {node}"
    if incident.state in ("open", "drained"):
        return f"harbor verify {node or incident.id}"
    return f"harbor resume {node}" if incident.state == "verified" and node else None


def unquoted(finding: Finding) -> Finding:
    """Returns the finding without log lines, file names or whole mount paths, which may be another user's."""
    evidence = [replace(item, quote=None, context=[], file=None, line=None) for item in finding.evidence]
    return shorten_mounts(replace(finding, evidence=evidence), [(finding.part, finding.device)])
