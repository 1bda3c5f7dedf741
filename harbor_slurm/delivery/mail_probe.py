"""Finds out whether mail would be taken, and sends none."""

import os
import smtplib
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from email.utils import parseaddr

from harbor_slurm import secret_file
from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery import tls
from harbor_slurm.delivery.mail import Refusal, as_refusals, log_in, problem_of
from harbor_slurm.errors import Unreachable


def refusals(settings: Mail, to: Sequence[str], timeout: float) -> list[Refusal]:
    """Goes as far as naming the recipients. Raises Unreachable or BadInput."""
    if settings.sendmail:
        if not (os.path.isfile(settings.sendmail) and os.access(settings.sendmail, os.X_OK)):
            raise Unreachable(f"{settings.sendmail} cannot be run")
        return []
    password = secret_file.read(settings.password_file, "the mail password") if settings.password_file else None
    context, name = tls.context(settings.ca_file) if settings.tls else None, socket.gethostname()
    try:
        with closing(
            smtplib.SMTP_SSL(*settings.server(), name, timeout=timeout, context=context)
            if settings.tls == "implicit"
            else smtplib.SMTP(*settings.server(), name, timeout)
        ) as smtp:
            if settings.tls == "starttls":
                smtp.starttls(context=context)
            smtp.ehlo_or_helo_if_needed()
            if settings.user and password:
                log_in(smtp, settings.user, password)
            code, words = smtp.mail(parseaddr(settings.sender or f"harbor@{name}")[1])
            if code != 250:
                raise smtplib.SMTPResponseException(code, words)
            answers = {address: smtp.rcpt(address) for _, address in map(parseaddr, to)}
            with suppress(OSError):
                smtp.quit()
    except (OSError, UnicodeError) as error:
        raise Unreachable(f"the mail server {settings.smtp}: {problem_of(error)}") from None
    return as_refusals({address: answer for address, answer in answers.items() if answer[0] >= 300})
