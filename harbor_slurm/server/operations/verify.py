"""`harbor verify`, and the fresh snapshots that it and `harbor drain` wait for."""

from typing import Any

from harbor_slurm.diagnosis.incident import LIVE
from harbor_slurm.diagnosis.load import judged
from harbor_slurm.errors import Refused
from harbor_slurm.fleet import snapshots
from harbor_slurm.fleet.access import Caller
from harbor_slurm.fleet.incidents import lifecycle, verification
from harbor_slurm.reporting import incidents
from harbor_slurm.server.operations import parse
from harbor_slurm.server.service import Service
from harbor_slurm.transport.requests import SnapshotWish, VerifyRequest


def await_snapshots(service: Service, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("drain or verify a node")
    store, wish, now = service.store, parse(body, SnapshotWish), service.clock()
    if wish.asked is None:
        store.heartbeats.wish(wish.nodes, now)
    asked = wish.asked or now
    waiting = [node for node in wish.nodes if not snapshots.has_answered(store, node, asked)]
    return {
        "asked": asked,
        "waiting": waiting,
        "listening": [node for node in waiting if snapshots.has_a_recorder(store, node, now)],
    }


def verify(service: Service, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("verify a repair")
    store, request = service.store, parse(body, VerifyRequest)
    if silent := [node for node in request.nodes if not snapshots.has_answered(store, node, request.asked)]:
        raise Refused(f"{silent[0]} has sent no snapshot since the request")
    examined, under_load = service.watchman.look_at(request.nodes), None
    if began := request.load_began:
        load = verification.case_of_the_load(store, service.settings.expected, examined.case, began, service.clock())
        under_load = service.judge.examine(load)
    with store.db.writing():  # so that no incident opens between the judgement and its record
        if request.shared is None:
            subject, chosen = request.nodes[0], lifecycle.live_on(store, request.nodes[0])
        else:
            chosen = [lifecycle.find(store, request.shared)]
            subject = chosen[0].incident.finding.part
            if chosen[0].incident.state not in LIVE:
                raise Refused(f"incident {request.shared} is {chosen[0].incident.state} already")
        earlier = store.audit.burn_ins_of_others(subject) if request.burn_in else []
        burn_in = judged(request.burn_in, [measurement for one in earlier for measurement in one.burn_in])
        trial = verification.Trial(store, examined, request.asked, service.clock(), burn_in, began, under_load)
        result = trial.verify(subject, chosen, caller.name)
        settled = not trial.may_change(result, chosen) or request.last_try
        if settled and (result.outcome == "failed" or not request.load_follows):
            verification.record(store, result, trial.now)
    drained = subject in store.audit.drained_nodes()
    return {"settled": settled, "verification": result, "text": incidents.verified(result, drained, request.display)}
