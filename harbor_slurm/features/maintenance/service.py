"""`harbor maintenance`."""

from typing import Any

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.cases import mount_names
from harbor_slurm.diagnosis import snapshots
from harbor_slurm.features.context import Context
from harbor_slurm.features.maintenance import windows as maintenance
from harbor_slurm.features.maintenance.api import MaintenanceRequest
from harbor_slurm.features.operations import parse
from harbor_slurm.render import reports
from harbor_slurm.store.maintenance import LONGEST
from harbor_slurm.util.errors import BadInput

LISTED_FOR = 7 * 86_400


def plan(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    store, request, now = context.store, parse(body, MaintenanceRequest), context.clock()
    if request.until is not None or request.end:
        caller.must_be_admin("plan maintenance")
    if request.until is not None:
        if not now < request.until <= now + LONGEST:
            raise BadInput(f"--until should be in the next {LONGEST // 86_400} days, such as now+2hours or 18:00")
        context.catch_up()  # a fault from before the work is not the work's
        now = context.clock()
        windows = [
            maintenance.begin(store, context.diagnoser, request.nodes, now, request.until, caller.name, request.reason)
        ]
    elif request.end:
        windows = maintenance.end(store, request.nodes, now, caller.name)
    else:
        caller.must_see(privacy.INCIDENTS, "planned work")
        context.catch_up()
        windows = [
            planned_work
            for planned_work in store.maintenance.ending_after(now - LISTED_FOR)
            if (not request.nodes or set(request.nodes) & set(planned_work.maintenance.nodes))
            and (not request.ids or planned_work.maintenance.id in request.ids)
            and (not planned_work.maintenance.reservation or caller.sees(privacy.RESERVATIONS))
        ]
    told = [planned_work.maintenance for planned_work in windows]
    for one in () if caller.is_admin else told:
        one.worse = list(map(_discreet, one.worse))
    active = {node for one in told if one.state == "active" for node in one.nodes}
    return {
        "text": reports.render("maintenance/maintenance", request.display, windows=told),
        "windows": told,
        "holding": [node for node in sorted(active) if snapshots.may_hold_gpus(store, node, now)],
    }


def _discreet(change: str) -> str:
    mount = mount_names.first_in(change)
    return f"{change.partition(':')[0]}: {mount} came back worse" if mount else change
