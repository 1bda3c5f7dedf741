"""Lets an admin accept a device as it now is. Anything worse is still a finding."""

import time
from fnmatch import fnmatchcase

from harbor_slurm.auth.base import Principal
from harbor_slurm.cases.expected import VERSION
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.engine.matching import match_all
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.nodes.api import AcceptRequest
from harbor_slurm.model import locations
from harbor_slurm.model.readings import reading
from harbor_slurm.model.records import Part, Scalar
from harbor_slurm.store.baselines import Acceptance
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Refused

ALL_TIME = 0


def accept(store: Store, diagnoser: Diagnoser, request: AcceptRequest, by: Principal) -> list[dict[str, Scalar]]:
    """Makes the present values of the named devices their expected ones, and dismisses the incidents about them.

    Returns what was accepted or, with `undo`, withdrawn.
    """
    node = request.node
    if store.evidence.last_heard(node) is None:
        raise BadInput(f"Harbor has never heard from a node {node!r}")
    case = diagnoser.case_of_nodes([node])
    parts = {part.id: part for part in case.parts if part.node == node and _is_named(part, request.device)}
    if request.device and not parts and not request.undo:
        raise BadInput(f"{node} has no device {request.device!r}; `harbor nodes {node}` lists them")
    if request.undo:
        chosen = [
            acceptance
            for acceptance in store.baselines.accepted(node)
            if not request.device or locations.on_node(node, acceptance.location) in parts
        ]
    else:
        deviations: dict[tuple[str, str], Scalar] = {}
        for candidate in match_all(case, diagnoser.signatures):
            for item in candidate.match.evidence if candidate.part.id in parts else ():
                if item.expected is not None and reading(item.name).rated and item.value is not None:
                    deviations[candidate.part.id, item.name] = item.value
                elif item.name == "peers.other_version":
                    deviations[candidate.part.id, VERSION] = candidate.match.words[VERSION]
        chosen = [
            Acceptance(location.removeprefix(f"{node}/"), name, value, by.id, time.time(), request.reason)
            for (location, name), value in deviations.items()
        ]
    if not chosen:
        what = f"{request.device} on {node}" if request.device else node
        raise Refused(
            f"nothing was accepted for {what}"
            if request.undo
            else f"{what} is below no expected value and runs no odd version, so there is nothing to accept"
        )
    with store.transaction():
        for acceptance in chosen:
            (store.baselines.withdraw if request.undo else store.baselines.accept)(node, acceptance)
        words = ", ".join(f"{acceptance.location} {acceptance.name} {acceptance.value}" for acceptance in chosen)
        words = "withdrawn: " * request.undo + words + f": {request.reason}" * bool(request.reason)
        store.audit.add(diagnoser.clock(), by.name, "accepted", words, node=node)
        for record in () if request.undo else lifecycle.live_on(store, node):
            named = {
                (location, item.name) for location in record.locations for item in record.incident.finding.evidence
            }
            if any((locations.on_node(node, acceptance.location), acceptance.name) in named for acceptance in chosen):
                lifecycle.dismiss(store, record.incident.id, diagnoser.clock(), by.name, f"accepted {words}")
        store.attempts.reopen(node, ALL_TIME, time.time())
    names = {part.id: part.device or part.kind for part in case.parts}
    return [
        {
            "device": names.get(locations.on_node(node, acceptance.location), acceptance.location),
            "name": acceptance.name,
            "value": acceptance.value,
        }
        for acceptance in chosen
    ]


def _is_named(part: Part, pattern: str | None) -> bool:
    labels = (part.device, part.attrs.get("pci"), None if part.device else part.kind)
    return pattern is None or any(label and fnmatchcase(str(label), pattern) for label in labels)
