"""`harbor drain`."""

from typing import Any

from harbor_slurm.fleet import drains
from harbor_slurm.fleet.access import Caller
from harbor_slurm.reporting import reports
from harbor_slurm.server.operations import parse
from harbor_slurm.server.service import Service
from harbor_slurm.transport.requests import (
    DrainIntent,
    DrainOutcome,
    NodeQuery,
)


def grounds(service: Service, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("drain a node")
    query = parse(body, NodeQuery)
    now, found = drains.grounds_for(service.store, service.judge, query.node)
    heard = service.store.evidence.last_heard(query.node)
    text = reports.render("drain", query.display, node=query.node, heard=heard, diagnosis=now, grounds=found)
    return {"text": text, "findings": [one.finding for one in found]}


def intent(service: Service, caller: Caller, body: bytes) -> int:
    caller.must_be_admin("drain a node")
    return drains.register(service.store, parse(body, DrainIntent), caller.uid)


def outcome(service: Service, caller: Caller, body: bytes) -> None:
    caller.must_be_admin("drain a node")
    drains.conclude(service.store, parse(body, DrainOutcome), caller.uid)
