"""Prints the body of Slurm's mail about a failed job. The MailProg wrapper runs it, and needs no answer."""

import os
import re
import signal
import socket
import sys
import time

AT_ONCE = 8  # when a thousand tasks fail together, the rest of their mails go at once and bare
FIRST_PAUSE, PAUSE = 2, 1.5
SPARE = 5  # of the wrapper's patience, for starting and for the last question
WIDTH = 78


def _take_a_turn() -> socket.socket | None:
    """An abstract socket is a lock that needs no folder, and ends with its process."""
    turn = socket.socket(socket.AF_UNIX)
    for number in range(AT_ONCE):
        try:
            turn.bind(f"\0harbor-mail-{number}")
        except OSError:
            continue
        return turn
    turn.close()
    return None


def _is_the_owners(address: str, user: str) -> bool:
    """Slurm's default: the login name, with MailDomain if there is one."""
    from harbor_slurm.schedulers.slurm.programs import running_config
    from harbor_slurm.util.errors import Unreachable

    name, at, domain = address.partition("@")
    if name != user or not at:
        return address == user
    try:
        ours = running_config(3).get("MailDomain")
    except Unreachable:
        return False
    return bool(domain and ours and ours[0].lower() == domain.lower())


def _body(subject: str, address: str, give_up: float) -> str:
    from msgspec.structs import replace

    from harbor_slurm import config
    from harbor_slurm.commands import connection
    from harbor_slurm.features.verdicts.api import MailQuery

    job, settings = os.environ, config.load()
    task = f"{job.get('SLURM_ARRAY_JOB_ID')}_{job.get('SLURM_ARRAY_TASK_ID')}"
    query = MailQuery(
        job=task if subject.startswith("Slurm Array Task") else job.get("SLURM_ARRAY_JOB_ID", job["SLURM_JOB_ID"]),
        uid=int(job["SLURM_JOB_UID"]),
        requeued=job["SLURM_JOB_MAIL_TYPE"] == "Requeued",
        to_its_owner=_is_the_owners(address, job["SLURM_JOB_USER"]),
        last_try=False,
        tasks=int(job.get("SLURM_ARRAY_TASK_COUNT", 0)) if subject.startswith("Slurm Array Summary") else 0,
        display=replace(connection.display(), width=WIDTH, unicode=False),
    )
    time.sleep(FIRST_PAUSE)
    while True:
        query.last_try = time.monotonic() + PAUSE > give_up
        body: str | None = connection.ask(settings, "verdicts", query)
        if body or query.last_try:
            return body or ""
        time.sleep(PAUSE)


def main(patience: int, subject: str, address: str) -> None:
    signal.alarm(patience)
    give_up = time.monotonic() + patience - SPARE
    if turn := _take_a_turn():
        from harbor_slurm.cli.transport import to_the_server_or_the_store
        from harbor_slurm.commands import connection

        with turn, connection.through(to_the_server_or_the_store):
            body = _body(subject, address, give_up)
        # Some mail programs obey a line that begins with ~, and attach a body that is not ASCII.
        sys.stdout.buffer.write(re.sub(r"(?m)^(?=[~.])", " ", body).encode("ascii", "backslashreplace"))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3])
