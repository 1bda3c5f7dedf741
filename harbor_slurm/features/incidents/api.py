"""What `harbor incidents` and `harbor dismiss` ask of the server."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.model.fields import Epoch, IncidentId, Words
from harbor_slurm.render.display import Display


class IncidentQuery(Struct):
    id: IncidentId | None = None
    since: Epoch | None = None  # also those that were closed or dismissed since
    listing: Literal["incidents", "watch", "audit"] = "incidents"
    json: bool = False
    display: Display = Display()


class Dismissal(Struct):
    id: IncidentId
    reason: Words
