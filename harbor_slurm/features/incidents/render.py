"""The reports of `harbor incidents`."""

from collections import Counter
from collections.abc import Sequence

from harbor_slurm.features.incidents.api import IncidentQuery, IncidentsReply
from harbor_slurm.model.incident import Entry, Incident, WatchItem
from harbor_slurm.render import reports
from harbor_slurm.render.display import Display
from harbor_slurm.render.grid import NOTHING, grid
from harbor_slurm.render.phrases import where
from harbor_slurm.render.text import figure, moment
from harbor_slurm.render.throughput import at_most
from harbor_slurm.util import hostlist


def report(query: IncidentQuery, reply: IncidentsReply, display: Display) -> str:
    """Returns the text of whichever listing the query asked for."""
    if query.id is not None:
        return _incident(reply.incidents[0], reply.team, display)
    if query.listing == "audit":
        return _audit_log(reply.audit, display)
    return _listing(None if query.listing == "watch" else reply.incidents, reply.watched, display)


def _listing(incidents: Sequence[Incident] | None, watched: Sequence[WatchItem], display: Display) -> str:
    """Returns the table of incidents and the watch list. With None for the incidents, it returns the latter alone."""
    rows = [
        [
            incident.id,
            incident.state + " (probation)" * bool(incident.probation),
            where(incident.finding),
            incident.finding.signature,
            len(incident.jobs) or NOTHING,
            at_most(incident.gpu_hours_at_most) + figure(incident.gpu_hours) if incident.gpu_hours else NOTHING,
            moment(incident.opened, display),
            incident.next or NOTHING,
        ]
        for incident in incidents or ()
    ]
    items = [
        [where(item.finding), item.finding.signature, item.count, moment(item.last_seen, display)] for item in watched
    ]
    return reports.render(
        "incidents/incidents",
        display,
        states=None if incidents is None else Counter(incident.state for incident in incidents),
        table=grid(["ID", "State", "Where", "Fault", "Jobs", "GPU-hours", "Opened", "Next"], rows),
        watched=grid(["Suspect", "Of", "Jobs", "Last"], items),
    )


def _incident(incident: Incident, team: str | None, display: Display) -> str:
    history = [_audit_row(entry, display)[:3] + _audit_row(entry, display)[5:] for entry in incident.history]
    return reports.render(
        "incidents/incident",
        display,
        incident=incident,
        team=team,
        nodes=hostlist.compress(incident.nodes),
        history=grid(["When", "Who", "What", "Detail"], history),
    )


def _audit_log(entries: Sequence[Entry], display: Display) -> str:
    table = grid(
        ["When", "Who", "What", "Incident", "Node", "Detail"], [_audit_row(entry, display) for entry in entries]
    )
    return "\n".join(table or ["The audit log has nothing from that time."]) + "\n"


def _audit_row(entry: Entry, display: Display) -> list[object]:
    words = "; ".join(filter(None, [entry.words, *entry.changes])) or NOTHING
    return [moment(entry.at, display), entry.who, entry.action, entry.incident or NOTHING, entry.node or NOTHING, words]
