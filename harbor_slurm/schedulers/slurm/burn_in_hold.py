"""Keeps users off a node while it is resumed for a burn-in, with a reservation.

Resuming wipes the drain reason, so a note at the end of the node's Comment keeps it, and names the burn-in's process.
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
    """Which process runs a burn-in, and the reason to give back to the node."""

    host: str
    pid: int
    renewed: int
    reason: str

    @property
    def is_anothers(self) -> bool:
        """Whether another process still runs this burn-in. For another host's, only its renewals show that."""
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
    """A node as `scontrol show node` describes it."""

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

    @property
    def out_of_service(self) -> bool:
        return self.drained or "DOWN" in self.states


def show_node(name: str) -> Node:
    """Asks slurmctld about one node. Raises BadInput if there is none of that name."""
    is_one_name = re.fullmatch(r"\w[\w.-]*", name)
    try:
        shown = run(["scontrol", "-a", "show", "node", name], control.TIMEOUT) if is_one_name else ""
    except ProgramFailed as error:
        if "not found" not in str(error):
            raise
        shown = ""
    if not shown.startswith(f"NodeName={name} "):
        raise BadInput(f"Slurm has no node {name!r}")
    return parse(name, shown)


def parse(name: str, shown: str) -> Node:
    """Reads the output of `scontrol show node`."""

    def field(key: str, value: str = r"\S*") -> str:
        return "".join(re.findall(rf"^   {key}=({value})", shown, re.M | re.S)[:1])

    lines = r".*?(?=\n   [A-Z]\w+=|\s*\Z)"
    comment = field("Comment", lines)
    reason = re.sub(r" \[[^\[\]]*@[^\[\]]*\]$", "", field("Reason", lines), flags=re.M)  # without [user@time]
    noted = _NOTE.search(comment)
    note = Note(noted[1], int(noted[2]), int(noted[3]), unquote(noted[4])) if noted else None
    counts = re.findall(r"(?:^|,)gpu(?::[^:,]+)*?:(\d+)(?=,|$)", re.sub(r"\([^)]*\)", "", field("Gres")))
    states, partitions = re.findall("[A-Z_]+", field("State")), re.findall("[^,]+", field("Partitions"))
    reason = reason.replace("\n" + " " * 10, "\n")  # scontrol indents a reason's further lines
    return Node(name, states, reason, _NOTE.sub("", comment), note, partitions, sum(map(int, counts)))


def _set(node: str, *settings: str, doing: str) -> None:
    control.scontrol("update", f"nodename={node}", *settings, doing=doing)


def _as_is(text: str) -> str:
    """Protects a text from scontrol, which takes a quotation mark off each end."""
    return f'"{text}"' if '"' in text[:1] + text[-1:] else text


def write_note(name: str, reason: str) -> None:
    """Writes or renews this process's note, behind the site's own comment."""
    note = f"harbor-burn-in.v1:{socket.gethostname()}:{os.getpid()}:{int(time.time())}:{quote(reason)}"
    comment = " ".join(filter(None, [show_node(name).comment, note]))
    _set(name, f"comment={_as_is(comment)}", doing="burn a node in")


def is_reserved(name: str) -> bool:
    return any(reservation.name == control.BURN_IN + name for reservation in control.reservations())


def reserve(name: str) -> None:
    """Reserves the node for this process's user. The reservation never ends, so a killed burn-in leaves it safe."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = str(os.getuid())
    words = [f"reservationname={control.BURN_IN}{name}", f"nodes={name}", f"users={user}", "starttime=now"]
    words += [f"duration={FIFTY_YEARS}", "flags=maint,ignore_jobs"]
    control.scontrol("create", "reservation", *words, doing="make a reservation")


def refuse_if_in_use(node: Node) -> None:
    """Raises Refused if another process is still burning this node in."""
    if node.note and node.note.is_anothers:
        raise Refused(
            f"a burn-in is running on {node.name}, as process {node.note.pid} on {node.note.host}. Stop it there; "
            f"if it is gone, try again in {STALE_AFTER} s"
        )


def release(name: str, reason: str | None) -> None:
    """Drains the node, cancels the burn-in's job, and removes the reservation and the note.

    The reservation goes only once Slurm shows the drain. With None for a reason, the node's state is not touched.
    """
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
        if not show_node(name).drained:
            raise Unreachable(f"Slurm does not show {name} as drained, so the reservation {reservation} stays")
        control.delete_reservation(reservation)
    if (node := show_node(name)).note:
        _set(name, f"comment={_as_is(node.comment)}", doing="end a burn-in")


def _jobs_in(reservation: str) -> dict[str, str]:
    listed = run(["squeue", "-a", "-h", "-R", reservation, "-o", "%A %t"], control.TIMEOUT)
    return dict(re.findall(r"^(\d+) (\w+)", listed, re.M))
