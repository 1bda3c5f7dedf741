"""Checks the way from this host to the server: authentication, the server's answer, and the two clocks."""

import os
import time
from collections.abc import Iterator

from harbor_slurm import __version__
from harbor_slurm.agent.state import NodeDir
from harbor_slurm.auth.backend import authenticator, troubleshooting
from harbor_slurm.commands import connection
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check, Coverage, DoctorQuery, ServerReport, Status
from harbor_slurm.features.doctor.host_checks import units
from harbor_slurm.features.doctor.probes import Pending
from harbor_slurm.store import backend
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE
from harbor_slurm.util.errors import Code, HarborError

SECONDS = 35  # longer than the server's own deadlines
LOOK_FOR_DAMAGE = 3  # seconds
_AUTH = troubleshooting()
_SET_CLOCKS = f"Run chrony or another NTP client on both hosts. {_AUTH.clock_limit}"
_UPGRADE = "Install the same release everywhere, the server first, and restart the services."
# By the code of the error that a request ended in: the link that is broken, and how to repair it.
_FIXES = {
    Code.CLOCK_SKEW: ("clocks", _SET_CLOCKS),
    Code.WRONG_SERVER_USER: ("server", "Give server_user the same value in every harbor.yaml: the user that runs it."),
    **{code: (_AUTH.link, fix) for code, fix in _AUTH.fixes.items()},
    Code.OTHER_RELEASE: ("server", _UPGRADE),
    Code.BAD_CERTIFICATE: (
        "server",
        "Set tls.ca_file to what signed the server's certificate, which must name its host.",
    ),
}


def authentication(settings: Settings) -> Iterator[Check]:
    """Checks that this host can sign a request, without asking the server."""
    if settings.server:
        authenticator(settings).self_test()
    yield Check(_AUTH.link, "ok", _AUTH.works if settings.server else "One machine signs no requests.")


def consult(settings: Settings, in_service: list[str] | None) -> tuple[list[Check], Coverage | None]:
    """Asks the server for its checks and the coverage, and adds what its answer shows about the server itself."""

    def work() -> ServerReport | None:
        if not (settings.server or os.path.isdir(NodeDir(settings.state_dir).root) or _keeps_a_store(settings)):
            return None  # asking would make a store
        return connection.ask(settings, DoctorQuery(in_service), SECONDS)

    sent = time.time()
    try:
        report = Pending(work, SECONDS).result()
    except HarborError as error:
        return [explain_failure(settings, error)], None
    received = time.time()
    if report is None:
        return [Check("server", "unchecked", "None is set, and nothing has been recorded on this machine yet.")], None
    words = f"{settings.server} answers." if settings.server else "None is set: this machine keeps its own store."
    checks = [Check("server", "ok", words)]
    if not settings.server and (unsafe := backend.unsafe_location(settings)):
        checks.append(_of_the_store(unsafe, "warning"))
    if report.version != __version__:
        checks.append(Check("server", "warning", f"It runs {report.version}, and this host {__version__}.", _UPGRADE))
    # This counts only the difference that no delay on the way could explain.
    behind, ahead = report.ended - received, sent - report.began
    if (off := max(behind, ahead)) >= CLOCK_TOLERANCE:
        words = f"This host's is {off:,.0f} s {'behind' if behind > ahead else 'ahead of'} the server's."
        checks.append(Check("clocks", "warning", words, _SET_CLOCKS))
    words = f"This host's and the recorders' are within {CLOCK_TOLERANCE} s of the server's."
    checks.append(Check("clocks", "ok", words if settings.server else "One machine has one clock."))
    return checks + report.checks, report.coverage


def _keeps_a_store(settings: Settings) -> bool:
    return any(map(os.path.isdir, backend.folders_of(settings)))


def explain_failure(settings: Settings, error: HarborError) -> Check:
    """Turns the error that a request to the server ended in into the broken link and its fix."""
    if error.code is Code.NO_CONNECTION and _keeps_a_store(settings):
        # This is the management host, and the store may be what keeps the server from starting.
        error = Pending(lambda: backend.inspect(settings, LOOK_FOR_DAMAGE), 2 * LOOK_FOR_DAMAGE).or_none() or error
    if error.code in (Code.STORE_BROKEN, Code.STORE_UNSAFE):
        return _of_the_store(error, "fault")
    if error.code is Code.CANNOT_SIGN:
        return Check("server", "unchecked", f"{_AUTH.name} must be repaired first.")
    if error.code in _FIXES:
        link, fix = _FIXES[error.code]
        return Check(link, "fault", str(error), fix)
    if settings.server:
        fix = f"On the management host, run {units.start('serve')} If it runs, check `server` and the firewall."
    elif error.code is Code.NO_RECORDER:
        fix = f"As root, run {units.start('record')}"
    else:
        fix = f"Check {settings.state_dir}: its disk, and its owner."
    return Check("server", "fault", str(error), fix)


def _of_the_store(error: HarborError, status: Status) -> Check:
    return Check("server", status, str(error).removesuffix(error.fix).strip(), f"{error.fix}.")
