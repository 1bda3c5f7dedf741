"""The requests and replies of `harbor incidents` and `harbor dismiss`."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.fields import Epoch, IncidentId, Words
from harbor_slurm.model.incident import Entry, Incident, WatchItem


class IncidentsReply(Struct):
    """Holds the lists that the query asked for. The others are empty."""

    incidents: list[Incident] = []
    watched: list[WatchItem] = []  # beside a list of incidents, only the suspects of several jobs
    audit: list[Entry] = []
    team: str | None = None  # that repairs the one incident that was asked for
    alert_failures: list[str] = []  # for admins: each destination that alerts do not reach, with its last error


class IncidentQuery(Request[IncidentsReply]):
    """Asks for one incident with its history, or else for one of the three listings."""

    operation = "incidents"
    id: IncidentId | None = None
    since: Epoch | None = None  # adds the incidents that were closed or dismissed since then
    listing: Literal["incidents", "watch", "audit"] = "incidents"


class DismissalReply(Struct):
    incident: Incident
    drained: bool  # its node is still out of service


class Dismissal(Request[DismissalReply]):
    """Closes an incident without a repair."""

    operation = "dismiss"
    id: IncidentId
    reason: Words
