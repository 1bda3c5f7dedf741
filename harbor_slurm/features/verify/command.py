"""`harbor verify`."""

import sys
import time

import click

from harbor_slurm.agent.gpu_access import REST
from harbor_slurm.commands.operator import Operator, operator_json, patiently
from harbor_slurm.features.incidents.targets import resolve
from harbor_slurm.features.verify.api import VerifyReply, VerifyRequest
from harbor_slurm.features.verify.snapshots import await_snapshots
from harbor_slurm.schedulers import backend
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput, Code, Unreachable

MOST_NODES = 16  # through which a shared part is verified
SLOW_COLLECTORS = 6  # seconds by which they may follow a snapshot


@click.command()
@click.argument("target", metavar="NODE|INCIDENT")
@click.option("--burn-in", is_flag=True, help="Also put the drained node under load, through Slurm.")
@click.option("--seconds", type=click.IntRange(1, 86_400), help="How long the burn-in's load lasts.  [default: 300]")
@click.option(
    "--wait", type=click.IntRange(1, 3600), default=35, show_default=True, metavar="SECONDS", help="For a snapshot."
)
@operator_json
def verify(target: str, burn_in: bool, seconds: int | None, wait: int, as_json: bool) -> None:
    """Prove a repair: test the reading that failed, in a new snapshot. Exits 1 unless it passes, 3 with no snapshot."""
    from harbor_slurm.features.verify import render

    if seconds and not burn_in:
        raise click.UsageError("--seconds goes with --burn-in")
    operator = Operator(as_json)
    named = resolve(operator, backend.job_source(operator.settings), target)
    nodes, shared = named.nodes, named.shared_incident.id if named.shared_incident else None
    if shared is None and len(nodes) != 1:
        raise BadInput("verify takes one node at a time")
    if shared is not None and (burn_in or not nodes):
        raise BadInput(f"incident {shared} is about a part that nodes share, and has no node to put under load or read")
    request = VerifyRequest(nodes[:MOST_NODES], shared, load_follows=burn_in)
    reply = _verify(operator, request, wait)
    if burn_in and reply.verification.outcome != "failed":  # load would only harm a part that is still faulty
        from harbor_slurm.features.loadtests.burn_in import run

        request.load_began, request.load_follows = request.asked, False
        request.burn_in = run(operator.settings, nodes[0], seconds or 300, lambda line: click.echo(line, err=True))
        reply = _verify(operator, request, wait)
    operator.say(render.verification(reply, operator.display).rstrip())
    operator.report(reply.verification)
    sys.exit(0 if reply.verification.outcome == "passed" else 1)


def _verify(operator: Operator, request: VerifyRequest, wait: int) -> VerifyReply:
    """Waits for fresh snapshots, and then asks until the outcome is settled."""
    status = await_snapshots(operator, request.nodes, wait, recorders_only=False)
    request.asked, silent = status.asked, status.waiting
    if len(silent) == len(request.nodes):
        raise Unreachable(
            f"{hostlist.compress(silent)} sent no snapshot within {wait} s, so nothing is verified. Is it up, and its "
            "recorder running? With hooks alone the next health check sends one: try --wait 330",
            code=Code.NO_SNAPSHOT,
        )
    request.nodes, began = [node for node in request.nodes if node not in silent], time.monotonic()
    patience = SLOW_COLLECTORS

    def ask() -> VerifyReply:
        nonlocal patience
        request.last_try = time.monotonic() >= began + patience
        reply = operator.ask(request)
        if reply.resting and patience == SLOW_COLLECTORS:
            click.echo("Waiting for GPUs that are left alone for a minute after a job...", err=True)
            patience += round(REST) + SLOW_COLLECTORS
        return reply

    return patiently(ask, lambda reply: reply.settled, float("inf"))
