"""Lists what the server can be asked. An operation is a function of the context, the caller and the request's body."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import msgspec

from harbor_slurm.util.errors import BadInput, Code, Unreachable

T = TypeVar("T")

# By name: the feature, and the function in its service.py. A command with no server imports only the one that it needs.
OPERATIONS = {
    "bundle": "uploads.bundle",
    "heartbeat": "uploads.heartbeat",
    "claim-output": "uploads.claim_output",
    "jobs": "jobs.report",
    "job-table": "jobs.table",
    "node-health": "nodes.node_health",
    "exclude-list": "nodes.exclude_list",
    "background": "nodes.background_of",
    "accept": "nodes.accept_deviations",
    "drain-evidence": "drain.drain_evidence",
    "drain-intent": "drain.intent",
    "drain-outcome": "drain.outcome",
    "drain-approved": "drain.approved",
    "resume-evidence": "drain.resume_evidence",
    "incidents": "incidents.report",
    "dismiss": "incidents.dismiss",
    "snapshots": "verify.snapshot_status",
    "verify": "verify.verify",
    "maintenance": "maintenance.plan",
    "offenders": "offenders.report",
    "panel-link": "panel.link",
    "summary": "summary.report",
    "summary-receipt": "summary.record_receipt",
    "verdicts": "verdicts.report",
    "failure-mail": "verdicts.failure_mail",
    "export": "export.pack",
    "doctor": "doctor.report",
}


def handler_of(operation: str) -> Callable[..., Any]:
    """Imports and returns the function that answers an operation."""
    if operation not in OPERATIONS:
        message = f"this server has no operation {operation!r}: is it an older release?"
        raise Unreachable(message, code=Code.OTHER_RELEASE)
    feature, function = OPERATIONS[operation].split(".")
    handler: Callable[..., Any] = getattr(import_module(f"harbor_slurm.features.{feature}.service"), function)
    return handler


def parse(body: bytes, shape: type[T]) -> T:
    """Decodes a request's body, or raises BadInput."""
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(
            f"the request is malformed: {error}; do the command and the server run the same release?"
        ) from None
