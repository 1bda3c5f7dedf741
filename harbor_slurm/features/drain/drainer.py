"""Drains one node: shows the grounds, asks, and tells Slurm with the server's leave."""

import time
from dataclasses import dataclass
from typing import Any

from harbor_slurm.features.drain.api import DrainIntent, NodeQuery
from harbor_slurm.features.drain.operator import Operator
from harbor_slurm.features.drain.requeue import Requeuer
from harbor_slurm.render.text import count, moment, safe
from harbor_slurm.schedulers.base import RunningJob
from harbor_slurm.schedulers.slurm import control, reasons
from harbor_slurm.util.errors import BadInput, Refused

MOST_JOBS_SHOWN = 20


class PassedOver(Refused):
    """This node stays in service, and the next may be looked at."""


@dataclass
class Drainer:
    operator: Operator
    reason: str
    requeue: bool
    dry_run: bool
    force: bool = False
    approved: bool = False

    def __post_init__(self) -> None:
        self._would_drain: list[str] = []

    def drain(self, node: str) -> None:
        operator = self.operator
        if self.approved:  # at the cap, each turn would repeat the whole report
            operator.ask("drain-intent", self._intent(node, [], dry_run=True))
        grounds = operator.ask("drain-grounds", NodeQuery(node, operator.display, self.approved))
        findings = grounds["findings"]
        if findings or not self.approved:
            operator.say(grounds["text"].rstrip() + "\n")
        if not findings and not self.reason:
            why = f"{node} now reads as it should (see `harbor verify {node}`)" if grounds["healed"] else None
            raise PassedOver(f"{why or f'nothing proves {node} faulty'}; to drain it all the same, give --reason")
        running = operator.slurm.running_on(node)
        leaving = [job.id for job in running if self.requeue and (job.id in grounds["affected"] or not findings)]
        self._show(running, leaving)
        trial = self._intent(node, findings, dry_run=True)
        operator.say(f"Reason: {safe(trial.reason)}")
        operator.ask("drain-intent", trial)  # nobody should be asked for what would be refused
        told = {"schema": 1, "node": node, "findings": findings, "running": [job.id for job in running]}
        told |= {"incidents": grounds["incidents"], "dry_run": self.dry_run}
        if self.dry_run:
            self._would_drain.append(node)
            operator.say(f"A dry run: {node} was not drained.")
            return operator.report(told | {"reason": trial.reason, "requeued": leaving})
        if not operator.confirms(f"Drain {node}?"):
            raise PassedOver(f"{node} was not drained")
        intent = self._intent(node, findings, dry_run=False)  # the answer may have taken a while
        requeuer = Requeuer(operator.say)
        with operator.acting(intent) as outcome:
            operator.slurm.drain(node, intent.reason)
            outcome.requeued = [job for job in leaving if requeuer.requeue(job)]
        requeuer.finish()
        operator.say(f"{node} is {'draining' if len(running) > len(outcome.requeued) else 'drained'}.")
        operator.say(f"After the repair: harbor verify {node}")
        return operator.report(told | {"reason": intent.reason, "requeued": outcome.requeued})

    def _intent(self, node: str, findings: list[Any], dry_run: bool) -> DrainIntent:
        began, nodes = time.monotonic(), self.operator.slurm.nodes()
        if node not in nodes:
            raise BadInput(f"Slurm has no node {node!r}")
        out = [state.name for state in nodes.values() if state.drained and state.reason.startswith(reasons.PREFIX)]
        out += [
            name
            for reservation in control.reservations()
            if reservation.name.startswith(control.BURN_IN)
            for name in reservation.nodes
        ]
        causes = [(safe(finding["summary"]), finding["signature"]) for finding in findings]
        ours = reasons.ours(nodes[node].reason, safe(self.reason), causes)
        return DrainIntent(
            node,
            reasons.keeping(nodes[node].reason, ours),
            len(nodes),
            out + self._would_drain,
            self.force,
            "approved" if self.approved else "drain",
            time.monotonic() - began + 1,
            dry_run,
        )

    def _show(self, running: list[RunningJob], leaving: list[str]) -> None:
        say, display = self.operator.say, self.operator.display
        fate = "there" if leaving else "there will run to the end"
        say(f"{count(len(running), 'job')} {fate}:" if running else "No job is running there.")
        for job in running[:MOST_JOBS_SHOWN]:
            since = f"  since {moment(job.since, display)}" if job.since else ""
            fate = "" if not leaving else "  to be requeued" if job.id in leaving else "  not affected, so it goes on"
            say(f"  {job.id}  {safe(job.name)}  {safe(job.user)}{since}{fate}")
        if len(running) > MOST_JOBS_SHOWN:
            say(f"  and {len(running) - MOST_JOBS_SHOWN} more")
