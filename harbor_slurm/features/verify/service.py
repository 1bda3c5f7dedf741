"""The server's side of `harbor verify`, and of the fresh snapshots that it and `harbor drain` wait for."""

from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis import snapshots
from harbor_slurm.features.context import Context
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.operations import parse
from harbor_slurm.features.verify import verification
from harbor_slurm.features.verify.api import SnapshotQuery, SnapshotStatus, VerifyReply, VerifyRequest
from harbor_slurm.features.verify.load_results import compare_with_peers
from harbor_slurm.model.case import Case
from harbor_slurm.model.heartbeat import RESTING
from harbor_slurm.model.incident import LIVE, Verification
from harbor_slurm.model.readings import GPU_SOURCES
from harbor_slurm.util.errors import Code, Refused


def snapshot_status(context: Context, caller: Caller, body: bytes) -> SnapshotStatus:
    """Requests snapshots if this is a new request, and returns who has not answered."""
    caller.must_be_admin("drain or verify a node")
    store, query, now = context.store, parse(body, SnapshotQuery), context.clock()
    if query.asked is None:
        store.heartbeats.request_snapshot(query.nodes, now)
    asked = query.asked or now
    waiting = [node for node in query.nodes if not snapshots.has_answered(store, node, asked)]
    return SnapshotStatus(asked, waiting, [node for node in waiting if snapshots.has_a_recorder(store, node, now)])


def verify(context: Context, caller: Caller, body: bytes) -> VerifyReply:
    """Tests a repair against the new snapshots and any burn-in. It records the outcome once that is settled."""
    caller.must_be_admin("verify a repair")
    store, request = context.store, parse(body, VerifyRequest)
    if silent := [node for node in request.nodes if not snapshots.has_answered(store, node, request.asked)]:
        raise Refused(f"{silent[0]} has sent no snapshot since the request", code=Code.NO_SNAPSHOT)
    matches, under_load = context.monitor.evaluate(request.nodes), None
    if began := request.load_began:
        load = verification.case_of_the_load(store, context.settings.expected, matches.case, began, context.clock())
        under_load = context.diagnoser.examine(load)
    with store.transaction():  # so that no incident opens between the check and its record
        if request.shared is None:
            subject, records = request.nodes[0], lifecycle.live_on(store, request.nodes[0])
        else:
            records = [lifecycle.find(store, request.shared)]
            subject = records[0].incident.finding.part
            if records[0].incident.state not in LIVE:
                raise Refused(f"incident {request.shared} is {records[0].incident.state} already")
        earlier = store.audit.burn_ins_of_others(subject) if request.burn_in else []
        burn_in = compare_with_peers(
            request.burn_in, [measurement for other in earlier for measurement in other.burn_in]
        )
        # The GPUs rest after the load too, but they were read all through it.
        verifier = verification.Verifier(
            store, matches, began or request.asked, context.clock(), burn_in, began, under_load
        )
        result = verifier.verify(subject, records, caller.name)
        resting = (
            not (began or request.load_follows)
            and _has_a_resting_gpu(matches.case, request.asked)
            and _may_yet_pass(result)
        )
        settled = not (resting or verifier.may_change(result, records)) or request.last_try
        if settled and (result.outcome == "failed" or not request.load_follows):
            verification.save(store, result, verifier.now)
    return VerifyReply(result, settled, resting, drained=subject in store.audit.drained_nodes())


def _has_a_resting_gpu(case: Case, asked: float) -> bool:
    """Returns whether the snapshot left out a GPU that a job has just used. Another follows after its rest."""
    put_off = {
        gap.part: gap.until
        for gap in case.gaps
        if gap.reason == RESTING and gap.until - case.clock_offsets.get(gap.part.partition("/")[0], 0) > asked - 1
    }
    read = {
        series.part
        for series in case.series
        if series.source in GPU_SOURCES and series.points[-1][0] > put_off.get(series.part, 1e11)
    }
    return bool(put_off.keys() - read)


def _may_yet_pass(result: Verification) -> bool:
    """Returns whether the verification has neither passed nor been refuted."""
    refuted = any(check.outcome == "failed" for check in result.checks) or any(
        measurement.problem for measurement in result.burn_in
    )
    return result.outcome != "passed" and not refuted
