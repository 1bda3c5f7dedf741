"""The way from this host to the server: MUNGE, the server, and the two clocks."""

import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from harbor_slurm import __version__
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.auth.munge import libmunge
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check, Coverage, DoctorQuery, ServerReport
from harbor_slurm.features.doctor.host_checks import units
from harbor_slurm.features.doctor.probes import Pending
from harbor_slurm.store import broken, opening
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE
from harbor_slurm.util.errors import HarborError

ReadRequest = Callable[[Settings, str, DoctorQuery, float], Any]
SECONDS = 35  # longer than the server's own deadlines
LOOK_FOR_DAMAGE = 3  # seconds
MEND_MUNGE = "systemctl start munge; if its socket is in an unusual place, set munge_socket in harbor.yaml."
_SET_CLOCKS = "Run chrony or another NTP client on both hosts. MUNGE fails at 5 minutes."
_UPGRADE = "Install the same release everywhere, the server first, and restart the services."
# By words of the error: the link that is broken, and how to mend it.
_REFUSALS = {
    "clocks in step": ("clocks", _SET_CLOCKS),
    "check server_user": ("server", "Give server_user the same value in every harbor.yaml: the user that runs it."),
    "MUNGE refused": ("munge", "Give this host the server's munge.key, and restart munged."),
    "server's munged": ("munge", "On the management host: systemctl start munge"),
    "older release": ("server", _UPGRADE),
    "certificate": ("server", "Set tls.ca_file to what signed the server's certificate, which must name its host."),
}


def munge_works(settings: Settings) -> Iterator[Check]:
    if settings.server:
        libmunge.decode(libmunge.encode(b"", os.geteuid(), settings.munge_socket), settings.munge_socket)
    yield Check("munge", "ok", "munged signs and verifies." if settings.server else "One machine signs no requests.")


def consult(settings: Settings, ask: ReadRequest, in_service: list[str] | None) -> tuple[list[Check], Coverage | None]:
    def work() -> ServerReport | None:
        if not (settings.server or os.path.isdir(NodeDir(settings.state_dir).root) or _keeps_a_store(settings)):
            return None  # asking would make a store
        return msgspec.convert(ask(settings, "doctor", DoctorQuery(in_service), SECONDS), ServerReport)

    sent = time.time()
    try:
        report = Pending(work, SECONDS).result()
    except HarborError as error:
        return [_unanswered(settings, str(error))], None
    received = time.time()
    if report is None:
        return [Check("server", "unchecked", "None is set, and nothing has been recorded on this machine yet.")], None
    words = f"{settings.server} answers." if settings.server else "None is set: this machine keeps its own store."
    checks = [Check("server", "ok", words)]
    if not settings.server and (why := opening.why_unsafe(settings)):
        checks.append(Check("server", "warning", f"{why}.", f"{opening.ON_A_DISK}."))
    if report.version != __version__:
        checks.append(Check("server", "warning", f"It runs {report.version}, and this host {__version__}.", _UPGRADE))
    # Only what no delay on the way can account for.
    behind, ahead = report.ended - received, sent - report.began
    if (off := max(behind, ahead)) >= CLOCK_TOLERANCE:
        words = f"This host's is {off:,.0f} s {'behind' if behind > ahead else 'ahead of'} the server's."
        checks.append(Check("clocks", "warning", words, _SET_CLOCKS))
    words = f"This host's and the recorders' are within {CLOCK_TOLERANCE} s of the server's."
    checks.append(Check("clocks", "ok", words if settings.server else "One machine has one clock."))
    return checks + report.checks, report.coverage


def _keeps_a_store(settings: Settings) -> bool:
    return any(map(os.path.isdir, opening.folders_of(settings)))


def _seen_from_here(settings: Settings) -> str | None:
    """On the management host, what keeps a server that does not answer from working."""
    if not _keeps_a_store(settings):
        return None
    if why := opening.why_unsafe(settings):
        return f"{why}. {opening.ON_A_DISK}"
    try:
        opening.refuse_if_lost(settings)
    except broken.Broken as error:
        return str(error)
    damage = broken.find_damage(opening.path_of(settings), LOOK_FOR_DAMAGE)
    return str(damage) if damage else None


def _unanswered(settings: Settings, error: str) -> Check:
    if "cannot reach" in error:
        error = Pending(lambda: _seen_from_here(settings), 2 * LOOK_FOR_DAMAGE).or_none() or error
    for fix in (broken.MEND.partition("{}")[0], opening.ON_A_DISK):
        what, found, rest = error.partition(fix)
        if found:
            return Check("server", "fault", what.strip(), f"{found}{rest}.")
    if "cannot sign" in error or "libmunge" in error:
        return Check("server", "unchecked", "MUNGE must be mended first.")
    if settings.server:
        fix = f"On the management host, run {units.start('serve')} If it runs, check `server` and the firewall."
    elif "no recorder runs" in error:
        fix = f"As root, run {units.start('record')}"
    else:
        fix = f"Check {settings.state_dir}: its disk, and its owner."
    link, fix = next((mend for words, mend in _REFUSALS.items() if words in error), ("server", fix))
    return Check(link, "fault", error, fix)
