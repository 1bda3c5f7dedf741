"""`harbor resume`."""

import click

from harbor_slurm.features.drain.api import DrainIntent, NodeQuery
from harbor_slurm.features.drain.operator import Operator, operator_json, yes_option
from harbor_slurm.render.text import count, safe
from harbor_slurm.schedulers.slurm import control, reasons
from harbor_slurm.schedulers.slurm.interface import NodeState
from harbor_slurm.util.errors import Refused


@click.command()
@click.argument("target", metavar="NODES|INCIDENT")
@yes_option
@click.option("--force", is_flag=True, help="Also a node that is not verified, or that someone else drained.")
@operator_json
def resume(target: str, yes: bool, force: bool, as_json: bool) -> None:
    """Return a verified node to service. It stays on probation for its next jobs."""
    operator = Operator(as_json, yes)
    nodes, incident = operator.named(target)
    if incident and not incident["finding"]["node"]:
        hint = f"run `{incident['next']}`" if incident["state"] == "verified" else "name the nodes to resume"
        raise Refused(f"incident {target} is about a part that nodes share: {hint}")
    for node in nodes:
        _resume(operator, node, force)


def _resume(operator: Operator, node: str, force: bool) -> None:
    from harbor_slurm.features.loadtests import burn_in

    grounds = operator.ask("resume-grounds", NodeQuery(node, operator.display))
    if burn_in.recover(node):
        operator.say(f"Cleared up after a burn-in of {node} that did not finish.")
    state, unverified = operator.slurm.nodes()[node], grounds["unverified"]
    told = {"schema": 1, "node": node, "incidents": grounds["incidents"], "verified": not unverified}
    if not (state.drained or state.down or grounds["incidents"]):
        operator.say(f"{node} is in service already.")
        return operator.report(told | {"probation": 0})
    operator.say(grounds["text"].rstrip())
    operator.say(f"  Reason    {safe(state.reason)}\n" if state.reason else "")
    _refuse_anothers(state, force)
    words = f"unverified, for {unverified}" if unverified else "verified"
    intent = DrainIntent(node, words, 0, [], force, "resume", dry_run=True)
    operator.ask("drain-intent", intent)
    if not operator.confirms(f"Return {node} to service{', unverified' if unverified else ''}?"):
        raise Refused(f"{node} was not resumed")
    state, intent.dry_run = operator.slurm.nodes()[node], False  # the answer may have taken a while
    _refuse_anothers(state, force)
    with operator.acting(intent):
        if state.drained or state.down:
            control.resume(node)
    probation = grounds["probation"]
    operator.say(
        f"{node} is in service" + (f", on probation for its next {count(probation, 'job')}." if probation else ".")
    )
    return operator.report(told | {"probation": probation})


def _refuse_anothers(state: NodeState, force: bool) -> None:
    if (theirs := reasons.someone_elses(state.reason)) and not force:
        raise Refused(f"someone else took {state.name} out of service ({theirs}). Ask them, then pass --force")
