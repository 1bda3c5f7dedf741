"""The requests and replies of `harbor drain` and `harbor resume`."""

from typing import Literal

from msgspec import Struct

from harbor_slurm.client.protocol import Request
from harbor_slurm.model.bundle import NodeName
from harbor_slurm.model.diagnosis import Diagnosis, Finding
from harbor_slurm.model.incident import Incident, Verification


class DrainReason(Struct):
    """An incident that calls for a drain, with what the node's latest evidence says of it."""

    incident: Incident
    finding: Finding  # from the latest evidence, if that shows the fault
    current: bool  # the latest evidence shows the fault
    healed: bool  # the very reading that failed is now as it should be
    running: list[str]  # the jobs that it affects


class DrainEvidence(Struct):
    """What is known against a node."""

    node: str
    heard: float | None  # when it last sent anything
    diagnosis: Diagnosis
    reasons: list[DrainReason]

    @property
    def valid_reasons(self) -> list[DrainReason]:
        """The reasons that the latest evidence does not refute."""
        return [reason for reason in self.reasons if not reason.healed]


class DrainQuery(Request[DrainEvidence]):
    """Asks whether, and why, a node should leave service."""

    operation = "drain-evidence"
    node: NodeName
    approved: bool = False  # only for the signatures that `standing_approval` names


class AutoDrainQuery(Request[list[str]]):
    """Asks for the nodes that `standing_approval` allows to be drained now."""

    operation = "drain-approved"


class ResumeEvidence(Struct):
    """What is known for and against returning a node to service."""

    node: str
    incidents: list[Incident]
    verification: Verification | None  # the latest
    obstacle: str | None  # why the node does not count as verified
    probation: int  # the number of jobs for which it would be on probation


class ResumeQuery(Request[ResumeEvidence]):
    """Asks whether a node is fit for service."""

    operation = "resume-evidence"
    node: NodeName


class DrainIntent(Request[int]):
    """Asks for permission to drain or resume a node. The reply is the number by which to report the outcome."""

    operation = "drain-intent"
    node: NodeName
    reason: str
    fleet_size: int
    already_drained: list[str]  # by Harbor, as the scheduler has it now
    force: bool = False
    action: Literal["drain", "approved", "resume"] = "drain"
    looked_ago: float = 0  # seconds since the scheduler was asked
    dry_run: bool = False  # only checks that it would be permitted


class DrainOutcome(Request[None]):
    """Reports how a permitted drain or resume went."""

    operation = "drain-outcome"
    intent: int
    error: str | None = None
    requeued: list[str] = []
