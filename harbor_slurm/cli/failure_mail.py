"""Prints the body of the scheduler's mail about a failed job. The MailProg wrapper runs it, and sends what it gets."""

import re
import signal
import socket
import sys
import time

AT_ONCE = 8  # when a thousand tasks fail together, the rest of their mails go at once, without a diagnosis
SPARE = 5  # seconds of the wrapper's patience, for starting and for the last question


def _take_a_slot() -> socket.socket | None:
    """Returns a held lock, or None if all are taken. An abstract socket needs no folder, and ends with its process."""
    slot = socket.socket(socket.AF_UNIX)
    for number in range(AT_ONCE):
        try:
            slot.bind(f"\0harbor-mail-{number}")
        except OSError:
            continue
        return slot
    slot.close()
    return None


def _body(subject: str, address: str, give_up: float) -> str:
    """Imports the rest of Harbor only now, since a process that gets no slot should cost little."""
    from harbor_slurm import config
    from harbor_slurm.cli.transport import to_the_server_or_the_store
    from harbor_slurm.commands import connection
    from harbor_slurm.features.verdicts import mail
    from harbor_slurm.schedulers.backend import job_mail

    with connection.through(to_the_server_or_the_store):
        return mail.await_body(config.load(), job_mail(subject, address), give_up)


def main(patience: int, subject: str, address: str) -> None:
    signal.alarm(patience)
    give_up = time.monotonic() + patience - SPARE
    if slot := _take_a_slot():
        with slot:
            body = _body(subject, address, give_up)
        # Some mail programs obey a line that begins with ~, and attach a body that is not ASCII.
        sys.stdout.buffer.write(re.sub(r"(?m)^(?=[~.])", " ", body).encode("ascii", "backslashreplace"))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3])
