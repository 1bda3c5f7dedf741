"""What an alert may tell. It leaves the cluster, so it holds nothing that a tenant wrote."""

from msgspec import Struct
from msgspec.structs import replace

from harbor_slurm.model.case import JOB
from harbor_slurm.model.diagnosis import Evidence, Hop
from harbor_slurm.model.incident import Action, Incident


class Happening(Struct):
    action: Action
    at: str
    who: str
    words: str = ""
    changes: list[str] = []


class News(Struct):
    """Of one incident, or of what belongs to none."""

    events: list[Happening]
    node: str | None
    incident: Incident | None
    team: str | None = None  # whose it is to fix

    def event(self, action: Action) -> Happening | None:
        return next((change for change in reversed(self.events) if change.action == action), None)


def without_tenant_text(incident: Incident) -> Incident:
    finding = incident.finding
    worded_by_job = finding.basis == "job" or any(map(_is_the_jobs, finding.evidence))
    summary = finding.title if worded_by_job else finding.summary
    evidence = [] if finding.basis == "job" else _machines(finding.evidence)
    chain = [_hop(hop) for hop in incident.chain]
    return replace(
        incident,
        finding=replace(finding, summary=summary, evidence=evidence),
        chain=[hop for i, hop in enumerate(chain) if hop not in chain[:i]],
        history=[],
    )


def _hop(hop: Hop) -> Hop:
    if shown := [item.name.partition(".")[2].replace("_", " ") for item in hop.evidence if _is_the_jobs(item)]:
        return Hop(JOB, f"the job showed: {shown[0]}", hop.at)  # the event's name is Harbor's own word
    return replace(hop, evidence=_machines(hop.evidence))


def _is_the_jobs(item: Evidence) -> bool:
    return item.source == "job" or item.file not in (None, "kmsg")


def _machines(evidence: list[Evidence]) -> list[Evidence]:
    """Only the BMC is quoted: a kernel line can name a process."""
    return [
        replace(item, quote=item.quote if item.source == "bmc" else None, context=[], file=None, line=None)
        for item in evidence
        if not _is_the_jobs(item)
    ]
