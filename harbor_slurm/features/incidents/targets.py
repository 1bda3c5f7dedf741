"""Reads the argument by which an operator names nodes or an incident."""

from typing import TYPE_CHECKING, NamedTuple

from harbor_slurm.commands.operator import Operator
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.model.incident import Incident
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

if TYPE_CHECKING:
    from harbor_slurm.schedulers.base import JobSource


class Target(NamedTuple):
    """The nodes that an argument stands for, with the incident if it named one."""

    nodes: list[str]
    incident: Incident | None

    @property
    def shared_incident(self) -> Incident | None:
        """The incident, if it is about a part that nodes share."""
        return self.incident if self.incident and not self.incident.finding.node else None


def resolve(operator: Operator, scheduler: "JobSource", word: str) -> Target:
    """Takes a hostlist or an incident's number. Raises BadInput for a node that the scheduler does not have."""
    known = scheduler.nodes()
    if word.isascii() and word.isdigit() and word not in known:
        (incident,) = operator.ask(IncidentQuery(incident_id(word))).incidents
        target = Target(incident.nodes, incident)
    else:
        target = Target(list(dict.fromkeys(hostlist.expand(word))), None)
    if target.shared_incident:
        return Target([node for node in target.nodes if node in known], target.incident)
    for node in target.nodes or [word]:
        if node not in known:
            raise BadInput(f"{scheduler.name} has no node {node!r}")
    return target


def incident_id(word: str) -> int:
    """Returns the number in an argument, or raises BadInput."""
    if not (word.isascii() and word.isdigit() and len(word) < 18):
        raise BadInput(f"{word[:40]!r} is not an incident's number; `harbor incidents` lists them")
    return int(word)
