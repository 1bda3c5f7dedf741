"""What the server can be asked. Each operation takes the service, the caller and the request's body."""

from typing import TypeVar

import msgspec

from harbor_slurm.util.errors import BadInput

T = TypeVar("T")

# By name: the module here, and its function. A command with no server imports only the one that it needs.
OPERATIONS = {
    "bundle": "uploads.bundle",
    "heartbeat": "uploads.heartbeat",
    "claim-output": "uploads.claim_output",
    "jobs": "jobs.report",
    "job-table": "jobs.table",
    "nodes": "nodes.report",
    "node-health": "nodes.node_health",
    "exclude-list": "nodes.exclude_list",
    "background": "nodes.background_of",
    "accept": "nodes.accept_deviations",
    "drain-grounds": "drain.grounds",
    "drain-intent": "drain.intent",
    "drain-outcome": "drain.outcome",
    "drain-approved": "drain.approved",
    "resume-grounds": "drain.resume_grounds",
    "incidents": "incidents.report",
    "dismiss": "incidents.dismiss",
    "snapshots": "verify.await_snapshots",
    "verify": "verify.verify",
    "maintenance": "maintenance.plan",
    "offenders": "offenders.report",
    "panel-link": "panel.link",
    "summary": "summary.report",
    "verdicts": "verdicts.report",
    "failure-mail": "verdicts.failure_mail",
    "export": "export.pack",
    "doctor": "doctor.report",
}


def parse(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"the request is malformed: {error}") from None


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"
