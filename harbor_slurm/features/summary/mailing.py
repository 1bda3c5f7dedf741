"""Mails the summary from the host where the command runs, and tells the server whether it arrived."""

import sys
from collections.abc import Sequence

from msgspec.structs import replace

from harbor_slurm import config
from harbor_slurm.commands import connection
from harbor_slurm.commands.running import tell
from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery import mail_retries
from harbor_slurm.features.summary import render
from harbor_slurm.features.summary.api import Receipt, SummaryReply
from harbor_slurm.render.display import Display
from harbor_slurm.util.errors import BadInput, HarborError, Refused, Unreachable

WIDTH = 78


def recipients(settings: config.Settings) -> Sequence[str]:
    """Returns the addresses of `summary.team`, or else `mail.to`. Raises BadInput if there are none."""
    team = settings.summary.team
    if team is not None and not (team in settings.teams and settings.teams[team].mail):
        raise BadInput(f"{config.path_in_use()}: summary.team: no team {team!r} with mail addresses is under teams")
    to = settings.teams[team].mail if team is not None else settings.mail.to if settings.mail else ()
    if not to:
        raise BadInput(f"{config.path_in_use()} names nobody to mail; add  mail: {{to: [ops@example.org]}}")
    return to


def send(settings: config.Settings, to: Sequence[str], reply: SummaryReply, display: Display) -> None:
    """Raises Unreachable if nobody got the mail, and Refused if only some did."""
    report = render.report(reply, replace(display, width=WIDTH))
    missed: dict[str, str] = dict.fromkeys(to, "it was not tried")
    try:
        mail_retries.send(settings.mail or Mail(), missed, report.subject, report.text, report.html)
    finally:
        delivered = len(missed) < len(set(to))
        try:
            connection.ask(settings, Receipt(reply.since, reply.until, delivered, bool(missed)))
        except HarborError as error:  # to fail for this would have a delivered mail sent again
            tell(f"the outcome of the mail was not recorded: {error}")
    why = "; ".join(dict.fromkeys(missed.values()))
    if not delivered:
        raise Unreachable(f"the summary was not delivered: {why}")
    if missed:
        raise Refused(f"the summary did not reach {', '.join(missed)}: {why}")
    if sys.stderr.isatty():  # cron would mail any output
        tell(f"mailed to {', '.join(to)}")
