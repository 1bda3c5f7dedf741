"""What an alert says. It leaves the cluster, so it holds nothing that a tenant wrote.

These types are the `news` of a webhook's JSON, which is public: fields may be added, never removed.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.config.alerts import Team, team_of
from harbor_slurm.features.incidents.views import view
from harbor_slurm.model.case import JOB
from harbor_slurm.model.diagnosis import Evidence, Hop
from harbor_slurm.model.incident import Action, Incident
from harbor_slurm.store.incidents import IncidentRecord
from harbor_slurm.store.store import Store


class AlertEvent(Struct):
    """The part of an audit entry that an alert may repeat."""

    action: Action
    at: str
    who: str
    words: str = ""
    changes: list[str] = []


class News(Struct):
    """What has happened to one incident, or to a node or a maintenance window with no incident."""

    events: list[AlertEvent]
    node: str | None
    incident: Incident | None
    team: str | None = None  # the team that should fix it

    def event(self, action: Action) -> AlertEvent | None:
        """Returns the latest event with this action."""
        return next((event for event in reversed(self.events) if event.action == action), None)


def news_of(
    store: Store, teams: Mapping[str, Team], record: IncidentRecord, events: list[AlertEvent], node: str | None = None
) -> News:
    """Describes an incident as it is now. `node` is used if the faulty part belongs to no node."""
    incident = without_tenant_text(view(store, record))
    finding = incident.finding
    return News(events, finding.node or node, incident, team_of(teams, finding.owner, finding.layer))


def without_tenant_text(incident: Incident) -> Incident:
    """Removes a job's log lines, file names and process names from an incident."""
    finding = incident.finding
    worded_by_job = finding.basis == "job" or any(map(_is_from_the_job, finding.evidence))
    summary = finding.title if worded_by_job else finding.summary
    evidence = [] if finding.basis == "job" else _machine_evidence(finding.evidence)
    chain = [_hop(hop) for hop in incident.chain]
    return replace(
        incident,
        finding=replace(finding, summary=summary, evidence=evidence),
        chain=[hop for i, hop in enumerate(chain) if hop not in chain[:i]],
        history=[],
    )


def _hop(hop: Hop) -> Hop:
    if shown := [item.name.partition(".")[2].replace("_", " ") for item in hop.evidence if _is_from_the_job(item)]:
        return Hop(JOB, f"the job showed: {shown[0]}", hop.at)  # the event's name is Harbor's own word
    return replace(hop, evidence=_machine_evidence(hop.evidence))


def _is_from_the_job(item: Evidence) -> bool:
    return item.source == "job" or item.file not in (None, "kmsg")


def _machine_evidence(evidence: list[Evidence]) -> list[Evidence]:
    """Keeps the evidence that came from the machine. Only the BMC is quoted, since a kernel line can name a process."""
    return [
        replace(item, quote=item.quote if item.source == "bmc" else None, context=[], file=None, line=None)
        for item in evidence
        if not _is_from_the_job(item)
    ]
