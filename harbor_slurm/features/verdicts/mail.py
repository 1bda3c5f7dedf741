"""Gets the body of the scheduler's mail about a failed job."""

import time

from msgspec.structs import replace

from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.features.jobs.render import reports
from harbor_slurm.features.verdicts.api import MailQuery
from harbor_slurm.features.verdicts.render import brief
from harbor_slurm.schedulers.mail import JobMail

FIRST_PAUSE, PAUSE = 2, 1.5  # seconds
WIDTH = 78


def await_body(settings: Settings, mail: JobMail, give_up: float) -> str:
    """Asks until the job's evidence has arrived, or until the monotonic time `give_up`."""
    time.sleep(FIRST_PAUSE)
    while True:
        last_try = time.monotonic() + PAUSE > give_up
        if (text := body(settings, mail, last_try)) or last_try:
            return text
        time.sleep(PAUSE)


def body(settings: Settings, mail: JobMail, last_try: bool) -> str:
    """Returns the full report for the job's owner, the verdict alone for any other address, or nothing yet."""
    reply = connection.ask(settings, MailQuery(mail.job, mail.owner, mail.requeued, last_try, mail.tasks))
    if reply is None:
        return ""
    display = replace(connection.display(), width=WIDTH, unicode=False)
    return reports(reply, display) if mail.to_its_owner else brief(mail.job, reply, display)
