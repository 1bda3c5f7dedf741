"""`harbor drain`: the server supplies the evidence and keeps the cap; Slurm is told with the operator's own rights."""

import json
from contextlib import suppress

import click

from harbor_slurm import config
from harbor_slurm.cli import centre
from harbor_slurm.errors import BadInput, HarborError, Refused
from harbor_slurm.transport.requests import DrainIntent, DrainOutcome, NodeQuery

PREFIX = "harbor: "
EARLIER = " | was: "
LONGEST_REASON = 200
MOST_JOBS_SHOWN = 20


@click.command()
@click.argument("node")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--reason", metavar="TEXT", help="Your own words. Needed where Harbor has found no fault.")
@click.option("--force", is_flag=True, help="Go past the cap of 10% of the fleet.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON, and the rest to standard error.")
def drain(node: str, yes: bool, reason: str | None, force: bool, as_json: bool) -> None:
    """Show why a node should leave service, ask, and drain it. Running jobs finish."""
    from harbor_slurm.reporting.text import count, moment, safe
    from harbor_slurm.slurm.interface import connect

    def say(line: str) -> None:
        click.echo(line, err=as_json)

    settings, display = config.load(), centre.display()
    slurm = connect(settings.slurm_backend)
    if node not in slurm.nodes():
        raise BadInput(f"Slurm has no node {node!r}")
    grounds = centre.ask(settings, "drain-grounds", NodeQuery(node, display))
    say(grounds["text"].rstrip() + "\n")
    findings = grounds["findings"]
    if not findings and not (reason or "").strip():
        raise Refused(f"nothing proves {node} faulty; to drain it all the same, give --reason")

    running = slurm.running_on(node)
    say(f"{count(len(running), 'job')} there will run to the end:" if running else "No job is running there.")
    for one in running[:MOST_JOBS_SHOWN]:
        since = f"  since {moment(one.since, display)}" if one.since else ""
        say(f"  {one.id}  {safe(one.name)}  {safe(one.user)}{since}")
    if len(running) > MOST_JOBS_SHOWN:
        say(f"  and {len(running) - MOST_JOBS_SHOWN} more")

    causes = [f"{one['summary']} [{one['signature']}]" for one in findings[:1]]
    causes += [f"and {len(findings) - 1} more"] if len(findings) > 1 else []
    ours = PREFIX + safe("; ".join(filter(None, [reason, *causes]))).replace('"', "'")[:LONGEST_REASON]
    say(f"Reason: {safe(_keeping(slurm.nodes()[node].reason, ours))}")
    if not yes and not _confirmed(f"Drain {node}?", as_json):
        raise Refused(f"{node} was not drained")

    nodes = slurm.nodes()  # the answer may have taken a while
    written = _keeping(nodes[node].reason, ours)
    drained = [one.name for one in nodes.values() if one.drained and one.reason.startswith(PREFIX)]
    intent = centre.ask(settings, "drain-intent", DrainIntent(node, written, len(nodes), drained, force))
    outcome = DrainOutcome(intent, "interrupted")
    try:
        slurm.drain(node, written)
        outcome.error = None
    except HarborError as error:
        outcome.error = str(error)
        raise
    finally:
        with suppress(HarborError):  # Slurm holds the truth either way
            centre.ask(settings, "drain-outcome", outcome)
    say(f"{node} is {'draining' if running else 'drained'}.")
    say(f"After the repair: scontrol update nodename={node} state=resume")
    if as_json:
        jobs = [one.id for one in running]
        click.echo(json.dumps({"schema": 1, "node": node, "reason": written, "findings": findings, "running": jobs}))


def _keeping(present: str, ours: str) -> str:
    """A second drain replaces the reason without a trace, so someone else's is kept behind ours."""
    theirs = present.partition(EARLIER)[2] if present.startswith(PREFIX) else present
    return ours + EARLIER + theirs if theirs else ours


def _confirmed(question: str, to_stderr: bool) -> bool:
    try:
        return click.confirm(question, default=False, err=to_stderr)
    except click.Abort:
        click.echo(err=to_stderr)
        return False
