"""Drains one node: shows the evidence, asks, and tells the scheduler with the server's permission."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from harbor_slurm.commands.operator import Operator
from harbor_slurm.commands.running import tell
from harbor_slurm.features.drain import render
from harbor_slurm.features.drain.api import DrainIntent, DrainQuery
from harbor_slurm.features.drain.permission import permitted
from harbor_slurm.model.diagnosis import Finding
from harbor_slurm.render.text import safe
from harbor_slurm.schedulers import reasons
from harbor_slurm.schedulers.base import JobSource, NodeControl
from harbor_slurm.util.errors import BadInput, Refused


class NotDrained(Refused):
    """This node stays in service, and the command may go on to the next."""


@dataclass
class Drainer:
    """Holds the options of one `harbor drain`."""

    operator: Operator
    scheduler: JobSource
    control: NodeControl
    reason: str  # the operator's own words
    requeue: bool
    dry_run: bool
    force: bool = False
    approved: bool = False

    def __post_init__(self) -> None:
        self._would_drain: list[str] = []  # in a dry run, so that they count towards the cap

    def drain(self, node: str) -> None:
        """Raises NotDrained if nothing speaks against the node or the operator says no, and Refused at the cap."""
        operator = self.operator
        if self.approved:  # at the cap, each turn would otherwise repeat the whole report
            operator.ask(self._intent(node, [], dry_run=True))
        evidence = operator.ask(DrainQuery(node, self.approved))
        findings = [reason.finding for reason in evidence.valid_reasons]
        if findings or not self.approved:
            operator.say(render.drain_evidence(evidence, operator.display).rstrip() + "\n")
        if not findings and not self.reason:
            healed = f"{node} now reads as it should (see `harbor verify {node}`)"
            why = healed if evidence.reasons else f"nothing proves {node} faulty"
            raise NotDrained(f"{why}; to drain it all the same, give --reason")
        running = self.scheduler.running_on(node)
        affected = {job for reason in evidence.valid_reasons for job in reason.running}
        leaving = [job.id for job in running if self.requeue and (job.id in affected or not findings)]
        operator.say(render.running_jobs(running, leaving, operator.display))
        trial = self._intent(node, findings, dry_run=True)
        operator.say(f"Reason: {safe(trial.reason)}")
        operator.ask(trial)  # nobody should be asked for what would be refused
        result = {"schema": 1, "node": node, "findings": findings, "running": [job.id for job in running]}
        result |= {"incidents": [reason.incident.id for reason in evidence.valid_reasons], "dry_run": self.dry_run}
        if self.dry_run:
            self._would_drain.append(node)
            operator.say(f"A dry run: {node} was not drained.")
            return operator.report(result | {"reason": trial.reason, "requeued": leaving})
        if not operator.confirms(f"Drain {node}?"):
            raise NotDrained(f"{node} was not drained")
        intent = self._intent(node, findings, dry_run=False)  # the answer may have taken a while
        with permitted(operator, intent) as outcome:
            self.control.cordon(node, intent.reason)
            requeued = self.control.requeue(leaving, operator.say, tell)
            outcome.requeued = requeued.jobs
        requeued.finish()
        operator.say(f"{node} is {'draining' if len(running) > len(outcome.requeued) else 'drained'}.")
        operator.say(f"After the repair: harbor verify {node}")
        return operator.report(result | {"reason": intent.reason, "requeued": outcome.requeued})

    def _intent(self, node: str, findings: Sequence[Finding], dry_run: bool) -> DrainIntent:
        """Reads the scheduler again, for the node's present reason and the nodes that count towards the cap."""
        began, nodes = time.monotonic(), self.scheduler.nodes()
        if node not in nodes:
            raise BadInput(f"{self.scheduler.name} has no node {node!r}")
        out = [state.name for state in nodes.values() if state.drained and state.reason.startswith(reasons.PREFIX)]
        for reservation in self.scheduler.reservations():
            out += reservation.nodes if reservation.burn_in else []
        causes = [(safe(finding.summary), finding.signature) for finding in findings]
        ours = reasons.ours(nodes[node].reason, safe(self.reason), causes)
        return DrainIntent(
            node,
            reasons.keeping(nodes[node].reason, ours),
            fleet_size=len(nodes),
            already_drained=out + self._would_drain,
            force=self.force,
            action="approved" if self.approved else "drain",
            looked_ago=time.monotonic() - began + 1,
            dry_run=dry_run,
        )
