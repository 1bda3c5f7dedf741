"""Keeps a node from users while it is resumed for a burn-in.

Resuming wipes the drain reason, so a note at the end of the node's Comment keeps it, with who runs the burn-in.
"""

import os
import pwd
import re
import socket
import time
from dataclasses import dataclass
from urllib.parse import quote, unquote

from harbor_slurm.schedulers.slurm import control
from harbor_slurm.schedulers.slurm.programs import ProgramFailed, run
from harbor_slurm.util.errors import BadInput, Refused, Unreachable

LOST_REASON = "harbor: out of service since a burn-in that was cut short"
FIFTY_YEARS = "18250-00:00:00"  # Slurm takes `infinite` to mean one year
RENEW_EVERY, STALE_AFTER = 30, 150
_NOTE = re.compile(r" ?harbor-burn-in\.v1:([^:\s]+):(\d{1,9}):(\d{1,12}):(\S*)")


@dataclass
class Note:
    host: str
    pid: int
    renewed: int
    reason: str

    @property
    def someone_elses(self) -> bool:
        """Whether another process still runs this burn-in. Of another host, only the renewals tell."""
        if time.time() - self.renewed > STALE_AFTER:
            return False
        if self.host != socket.gethostname():
            return True
        try:
            os.kill(self.pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return self.pid != os.getpid()


@dataclass
class Node:
    name: str
    states: list[str]
    reason: str
    comment: str  # the site's own
    note: Note | None
    partitions: list[str]
    gpus: int

    @property
    def drained(self) -> bool:
        return "DRAIN" in self.states


def look_at(name: str) -> Node:
    try:
        shown = (
            run(["scontrol", "-a", "show", "node", name], control.TIMEOUT) if re.fullmatch(r"\w[\w.-]*", name) else ""
        )
    except ProgramFailed as error:
        if "not found" not in str(error):
            raise
        shown = ""
    if not shown.startswith(f"NodeName={name} "):
        raise BadInput(f"Slurm has no node {name!r}")
    return parse(name, shown)


def parse(name: str, shown: str) -> Node:
    def field(key: str, value: str = r"\S*") -> str:
        return "".join(re.findall(rf"^   {key}=({value})", shown, re.M | re.S)[:1])

    lines = r".*?(?=\n   [A-Z]\w+=|\s*\Z)"
    comment, reason = (
        field("Comment", lines),
        re.sub(r" \[[^\[\]]*@[^\[\]]*\]$", "", field("Reason", lines), flags=re.M),
    )
    noted = _NOTE.search(comment)
    note = Note(noted[1], int(noted[2]), int(noted[3]), unquote(noted[4])) if noted else None
    counts = re.findall(r"(?:^|,)gpu(?::[^:,]+)*?:(\d+)(?=,|$)", re.sub(r"\([^)]*\)", "", field("Gres")))
    states, partitions = re.findall("[A-Z_]+", field("State")), re.findall("[^,]+", field("Partitions"))
    reason = reason.replace("\n" + " " * 10, "\n")  # scontrol indents a reason's further lines
    return Node(name, states, reason, _NOTE.sub("", comment), note, partitions, sum(map(int, counts)))


def _set(node: str, *settings: str, doing: str) -> None:
    control.scontrol("update", f"nodename={node}", *settings, doing=doing)


def _as_is(text: str) -> str:
    """scontrol takes a quotation mark off each end."""
    return f'"{text}"' if '"' in text[:1] + text[-1:] else text


def write_note(name: str, reason: str) -> None:
    note = f"harbor-burn-in.v1:{socket.gethostname()}:{os.getpid()}:{int(time.time())}:{quote(reason)}"
    comment = " ".join(filter(None, [look_at(name).comment, note]))
    _set(name, f"comment={_as_is(comment)}", doing="burn a node in")


def is_reserved(name: str) -> bool:
    return any(reservation.name == control.BURN_IN + name for reservation in control.reservations())


def reserve(name: str) -> None:
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = str(os.getuid())
    words = [f"reservationname={control.BURN_IN}{name}", f"nodes={name}", f"users={user}", "starttime=now"]
    words += [f"duration={FIFTY_YEARS}", "flags=maint,ignore_jobs"]
    control.scontrol("create", "reservation", *words, doing="make a reservation")


def refuse_if_in_use(node: Node) -> None:
    if node.note and node.note.someone_elses:
        raise Refused(
            f"a burn-in is running on {node.name}, as process {node.note.pid} on {node.note.host}. Stop it there; "
            f"if it is gone, try again in {STALE_AFTER} s"
        )


def hand_back(name: str, reason: str | None) -> None:
    """Drains first, and lifts the reservation only once Slurm shows the drain. With no reason, the old one stays."""
    reservation = control.BURN_IN + name
    if reason is not None:
        _set(name, "state=drain", f"reason={_as_is(reason)}", doing="drain a node")
    if is_reserved(name):
        give_up = time.monotonic() + 90
        while (jobs := _jobs_in(reservation)) and time.monotonic() < give_up:
            if uncancelled := [job for job, state in jobs.items() if state != "CG"]:
                try:
                    run(["scancel", "--quiet", *uncancelled], control.TIMEOUT)
                except ProgramFailed as error:
                    raise control.explained(error, "cancel another user's job") from None
            time.sleep(0.25)
        if not look_at(name).drained:
            raise Unreachable(f"Slurm does not show {name} as drained, so the reservation {reservation} stays")
        control.delete_reservation(reservation)
    if (node := look_at(name)).note:
        _set(name, f"comment={_as_is(node.comment)}", doing="end a burn-in")


def _jobs_in(reservation: str) -> dict[str, str]:
    listed = run(["squeue", "-a", "-h", "-R", reservation, "-o", "%A %t"], control.TIMEOUT)
    return dict(re.findall(r"^(\d+) (\w+)", listed, re.M))
