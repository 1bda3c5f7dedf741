"""Takes what nodes send: bundles, heartbeats and claims to read a job's output."""

import re
import time
from functools import partial

import msgspec

from harbor_slurm.auth.access import Caller
from harbor_slurm.diagnosis.snapshots import heartbeat_response
from harbor_slurm.features.context import Context
from harbor_slurm.features.operations import parse
from harbor_slurm.features.uploads.output_claims import OutputClaims
from harbor_slurm.model.bundle import NewerFormat
from harbor_slurm.model.output_claim import OutputClaim
from harbor_slurm.util.errors import Refused, Unreachable

_NUMBER = re.compile("[1-9][0-9]{0,8}")
EPILOG_OVERDUE = 120
PROGRESS_A_SECOND = 8  # reports, from the whole fleet


def bundle(context: Context, caller: Caller, body: bytes) -> dict[str, bool]:
    """Stores a bundle, and returns whether it was new."""
    _must_be_a_node(context, caller)
    try:
        return {"new": context.store.intake.add_bundle(body, time.time(), partial(_must_speak_for, caller))}
    except NewerFormat as error:
        raise Unreachable(str(error)) from None  # the node should keep it


def heartbeat(context: Context, caller: Caller, body: bytes) -> dict[str, object]:
    """Takes a heartbeat, and returns what the node should do."""
    _must_be_a_node(context, caller)
    now = time.time()
    beat = context.store.intake.receive_heartbeat(body, caller.received, partial(_must_speak_for, caller))
    ended = [job for job in beat.jobs if _long_over(context, beat.node, job, now)]
    response = heartbeat_response(context.store, beat.node, ended, now)
    response.progress_every = context.job_monitor.running_jobs // PROGRESS_A_SECOND
    # The server is upgraded before its nodes, and a recorder that writes HARBOR1 takes ids only as numbers.
    return {**msgspec.to_builtins(response), "ended": [int(job) if _NUMBER.fullmatch(job) else job for job in ended]}


def claim_output(context: Context, caller: Caller, body: bytes) -> bool | None:
    """Returns whether this node should read a job's output, or None if it should ask again."""
    _must_be_a_node(context, caller)
    claim = parse(body, OutputClaim)
    _must_speak_for(caller, claim.node)
    return context.shared(_output_claims).answer(claim)


def _output_claims(context: Context) -> OutputClaims:
    return OutputClaims(context.store.attempts.with_job_id, context.clock)


def _must_be_a_node(context: Context, caller: Caller) -> None:
    """Refuses anyone who speaks for no node, before their upload is even decoded."""
    if not caller.principal.speaks_for(None):
        raise Refused(
            f"evidence is accepted only from node_user ({context.settings.node_user}), not {caller.principal.label}"
        )


def _must_speak_for(caller: Caller, node: str) -> None:
    if not caller.principal.speaks_for(node):
        raise Refused(f"{caller.principal.label} may not send evidence about {node}")


def _long_over(context: Context, node: str, job: str, now: float) -> bool:
    """Returns whether a job that the node takes to be running ended long ago.

    A node that missed its Epilog would otherwise hold the job's GPUs open for ever.
    """
    evidence, end = context.store.evidence, context.store.attempts.end_of(job)
    if end >= now - EPILOG_OVERDUE:
        return False
    offset = evidence.clock_offset(node)
    return all(event.time - offset < end + EPILOG_OVERDUE for _, event in evidence.hook_events(node, job))
