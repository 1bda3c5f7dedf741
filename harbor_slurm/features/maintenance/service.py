"""The server's side of `harbor maintenance`."""

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases import mount_names
from harbor_slurm.diagnosis import snapshots
from harbor_slurm.features.context import Context
from harbor_slurm.features.maintenance import windows
from harbor_slurm.features.maintenance.api import MaintenanceReply, MaintenanceRequest
from harbor_slurm.features.operations import parse
from harbor_slurm.model.health import Maintenance
from harbor_slurm.store.maintenance import LONGEST
from harbor_slurm.util.errors import BadInput

LISTED_FOR = 7 * 86_400


def plan(context: Context, caller: Caller, body: bytes) -> MaintenanceReply:
    """Begins, ends or lists maintenance, and returns the windows concerned."""
    store, request = context.store, parse(body, MaintenanceRequest)
    if request.until is not None or request.end:
        caller.must_be_admin("plan maintenance")
    if request.until is not None:
        listed = [_begin(context, caller, request, request.until)]
    elif request.end:
        listed = [window.maintenance for window in windows.end(store, request.nodes, context.clock(), caller.name)]
    else:
        listed = _list(context, caller, request)
    active = {node for maintenance in listed if maintenance.state == "active" for node in maintenance.nodes}
    holding = [node for node in sorted(active) if snapshots.may_hold_gpus(store, node, context.clock())]
    return MaintenanceReply(listed, holding)


def _begin(context: Context, caller: Caller, request: MaintenanceRequest, until: int) -> Maintenance:
    if not 0 < until - context.clock() <= LONGEST:
        raise BadInput(f"--until should be in the next {LONGEST // 86_400} days, such as now+2hours or 18:00")
    context.catch_up()  # so that a fault from before the work is not taken for the work's
    now = context.clock()
    window = windows.begin(context.store, context.diagnoser, request.nodes, now, until, caller.name, request.reason)
    return window.maintenance


def _list(context: Context, caller: Caller, request: MaintenanceRequest) -> list[Maintenance]:
    caller.must_see(privacy.INCIDENTS, "planned work")
    context.catch_up()
    recent = (window.maintenance for window in context.store.maintenance.ending_after(context.clock() - LISTED_FOR))
    listed = [
        maintenance
        for maintenance in recent
        if (not request.nodes or set(request.nodes) & set(maintenance.nodes))
        and (not request.ids or maintenance.id in request.ids)
        and (not maintenance.reservation or caller.sees(privacy.RESERVATIONS))
    ]
    for maintenance in () if caller.is_admin else listed:
        maintenance.worse = list(map(_with_a_short_mount_name, maintenance.worse))
    return listed


def _with_a_short_mount_name(change: str) -> str:
    """Rewords a change to a mount, whose whole path could name another user's project."""
    mount = mount_names.first_in(change)
    return f"{change.partition(':')[0]}: {mount} came back worse" if mount else change
