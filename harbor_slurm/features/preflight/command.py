"""`harbor preflight`. Trouble of Harbor's own is told, and never stops the job."""

import os
import sys
from contextlib import suppress

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.features.nodes.api import FleetQuery
from harbor_slurm.util.errors import BadInput, HarborError

SERVER_TIMEOUT = 10


@click.command()
@click.option("--bandwidth", is_flag=True, help="Also run all-reduce between pairs of nodes, to find a slow one.")
@click.option("--requeue", is_flag=True, help="Send the job back to the queue without the bad nodes, twice at most.")
@json_option()
def preflight(bandwidth: bool, requeue: bool, as_json: bool) -> None:
    """Check this job's nodes before its work begins. Exits 1 if one has a fault."""
    from harbor_slurm.features.preflight import allocation, checks
    from harbor_slurm.features.preflight import requeue as requeuing
    from harbor_slurm.render import reports

    if not (job_id := allocation.own_id()):
        raise BadInput("preflight runs inside a job: put it at the top of a batch script. Here, try `harbor check`")
    report = checks.Report(job=job_id)
    try:
        settings, job = config.load(), allocation.look_up(job_id)
        report.job, report.excluded, report.times_requeued = job.name, job.excluded, requeuing.times_requeued(job)

        def ask(nodes: list[str]) -> str:
            query = FleetQuery(nodes, nodes, json=True, at_once=True)
            return str(connection.ask(settings, "nodes", query, SERVER_TIMEOUT)["text"])

        hosts = checks.check_nodes(report, job, ask)
        for component in job.other_components:
            checks.check_nodes(report, allocation.look_up(component), ask)
        if bandwidth and not report.faults:
            checks.measure_bandwidth(report, job, settings.load, hosts)
        if requeue and report.faults:
            report.not_requeued = requeuing.obstacle(job, report.bad_nodes)
            report.requeue = not report.not_requeued
    except Exception as error:  # even a bug: Python's own exit status for one is 1
        report.miss([], f"the check did not finish: {error if isinstance(error, HarborError) else repr(error)}")

    try:
        if as_json:
            print_json(report)
        else:
            click.echo(reports.render("preflight/preflight", connection.display(), report=report), nl=False)
    except OSError:  # nor does a full disk change the verdict
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if report.requeue:
        from harbor_slurm.commands.running import tell

        try:
            requeuing.send_back(job, report.bad_nodes)
        except HarborError as error:
            tell(f"the job could not be requeued: {error}")
    sys.exit(1 if report.faults else 0)
