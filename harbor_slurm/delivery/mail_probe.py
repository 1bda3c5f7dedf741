"""Finds out whether the mail server would take a mail, without sending one."""

import os
import smtplib
from collections.abc import Sequence
from email.utils import parseaddr

from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery.mail import Refusal, as_refusals, sender_of, session
from harbor_slurm.util.errors import Unreachable


def refusals(settings: Mail, to: Sequence[str], timeout: float) -> list[Refusal]:
    """Names the recipients to the server, and returns those that it refuses. Raises Unreachable or BadInput."""
    if settings.sendmail:
        if not (os.path.isfile(settings.sendmail) and os.access(settings.sendmail, os.X_OK)):
            raise Unreachable(f"{settings.sendmail} cannot be run")
        return []
    with session(settings, timeout) as smtp:
        code, words = smtp.mail(parseaddr(sender_of(settings))[1])
        if code != 250:
            raise smtplib.SMTPResponseException(code, words)
        answers = {address: smtp.rcpt(address) for _, address in map(parseaddr, to)}
    return as_refusals({address: answer for address, answer in answers.items() if answer[0] >= 300})
