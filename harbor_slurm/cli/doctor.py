"""`harbor doctor`."""

import sys

import click

from harbor_slurm.cli import centre


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def doctor(as_json: bool) -> None:
    """Check each link of the install, and show what is covered. Exits 1 on a fault."""
    import msgspec

    from harbor_slurm.install.doctor.visit import visit
    from harbor_slurm.reporting import reports

    report = visit(centre.ask)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(report)))
    else:
        click.echo(reports.render("doctor", centre.display(), report=report), nl=False)
    sys.exit(1 if any(check.status == "fault" for check in report.checks) else 0)
