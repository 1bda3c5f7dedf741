"""Checks the links of an install that only the server can see."""

from collections.abc import Iterator, Sequence

from harbor_slurm.auth.backend import troubleshooting
from harbor_slurm.config import Settings
from harbor_slurm.features.doctor.api import Check
from harbor_slurm.features.nodes.overview import NodeStatus
from harbor_slurm.store.heartbeats import CLOCK_TOLERANCE
from harbor_slurm.store.retention import DAY
from harbor_slurm.store.store import Store
from harbor_slurm.store.troubles import troubles
from harbor_slurm.util import hostlist

POLL_OVERDUE = 120
EVIDENCE_DUE = 60  # after a job's end
LAST_JOBS = 200


def nodes(store: Store, fleet: Sequence[NodeStatus], in_service: bool) -> Iterator[Check]:
    """Checks that each node reports. `in_service` means that the scheduler says they are up, so silence is a fault."""
    recorders = set(store.heartbeats.recorders())
    silent = {status.node for status in fleet if status.silent and status.heard}
    log = "Run `harbor doctor` there."
    if lost := silent & recorders:
        words = f"The recorder of {hostlist.compress(lost)} has fallen silent."
        yield Check("nodes", "fault" if in_service else "warning", words, log)
    if quiet := silent - recorders:
        yield Check("nodes", "warning", f"The hooks of {hostlist.compress(quiet)} have sent nothing lately.", log)
    if never := [status.node for status in fleet if not status.heard]:
        fix = "Install Harbor there, and run `harbor doctor`."
        yield Check("nodes", "warning", f"Never heard from {hostlist.compress(never)}.", fix)
    if not fleet:
        yield Check("nodes", "warning", "No node is in service and reports.", "Start harbor-record.service on each.")
    elif not (silent or never):
        yield Check("nodes", "ok", f"Heard lately from {hostlist.compress(status.node for status in fleet)}.")


def hooks(store: Store, reporting: Sequence[str], now: float) -> Iterator[Check]:
    """Checks that each node's last job left a hook event, since a hook that fails still exits 0."""
    last = store.attempts.last_on_each_node(now - DAY, now - EVIDENCE_DUE, LAST_JOBS)
    known = set(reporting)
    if without_hooks := [
        node for node, job in last.items() if node in known and not store.evidence.hook_events(node, job)
    ]:
        words = f"The last job on {hostlist.compress(without_hooks)} left no sign of its Prolog or Epilog."
        yield Check("hooks", "warning", words, "Unless it ran before Harbor was installed, run `harbor doctor` there.")


def is_polling(store: Store, now: float) -> bool:
    return now - store.attempts.polled_until() < POLL_OVERDUE


def accounting(store: Store, now: float) -> Iterator[Check]:
    if not is_polling(store, now):
        last = store.attempts.polled_until()
        words = f"last read it {(now - last) / 60:,.0f} min ago" if last else "has never read it"
        fix = "On the management host, `sacct -a` must work for server_user. Read `journalctl -u harbor-serve`."
        yield Check("accounting", "fault", f"The server {words}.", fix)


def clocks(store: Store, reporting: Sequence[str]) -> Iterator[Check]:
    offsets = {node: abs(store.evidence.clock_offset(node)) for node in reporting}
    if off := [node for node, offset in offsets.items() if offset >= CLOCK_TOLERANCE]:
        words = f"The clock of {hostlist.compress(off)} is up to {max(offsets.values()):,.0f} s from the server's."
        fix = f"Run chrony or another NTP client there. {troubleshooting().clock_limit}"
        yield Check("clocks", "warning", words, fix)


def storage(store: Store, settings: Settings, now: float) -> Iterator[Check]:
    for trouble in troubles(store, settings, now):
        yield Check("server", trouble.status, trouble.summary, trouble.fix)
