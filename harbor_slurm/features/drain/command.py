"""`harbor drain` and `harbor resume`.

The server supplies the evidence and gives permission. The scheduler is then told with the operator's own rights.
"""

from typing import TYPE_CHECKING

import click

from harbor_slurm.commands.operator import Operator, operator_json, words_of, yes_option
from harbor_slurm.commands.running import tell
from harbor_slurm.features.incidents.api import IncidentQuery
from harbor_slurm.features.incidents.targets import resolve
from harbor_slurm.features.verify.snapshots import await_snapshots
from harbor_slurm.schedulers import backend, reasons
from harbor_slurm.util.errors import Refused

if TYPE_CHECKING:
    from harbor_slurm.schedulers.base import JobSource

SNAPSHOT_WITHIN = 25  # seconds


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
    from harbor_slurm.features.drain.drainer import Drainer, NotDrained

    if approved and (targets or reason or force or requeue):
        raise click.UsageError("--approved takes its nodes from the incidents, and the rest from harbor.yaml")
    if every and not approved:
        raise click.UsageError("--every goes with --approved")
    if not targets and reason:
        raise click.UsageError("--reason needs nodes")
    operator = Operator(as_json, yes or approved)
    scheduler, control = backend.job_source(operator.settings), backend.node_control(operator.settings)
    if approved:
        from harbor_slurm.features.drain.auto_drain import auto_drain

        return auto_drain(operator, scheduler, control, dry_run, every)
    nodes, in_service = _nodes_to_drain(operator, scheduler, targets), []
    if not nodes:
        operator.say("Nothing awaits a drain.")
    drainer = Drainer(operator, scheduler, control, words_of(reason, reasons.LONGEST), requeue, dry_run, force)
    for node in nodes:
        try:
            if not drainer.reason:
                await_snapshots(operator, [node], SNAPSHOT_WITHIN, recorders_only=True)
            drainer.drain(node)
        except NotDrained as error:
            if len(nodes) == 1:
                raise
            tell(str(error))
            in_service.append(node)
        if node != nodes[-1]:
            operator.say("")
    if in_service:
        raise Refused(f"{len(in_service)} of {len(nodes)} nodes stay in service")
    return None


@click.command()
@click.argument("target", metavar="NODES|INCIDENT")
@yes_option
@click.option("--force", is_flag=True, help="Also a node that is not verified, or that someone else drained.")
@operator_json
def resume(target: str, yes: bool, force: bool, as_json: bool) -> None:
    """Return a verified node to service. It stays on probation for its next jobs."""
    from harbor_slurm.features.drain.resumer import resume_node

    operator = Operator(as_json, yes)
    scheduler, control = backend.job_source(operator.settings), backend.node_control(operator.settings)
    named = resolve(operator, scheduler, target)
    if incident := named.shared_incident:
        hint = f"run `{incident.next}`" if incident.state == "verified" else "name the nodes to resume"
        raise Refused(f"incident {target} is about a part that nodes share: {hint}")
    for node in named.nodes:
        resume_node(operator, scheduler, control, node, force)


def _nodes_to_drain(operator: Operator, scheduler: "JobSource", targets: tuple[str, ...]) -> list[str]:
    """Returns the nodes that the arguments name or, with no argument, all whose incidents call for a drain."""
    nodes = []
    for word in targets:
        named = resolve(operator, scheduler, word)
        if named.incident and named.incident.state not in ("open", "drained"):
            raise Refused(f"incident {word} is {named.incident.state}")
        if named.shared_incident:
            raise Refused(f"incident {word} is about a part that nodes share, so draining them would repair nothing")
        nodes += named.nodes
    if not targets:
        known, incidents = scheduler.nodes(), operator.ask(IncidentQuery()).incidents
        findings = (incident.finding for incident in incidents if incident.state == "open")
        nodes = [finding.node for finding in findings if finding.drain and finding.node and finding.node in known]
    return list(dict.fromkeys(nodes))
