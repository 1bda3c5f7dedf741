"""`harbor drain`: the server supplies the evidence and keeps the cap; Slurm is told with the operator's own rights."""

import click

from harbor_slurm.commands.running import tell
from harbor_slurm.features.drain.auto_drain import by_standing_approval
from harbor_slurm.features.drain.drainer import Drainer, PassedOver
from harbor_slurm.features.drain.operator import Operator, operator_json, words_of, yes_option
from harbor_slurm.schedulers.slurm import reasons
from harbor_slurm.util.errors import Refused

SNAPSHOT_WITHIN = 25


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
        return by_standing_approval(operator, dry_run, every)
    nodes = _nodes_of(operator, targets)
    if not nodes:
        operator.say("Nothing awaits a drain.")
    drainer, left = Drainer(operator, words_of(reason, reasons.LONGEST), requeue, dry_run, force), []
    for node in nodes:
        try:
            if not drainer.reason:
                operator.snapshots([node], SNAPSHOT_WITHIN, of_recorders_only=True)
            drainer.drain(node)
        except PassedOver as error:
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
        known, waiting = (
            operator.slurm.nodes(),
            [incident for incident in operator.incidents() if incident["state"] == "open"],
        )
        found = [node for one in waiting if one["finding"]["drain"] and (node := one["finding"]["node"]) in known]
    return list(dict.fromkeys(found))
