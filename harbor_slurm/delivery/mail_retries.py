"""Sends one mail, and tries again for the recipients who may yet take it."""

from email.utils import parseaddr
from time import sleep

from harbor_slurm.config.alerts import Mail
from harbor_slurm.delivery import mail
from harbor_slurm.util.errors import Unreachable

PAUSES = (2, 8)  # between tries; after the last, the systemd unit tries again later


def send(server: Mail, missed: dict[str, str], subject: str, text: str, html: str) -> None:
    """Sends to the recipients that are the keys of `missed`, and to none of them twice.

    It leaves in `missed` those not reached, each with the reason, so the caller knows them even after an interrupt."""
    waiting = list(missed)
    for pause in (*PAUSES, None):
        try:
            refusals = mail.send(server, waiting, subject, text, html)
        except Unreachable as error:
            missed.update(dict.fromkeys(waiting, str(error)))
        else:
            by_address = {refusal.address: refusal for refusal in refusals}
            refused = {name: refusal for name in waiting if (refusal := by_address.get(parseaddr(name)[1]))}
            for name in waiting:
                del missed[name]
            missed.update({name: f"{refusal.code} {refusal.why}" for name, refusal in refused.items()})
            waiting = [name for name, refusal in refused.items() if refusal.is_temporary]
        if not waiting or pause is None:
            return
        sleep(pause)
