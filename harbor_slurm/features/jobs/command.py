"""`harbor-job`, which is also `harbor job`."""

import click

from harbor_slurm import __version__
from harbor_slurm.commands import times
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.commands.verbose import verbose_option
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.features.jobs.show import show_jobs

Words = tuple[str, ...]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("ids", nargs=-1, metavar="[JOB]...")
@click.option("-j", "--jobs", multiple=True, metavar="JOBS", help="Job ids, with commas between them.")
@click.option("-u", "--user", "--uid", multiple=True, metavar="USERS", help="Only these users' jobs.")
@click.option("-a", "--allusers", is_flag=True, help="Every user's jobs (for admins).")
@click.option("-A", "--accounts", multiple=True, metavar="ACCOUNTS", help="Only these accounts.")
@click.option("-r", "--partition", multiple=True, metavar="PARTITIONS", help="Only these partitions.")
@click.option("-N", "--nodelist", metavar="NODES", help="Only jobs that ran on any of these nodes.")
@click.option("-s", "--state", multiple=True, metavar="STATES", help="Only jobs now in these states, such as F,NF,TO.")
@click.option("-S", "--starttime", metavar="TIME", help="Jobs that had not ended by then. Default: midnight.")
@click.option("-E", "--endtime", metavar="TIME", help="Jobs that were submitted by then. Default: now.")
@click.option("-o", "--format", "columns", multiple=True, metavar="COLUMNS", help="Columns, as in JobID,JobName%30.")
@click.option("-e", "--helpformat", is_flag=True, help="List the columns.")
@click.option("-P", "--parsable2", is_flag=True, help="Separate the columns with |.")
@click.option("-n", "--noheader", is_flag=True, help="Leave out the header.")
@click.option("--baseline", multiple=True, metavar="JOBS", help="Compare speed with these, not with like earlier runs.")
@click.option("--log", "logs", multiple=True, metavar="FILE", help="Read this file too, as more of the job's output.")
@click.option("-X", "-D", is_flag=True, hidden=True, expose_value=False)  # habits from sacct; both always hold
@verbose_option
@json_option("Print a list of diagnoses, one for each attempt.")
@click.version_option(__version__, "-V", "--version")
def job(
    ids: Words,
    jobs: Words,
    user: Words,
    allusers: bool,
    accounts: Words,
    partition: Words,
    nodelist: str | None,
    state: Words,
    starttime: str | None,
    endtime: str | None,
    columns: Words,
    helpformat: bool,
    parsable2: bool,
    noheader: bool,
    baseline: Words,
    logs: Words,
    verbose: bool,
    as_json: bool,
) -> None:
    """Say whether a job's trouble was the job's or the machine's.

    With ids (4471, a step 4471.2, an array or its task 4471_7, a component 4471+1), print the full report.
    Without them, or with -o, -P or -n, print a table like sacct's.
    """
    if helpformat:
        from harbor_slurm.features.jobs.columns import COLUMNS

        click.echo("\n".join(COLUMNS))
        return
    since, until = times.period(starttime, endtime)
    given = None
    if logs:
        from harbor_slurm.features.jobs import given_logs

        given = given_logs.read(logs)
    query = JobQuery(
        ids=_split(ids + jobs),
        users=_split(user),
        all_users=allusers,
        accounts=_split(accounts),
        partitions=_split(partition),
        nodes=nodelist,
        states=_split(state),
        since=since,
        until=until,
        baseline=_split(baseline),
        logs=given,
    )
    chosen = ",".join(columns) if columns else None
    show_jobs(query, json=as_json, columns=chosen, parsable=parsable2, header=not noheader, verbose=verbose)


def _split(words: Words) -> list[str]:
    return [item.strip() for word in words for item in word.split(",") if item.strip()]
