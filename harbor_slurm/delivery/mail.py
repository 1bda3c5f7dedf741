"""Sends one mail, by SMTP or through a sendmail program."""

import smtplib
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from email import policy, utils
from email.message import EmailMessage
from typing import NamedTuple

from harbor_slurm.config.alerts import Mail
from harbor_slurm.util import secret_file, web
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.printable import printable

TIMEOUT = 30
# Any relay takes seven-bit mail, and with long lines allowed, ASCII text needs no encoding.
_SEVEN_BIT = policy.default.clone(cte_type="7bit", max_line_length=998)


class Refusal(NamedTuple):
    """A recipient that the mail server did not take, with its SMTP reply."""

    address: str
    code: int
    why: str

    @property
    def is_temporary(self) -> bool:
        return self.code < 500

    def __str__(self) -> str:
        return f"{self.address} ({self.code} {self.why})"


def send(
    settings: Mail,
    to: Sequence[str],
    subject: str,
    text: str,
    html: str | None = None,
    key: str | None = None,
    at: float | None = None,
    timeout: float = TIMEOUT,
) -> list[Refusal]:
    """Sends a mail, and returns the recipients that were refused while others took it. Raises Unreachable or BadInput.

    `key` makes the Message-ID, by which a mailbox recognises a repeat."""
    sender = sender_of(settings)
    origin, recipients = utils.parseaddr(sender)[1], [utils.parseaddr(address)[1] for address in to]
    message = EmailMessage(_SEVEN_BIT)
    message["From"], message["To"] = sender, ", ".join(to)
    # The parser would decode an encoded word in the subject, line breaks and all.
    message["Subject"] = printable(subject).replace("=?", "= ?")
    message["Date"] = utils.formatdate(time.time() if at is None else at, localtime=True)
    message["Message-ID"] = f"<{key or uuid.uuid4()}@{origin.partition('@')[2] or socket.gethostname()}>"
    message["Auto-Submitted"] = "auto-generated"
    _add_body(message, text, html)
    if settings.sendmail:
        _by_program(settings.sendmail, origin, recipients, message, timeout)
        return []
    with session(settings, timeout) as smtp:
        return as_refusals(smtp.send_message(message, origin, recipients))


def sender_of(settings: Mail) -> str:
    return settings.sender or f"harbor@{_full_name() or socket.gethostname()}"


def _full_name() -> str | None:
    """Returns this host's name with its domain, since mail servers may refuse a bare one.

    Without a domain it returns None, for which smtplib greets with the host's address."""
    name = socket.gethostname()
    name = name if "." in name else socket.getfqdn()
    return name if "." in name else None


def _add_body(message: EmailMessage, text: str, html: str | None) -> None:
    body = text + (html or "")
    if not body.isascii() or any(len(line) >= 998 for line in body.splitlines()):
        message.policy = _SEVEN_BIT.clone(max_line_length=76)  # the limit of base64 and quoted-printable
    message.set_content(text)
    if html is not None:
        message.add_alternative(html, subtype="html")


def _by_program(program: str, origin: str, recipients: list[str], message: EmailMessage, timeout: float) -> None:
    command = [program, "-i", "-f", origin, "--", *recipients]
    try:
        with tempfile.TemporaryFile() as output:  # a child that delivers in the background would hold a pipe open
            done = subprocess.run(command, input=message.as_bytes(), stdout=output, stderr=output, timeout=timeout)
            output.seek(0)
            words = _one_line(output.read(1000))
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{program} did not end within {timeout:g} s") from None
    except OSError as error:
        raise Unreachable(f"{program} cannot be run: {error.strerror}") from None
    if done.returncode:
        raise Unreachable(f"{program} ended with status {done.returncode}: {words or 'it said nothing'}")


@contextmanager
def session(settings: Mail, seconds: float) -> Iterator[smtplib.SMTP]:
    """Opens an SMTP session, logged in, that lasts at most `seconds`. Any SMTP error in it becomes Unreachable."""
    password = secret_file.read(settings.password_file, "the mail password") if settings.password_file else None
    (host, port), name = settings.server(), _full_name()
    context = web.tls_context(settings.ca_file) if settings.tls else None
    smtp = (
        smtplib.SMTP_SSL(local_hostname=name, timeout=seconds, context=context)
        if settings.tls == "implicit"
        else smtplib.SMTP(local_hostname=name, timeout=seconds)
    )
    vars(smtp)["_host"] = host  # the name on the certificate, which only a constructor that also connects would set
    late = threading.Event()

    def hang_up() -> None:
        late.set()
        with suppress(OSError):
            if smtp.sock:
                smtp.sock.shutdown(socket.SHUT_RDWR)

    watchdog = threading.Timer(seconds, hang_up)  # a socket's timeout does not bound a reply that trickles in
    watchdog.daemon = True
    watchdog.start()
    try:
        with closing(smtp):
            code, greeting = smtp.connect(host, port)
            if code != 220:
                raise smtplib.SMTPConnectError(code, greeting)
            if settings.tls == "starttls":
                smtp.starttls(context=context)
            smtp.ehlo_or_helo_if_needed()
            if settings.user and password:
                _log_in(smtp, settings.user, password)
            yield smtp
            with suppress(OSError):
                smtp.quit()
    except (OSError, UnicodeError) as error:
        problem = f"no answer within {seconds:g} s" if late.is_set() else _problem_of(error)
        raise Unreachable(f"the mail server {settings.smtp}: {problem}") from None
    finally:
        watchdog.cancel()


def _log_in(smtp: smtplib.SMTP, user: str, password: bytes) -> None:
    if not (user.isascii() and password.isascii()):
        raise smtplib.SMTPException("the user and the password must be ASCII")
    smtp.login(user, password.decode())


def _problem_of(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "refused " + ", ".join(map(str, as_refusals(error.recipients)))
    if isinstance(error, smtplib.SMTPResponseException):
        return f"{error.smtp_code} {_one_line(error.smtp_error)}"
    return str(getattr(error, "strerror", None) or error)


def as_refusals(refused: dict[str, tuple[int, bytes]]) -> list[Refusal]:
    return [Refusal(address, code, _one_line(why)) for address, (code, why) in refused.items()]


def _one_line(reply: bytes | str) -> str:
    return " ".join((reply.decode(errors="replace") if isinstance(reply, bytes) else reply).split())[:200]
