"""Begins and ends maintenance windows, and lists what came back worse after each."""

import threading
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from harbor_slurm.diagnosis import snapshots
from harbor_slurm.diagnosis.service import Diagnoser
from harbor_slurm.features.incidents import lifecycle
from harbor_slurm.features.nodes.health import health
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.model.health import Maintenance, NodeHealth
from harbor_slurm.model.incident import HARBOR
from harbor_slurm.model.readings import reading
from harbor_slurm.schedulers.base import Reservation
from harbor_slurm.store.maintenance import LONGEST, PlannedWork
from harbor_slurm.store.store import Store
from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput

COMES_BACK_WITHIN = 600  # seconds
SETTLES = 3  # seconds by which the slower collectors follow a snapshot
_DEVICES = ("gpu", "nic", "drive", "mount")


def begin(
    store: Store,
    diagnoser: Diagnoser,
    nodes: Sequence[str],
    since: float,
    until: float,
    who: str,
    reason: str,
    reservation: str | None = None,
) -> PlannedWork:
    """Begins a window, and keeps each node's state to compare with afterwards. For the same nodes, it moves the end."""
    nodes = sorted(set(nodes))
    for window in _active(store):
        if (window.maintenance.nodes, window.maintenance.reservation) == (nodes, reservation):
            _move_end(store, window, until)
            store.audit.add(since, who, "maintenance-began", f"{hostlist.compress(nodes)}, now until {iso(until)}")
            return window
    maintenance = Maintenance(
        nodes=nodes, since=iso(since), until=iso(until), by=who, reason=reason, reservation=reservation
    )
    window = PlannedWork(since, until, maintenance)
    with store.transaction():
        store.maintenance.save(window)
        words = f"{hostlist.compress(nodes)} until {maintenance.until}" + f": {reason}" * bool(reason)
        store.audit.add(since, who, "maintenance-began", words)
        for record in store.incidents.live():  # a reservation is noticed some seconds late
            if record.incident.state == "open" and record.changed >= since and {*record.incident.nodes} <= {*nodes}:
                covered = all(store.maintenance.covers(node, record.seen) for node in record.incident.nodes)
                hit_a_job = store.incidents.jobs(record.incident.id)
                if covered and not (hit_a_job or record.incident.recurrences or record.overruled):
                    lifecycle.withdraw(store, record, record.changed, "it came in planned work", for_good=False)
    for before in health(store, diagnoser, nodes):
        store.maintenance.keep_before(maintenance.id, before)
    return window


def end(store: Store, nodes: Sequence[str], now: float, who: str) -> list[PlannedWork]:
    """Ends the windows that lie within these nodes. Raises BadInput if there is none that an operator may end."""
    windows = [window for window in _active(store) if not set(nodes).isdisjoint(window.maintenance.nodes)]
    if not windows:
        raise BadInput(f"{hostlist.compress(nodes)}: no maintenance is under way there")
    maintenance = windows[0].maintenance
    windows = [
        window
        for window in windows
        if not window.maintenance.reservation and set(window.maintenance.nodes) <= set(nodes)
    ]
    if not windows and maintenance.reservation:
        raise BadInput(f"that is Slurm's reservation: scontrol delete reservationname={maintenance.reservation}")
    if not windows:
        raise BadInput(
            f"that maintenance ends as a whole: harbor maintenance {hostlist.compress(maintenance.nodes)} --end"
        )
    for window in windows:
        window.maintenance.ended_by = who
        _move_end(store, window, now)
        _await_return(store, window, now)
    return windows


def follow_reservations(store: Store, diagnoser: Diagnoser, reservations: Sequence[Reservation], now: float) -> None:
    """Begins, moves and ends windows so that they match the scheduler's maintenance reservations."""
    planned = {
        reservation.name: reservation
        for reservation in (
            replace(reservation, end=min(reservation.end, reservation.start + LONGEST)) for reservation in reservations
        )
        if reservation.maintenance
        and reservation.nodes
        and reservation.start <= now < reservation.end
        and not reservation.burn_in
    }
    for window in (window for window in _active(store) if window.maintenance.reservation):
        reservation_now = planned.get(window.maintenance.reservation or "")
        if not reservation_now or sorted(reservation_now.nodes) != window.maintenance.nodes:
            _move_end(store, window, min(now, window.until))
            _await_return(store, window, now)
        elif planned.pop(reservation_now.name).end != window.until:
            _move_end(store, window, reservation_now.end)
    for reservation in planned.values():
        begin(
            store,
            diagnoser,
            reservation.nodes,
            max(reservation.start, now - COMES_BACK_WITHIN),
            reservation.end,
            "Slurm",
            "",
            reservation.name,
        )


