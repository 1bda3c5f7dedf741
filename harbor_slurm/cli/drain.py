"""`harbor drain`: the server supplies the evidence and keeps the cap; Slurm is told with the operator's own rights."""

import time
from dataclasses import dataclass
from typing import Any

import click

from harbor_slurm.cli.operator import Operator, operator_json, words_of, yes_option
from harbor_slurm.cli.running import tell
from harbor_slurm.errors import BadInput, HarborError, Refused
from harbor_slurm.reporting.text import count, moment, safe
from harbor_slurm.slurm import control, reasons
from harbor_slurm.slurm.interface import RunningJob
from harbor_slurm.transport.requests import DrainIntent, FleetQuery, NodeQuery

MOST_JOBS_SHOWN = 20
SNAPSHOT_WITHIN = 25


class _PassedOver(Refused):
    """This node stays in service, and the next may be looked at."""


@click.command()
@click.argument("targets", nargs=-1, metavar="[NODES|INCIDENT]...")
@yes_option
@click.option("--reason", metavar="TEXT", help="Your own words. Needed where Harbor has found no fault.")
@click.option("--requeue", is_flag=True, help="Send the affected running jobs back to the queue.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and do nothing.")
@click.option("--force", is_flag=True, help="Go past the cap of 10% of the fleet.")
@click.option("--approved", is_flag=True, help="Drain, without asking, what `standing_approval` names.")
@click.option("--every", type=click.IntRange(1, 3600), metavar="SECONDS", help="With --approved: go on doing so.")
@operator_json
def drain(
    targets: tuple[str, ...],
    yes: bool,
    reason: str | None,
    requeue: bool,
    dry_run: bool,
    force: bool,
    approved: bool,
    every: int | None,
    as_json: bool,
) -> None:
    """Show why a node should leave service, ask, and drain it. With no argument, go through all that await it."""
    if approved and (targets or reason or force or requeue):
        raise click.UsageError("--approved takes its nodes from the incidents, and the rest from harbor.yaml")
    if every and not approved:
        raise click.UsageError("--every goes with --approved")
    if not targets and reason:
        raise click.UsageError("--reason needs nodes")
    operator = Operator(as_json, yes or approved)
    if approved:
        return _by_standing_approval(operator, dry_run, every)
    nodes = _nodes_of(operator, targets)
    if not nodes:
        operator.say("Nothing awaits a drain.")
    drainer, left = _Drainer(operator, words_of(reason, reasons.LONGEST), requeue, dry_run, force), []
    for node in nodes:
        try:
            if not drainer.reason:
                operator.snapshots([node], SNAPSHOT_WITHIN, of_recorders_only=True)
            drainer.drain(node)
        except _PassedOver as error:
            if len(nodes) == 1:
                raise
            tell(str(error))
            left.append(node)
        if node != nodes[-1]:
            operator.say("")
    if left:
        raise Refused(f"{len(left)} of {len(nodes)} nodes stay in service")
    return None


def _nodes_of(operator: Operator, targets: tuple[str, ...]) -> list[str]:
    found = []
    for word in targets:
        nodes, incident = operator.named(word)
        if incident and incident["state"] not in ("open", "drained"):
            raise Refused(f"incident {word} is {incident['state']}")
        if incident and not incident["finding"]["node"]:
            raise Refused(f"incident {word} is about a part that nodes share, so draining them would mend nothing")
        found += nodes
    if not targets:
        known, waiting = operator.slurm.nodes(), [one for one in operator.incidents() if one["state"] == "open"]
        found = [node for one in waiting if one["finding"]["drain"] and (node := one["finding"]["node"]) in known]
    return list(dict.fromkeys(found))


def _by_standing_approval(operator: Operator, dry_run: bool, every: int | None) -> None:
    from harbor_slurm.fleet.library import signatures

    approval = operator.settings.standing_approval
    if not (approval and approval.signatures):
        raise BadInput("harbor.yaml has no standing_approval.signatures")
    if strangers := set(approval.signatures) - {one.id for one in signatures() if one.role == "fault" and one.drain}:
        raise BadInput(f"standing_approval.signatures: {min(strangers)!r} is no signature that asserts a node's fault")
    drainer, told = _Drainer(operator, "", approval.requeue, dry_run, approved=True), set[str]()
    while True:
        errors: list[HarborError] = []
        try:
            nodes = operator.ask("drain-approved", FleetQuery())
        except HarborError as error:
            nodes, errors = [], [error]
        for node in nodes:
            try:
                drainer.drain(node)
            except HarborError as error:
                errors.append(error)
        if errors and not every:
            raise errors[0]
        for message in sorted(set(map(str, errors)) - told):
            tell(message)
        if not every:
            return
        told = set(map(str, errors))
        time.sleep(every)


@dataclass
class _Drainer:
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
            raise _PassedOver(f"{why or f'nothing proves {node} faulty'}; to drain it all the same, give --reason")
        running = operator.slurm.running_on(node)
        leaving = [one.id for one in running if self.requeue and (one.id in grounds["affected"] or not findings)]
        self._show(running, leaving)
        trial = self._intent(node, findings, dry_run=True)
        operator.say(f"Reason: {safe(trial.reason)}")
        operator.ask("drain-intent", trial)  # nobody should be asked for what would be refused
        told = {"schema": 1, "node": node, "findings": findings, "running": [one.id for one in running]}
        told |= {"incidents": grounds["incidents"], "dry_run": self.dry_run}
        if self.dry_run:
            self._would_drain.append(node)
            operator.say(f"A dry run: {node} was not drained.")
            return operator.report(told | {"reason": trial.reason, "requeued": leaving})
        if not operator.confirms(f"Drain {node}?"):
            raise _PassedOver(f"{node} was not drained")
        intent = self._intent(node, findings, dry_run=False)  # the answer may have taken a while
        with operator.acting(intent) as outcome:
            operator.slurm.drain(node, intent.reason)
            outcome.requeued = [job for job in leaving if self._requeued(job)]
        operator.say(f"{node} is {'draining' if len(running) > len(outcome.requeued) else 'drained'}.")
        operator.say(f"After the repair: harbor verify {node}")
        return operator.report(told | {"reason": intent.reason, "requeued": outcome.requeued})

    def _intent(self, node: str, findings: list[Any], dry_run: bool) -> DrainIntent:
        began, nodes = time.monotonic(), self.operator.slurm.nodes()
        if node not in nodes:
            raise BadInput(f"Slurm has no node {node!r}")
        out = [one.name for one in nodes.values() if one.drained and one.reason.startswith(reasons.PREFIX)]
        out += [name for one in control.reservations() if one.name.startswith(control.BURN_IN) for name in one.nodes]
        causes = [(safe(one["summary"]), one["signature"]) for one in findings]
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
        for one in running[:MOST_JOBS_SHOWN]:
            since = f"  since {moment(one.since, display)}" if one.since else ""
            fate = "" if not leaving else "  to be requeued" if one.id in leaving else "  not affected, so it goes on"
            say(f"  {one.id}  {safe(one.name)}  {safe(one.user)}{since}{fate}")
        if len(running) > MOST_JOBS_SHOWN:
            say(f"  and {len(running) - MOST_JOBS_SHOWN} more")

    def _requeued(self, job: str) -> bool:
        try:
            control.requeue(job)
        except HarborError as error:
            tell(f"job {job} was not requeued: {error}")
            return False
        self.operator.say(f"Job {job} is back in the queue.")
        return True
