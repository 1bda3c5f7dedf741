"""`harbor summary`."""

import sys
from collections.abc import Sequence
from typing import Any

import click
from msgspec.structs import replace

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.json_output import json_option
from harbor_slurm.commands.running import tell
from harbor_slurm.config.alerts import Mail
from harbor_slurm.features.summary.api import Receipt, SummaryQuery
from harbor_slurm.util.errors import BadInput, HarborError, Refused, Unreachable

MAIL_WIDTH = 78
TIMEOUT = 1800  # every node is judged


@click.command()
@click.option("--mail", "by_mail", is_flag=True, help="Send it to the addresses in harbor.yaml.")
@json_option()
def summary(by_mail: bool, as_json: bool) -> None:
    """Sum up the fleet's last day: what awaits a decision, what was lost, and what is wearing out."""
    settings, display = config.load(), connection.display()
    to = _recipients(settings) if by_mail else ()
    query = SummaryQuery(by_mail, replace(display, width=MAIL_WIDTH) if by_mail else display)
    answer = connection.ask(settings, "summary", query, TIMEOUT)
    if as_json or not by_mail:
        click.echo(answer["json" if as_json else "text"], nl=False)
    if by_mail:
        _mail(settings, to, answer)
        if sys.stderr.isatty():  # cron would mail any output
            tell(f"mailed to {', '.join(to)}")


def _recipients(settings: config.Settings) -> Sequence[str]:
    team = settings.summary.team
    if team is not None and not (team in settings.teams and settings.teams[team].mail):
        raise BadInput(f"{config.path_in_use()}: summary.team: no team {team!r} with mail addresses is under teams")
    to = settings.teams[team].mail if team is not None else settings.mail.to if settings.mail else ()
    if not to:
        raise BadInput(f"{config.path_in_use()} names nobody to mail; add  mail: {{to: [ops@example.org]}}")
    return to


def _mail(settings: config.Settings, to: Sequence[str], answer: dict[str, Any]) -> None:
    from harbor_slurm.delivery import mail_retries

    missed: dict[str, str] = dict.fromkeys(to, "it was not tried")
    try:
        mail_retries.send(settings.mail or Mail(), missed, answer["subject"], answer["text"], answer["html"])
    finally:
        try:
            connection.ask(
                settings, "summary", Receipt(answer["since"], answer["until"], len(missed) < len(set(to)), bool(missed))
            )
        except HarborError as error:  # to fail for this would have a delivered mail sent again
            tell(f"the outcome of the mail was not recorded: {error}")
    why = "; ".join(dict.fromkeys(missed.values()))
    if len(missed) == len(set(to)):
        raise Unreachable(f"the summary was not delivered: {why}")
    if missed:
        raise Refused(f"the summary did not reach {', '.join(missed)}: {why}")