class PostMaintenanceCheck:
    """Closes each window once its nodes are back, with a list of what came back worse."""

    def __init__(self, store: Store, diagnoser: Diagnoser) -> None:
        self._store, self._diagnoser = store, diagnoser
        self._missing: dict[int, set[str]] = {}  # by window
        self._busy = threading.Lock()

    def conclude(self, now: float) -> None:
        """Advances every unfinished window, unless another thread is doing so. For a whole fleet it takes minutes."""
        if self._busy.acquire(blocking=False):
            try:
                for window in self._store.maintenance.unfinished():
                    if window.maintenance.state != "active":
                        self._conclude(window, now)
                    elif window.until <= now:
                        _await_return(self._store, window, now)
            finally:
                self._busy.release()

    def _conclude(self, window: PlannedWork, now: float) -> None:
        store, maintenance = self._store, window.maintenance
        known = set(maintenance.nodes).intersection(store.layout.nodes())
        missing = self._missing[maintenance.id] = {
            node
            for node in self._missing.get(maintenance.id, known)
            if not snapshots.has_answered(store, node, window.until)
        }
        if now - window.until < (COMES_BACK_WITHIN if missing else SETTLES):
            return
        maintenance.worse = [f"{node}: it has sent no snapshot since" for node in sorted(missing)]
        for after in health(store, self._diagnoser, sorted(known - missing)):
            before = store.maintenance.before(maintenance.id, after.node)
            maintenance.worse += [f"{after.node}: {change}" for change in _worse(before, after)]
        maintenance.state = "ended"
        with store.transaction():
            store.maintenance.save(window)
            words = (
                f"{hostlist.compress(maintenance.nodes)}: {'some' if maintenance.worse else 'nothing'} came back worse"
            )
            store.audit.add(now, maintenance.ended_by or HARBOR, "maintenance-ended", words, changes=maintenance.worse)
        del self._missing[maintenance.id]


def _active(store: Store) -> list[PlannedWork]:
    return [window for window in store.maintenance.unfinished() if window.maintenance.state == "active"]


def _move_end(store: Store, window: PlannedWork, until: float) -> None:
    window.until, window.maintenance.until = until, iso(until)
    store.maintenance.save(window)


def _await_return(store: Store, window: PlannedWork, now: float) -> None:
    """Marks a window as ending, and requests a snapshot of each of its nodes."""
    window.maintenance.state = "ending"
    store.maintenance.save(window)
    store.heartbeats.request_snapshot(window.maintenance.nodes, now)


def _worse(before: NodeHealth | None, after: NodeHealth) -> Iterator[str]:
    """Yields a node's new findings, its devices that are gone or unreadable, and its rated readings that fell."""
    known = {(finding.signature, finding.part) for finding in before.findings} if before else set()
    new = [finding for finding in after.findings if (finding.signature, finding.part) not in known]
    yield from (finding.summary for finding in new)
    reported = {(finding.part, item.name) for finding in new for item in finding.evidence}
    devices = {device.part: device for device in after.devices}
    for old in before.devices if before else ():
        if (device := devices.get(old.part)) is None:
            yield from [f"{old.name} is gone"] * (old.kind in _DEVICES)
            continue
        if device.state == "unknown" != old.state and old.kind in _DEVICES:
            yield f"{old.name} can no longer be read"
        for name, was in old.readings.items():
            kind, value = reading(name), device.readings.get(name, was)
            idles = old.kind != "adapter" and name == "pcie.speed"  # a link slows down to save power
            if kind.rated and value < was and not idles and (old.part, name) not in reported:
                yield f"{old.name}: {kind.label.lower()} {kind.show(was)} -> {kind.show(value)}"
