"""`harbor offenders`."""

import time

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.offenders import render
from harbor_slurm.features.offenders.api import OffendersQuery
from harbor_slurm.features.offenders.history import USUAL_PERIOD, survey_of
from harbor_slurm.features.operations import as_json, parse
from harbor_slurm.model.diagnosis import iso
from harbor_slurm.util.errors import BadInput, Unreachable

FETCH_FOR = 60
POLL_IS_LATE = 600


def report(context: Context, caller: Caller, body: bytes) -> dict[str, str]:
    caller.must_see(privacy.INCIDENTS | privacy.OTHERS_JOBS, "how everyone's jobs have fared on each node")
    query, now = parse(body, OffendersQuery), int(time.time())
    until = now if query.until is None else min(query.until, now)
    since = max(until - USUAL_PERIOD, 0) if query.since is None else query.since
    if since >= until:
        raise BadInput("-S must be in the past, and before -E")
    gaps, unreachable = _catch_up(context, since, until)
    found = survey_of(context.store, since, until)
    if unreachable and not found.jobs:
        raise unreachable
    if not query.json:
        return {"text": render.render(found, since, until, gaps, query.groups, query.display)}
    period = {"schema": 1, "since": iso(since), "until": iso(until), "jobs": found.jobs, "nodes": found.nodes}
    missing = [{"since": iso(gap.since), "until": iso(gap.until), "reason": gap.reason} for gap in gaps]
    suspects = found.offenders + (found.groups if query.groups else [])
    return {"text": as_json(period | {"suspects": suspects, "groups": len(found.groups), "gaps": missing})}


def _catch_up(context: Context, since: int, until: int) -> tuple[list[render.Missing], Unreachable | None]:
    """Fetches what the store lacks of the period, and tells what it lacks still."""
    gaps, unreachable, reason = [], None, "not fetched from Slurm yet; run this again to go further back"
    days = context.settings.job_days
    try:
        if until > time.time() - days * 86_400:
            context.correlator.fetch_history(since, FETCH_FOR)
    except Unreachable as error:
        unreachable, reason = error, str(error)
    held_since = context.correlator.history_since()
    if since < held_since:
        if min(held_since, until) <= time.time() - days * 86_400:
            reason = f"jobs are kept for {days:g} days (job_days)"
        gaps.append(render.Missing(since, min(held_since, until), reason))
    polled = int(context.store.attempts.polled_until() or held_since)
    if polled < until - POLL_IS_LATE:
        gaps.append(render.Missing(max(polled, since), until, "Slurm's accounting has not answered since"))
    return gaps, unreachable
