"""Returns one node to service: shows its verification, asks, and tells the scheduler with the server's permission."""

from harbor_slurm.commands.operator import Operator
from harbor_slurm.features.drain import render
from harbor_slurm.features.drain.api import DrainIntent, ResumeQuery
from harbor_slurm.features.drain.permission import permitted
from harbor_slurm.render.text import count, safe
from harbor_slurm.schedulers import reasons
from harbor_slurm.schedulers.base import JobSource, NodeControl, NodeState
from harbor_slurm.util.errors import Refused


def resume_node(operator: Operator, scheduler: JobSource, control: NodeControl, node: str, force: bool) -> None:
    """Raises Refused if the node is not verified, someone else drained it, or the operator says no."""

    def refuse_if_anothers(state: NodeState) -> None:
        if (theirs := reasons.someone_elses(state.reason, control.automatic_reasons)) and not force:
            raise Refused(f"someone else took {node} out of service ({theirs}). Ask them, then pass --force")

    evidence = operator.ask(ResumeQuery(node))
    if control.recover(node):
        operator.say(f"Cleared up after a burn-in of {node} that did not finish.")
    state, obstacle = scheduler.nodes()[node], evidence.obstacle
    incidents = [incident.id for incident in evidence.incidents]
    result = {"schema": 1, "node": node, "incidents": incidents, "verified": not obstacle}
    if not (state.drained or state.down or incidents):
        operator.say(f"{node} is in service already.")
        return operator.report(result | {"probation": 0})
    operator.say(render.resume_evidence(evidence, operator.display).rstrip())
    operator.say(f"  Reason    {safe(state.reason)}\n" if state.reason else "")
    refuse_if_anothers(state)
    words = f"unverified, for {obstacle}" if obstacle else "verified"
    intent = DrainIntent(node, words, 0, [], force, "resume", dry_run=True)
    operator.ask(intent)  # nobody should be asked for what would be refused
    if not operator.confirms(f"Return {node} to service{', unverified' if obstacle else ''}?"):
        raise Refused(f"{node} was not resumed")
    state, intent.dry_run = scheduler.nodes()[node], False  # the answer may have taken a while
    refuse_if_anothers(state)
    with permitted(operator, intent):
        if state.drained or state.down:
            control.uncordon(node)
    probation = f", on probation for its next {count(evidence.probation, 'job')}" if evidence.probation else ""
    operator.say(f"{node} is in service{probation}.")
    return operator.report(result | {"probation": evidence.probation})
