"""`harbor preflight`. Trouble of Harbor's own is reported, and never stops the job."""

import os
import sys
from contextlib import suppress

import click

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option, print_json
from harbor_slurm.features.nodes.api import HealthQuery
from harbor_slurm.model.health import NodeHealth
from harbor_slurm.schedulers import backend
from harbor_slurm.util.errors import BadInput, HarborError

SERVER_TIMEOUT = 10
MOST_REQUEUES = 2


@click.command()
@click.option("--bandwidth", is_flag=True, help="Also run all-reduce between pairs of nodes, to find a slow one.")
@click.option("--requeue", is_flag=True, help="Send the job back to the queue without the bad nodes, twice at most.")
@json_option()
def preflight(bandwidth: bool, requeue: bool, as_json: bool) -> None:
    """Check this job's nodes before its work begins. Exits 1 if one has a fault."""
    from harbor_slurm.features.preflight import checks
    from harbor_slurm.features.preflight.bandwidth import measure_bandwidth
    from harbor_slurm.features.preflight.report import Report
    from harbor_slurm.render import reports

    if not (job_id := backend.own_job_id()):
        raise BadInput("preflight runs inside a job: put it at the top of a batch script. Here, try `harbor check`")
    report = Report(job=job_id)
    try:
        settings, job = config.load(), backend.allocation(job_id)
        report.job, report.excluded, report.times_requeued = job.name, job.excluded, job.times_requeued

        def ask(nodes: list[str]) -> list[NodeHealth]:
            return connection.ask(settings, HealthQuery(nodes, nodes, at_once=True), SERVER_TIMEOUT)

        hosts = checks.check_nodes(report, job, ask)
        for component in job.other_components():
            checks.check_nodes(report, component, ask)
        if bandwidth and not report.faults:
            measure_bandwidth(report, job, settings.load, hosts)
        if requeue and report.faults:
            too_often = "it has been sent back twice already" if job.times_requeued >= MOST_REQUEUES else None
            report.not_requeued = too_often or job.requeue_obstacle(report.bad_nodes)
            report.requeue = not report.not_requeued
    except Exception as error:  # even a bug, for which Python's own exit status would be 1
        report.add_gap([], f"the check did not finish: {error if isinstance(error, HarborError) else repr(error)}")

    try:
        if as_json:
            print_json(report)
        else:
            click.echo(reports.render("preflight/preflight", connection.display(), report=report), nl=False)
    except OSError:  # a full disk must not change the exit status either
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if report.requeue:
        from harbor_slurm.commands.running import tell

        try:
            job.requeue(report.bad_nodes)
        except HarborError as error:
            tell(f"the job could not be requeued: {error}")
    sys.exit(1 if report.faults else 0)
