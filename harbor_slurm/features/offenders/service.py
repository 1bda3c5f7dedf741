"""The server's side of `harbor offenders`."""

import threading
import time
from functools import partial

from harbor_slurm.auth import privacy
from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.offenders.api import MissingPeriod, OffendersQuery, OffendersReply, Survey
from harbor_slurm.features.offenders.statistics import survey
from harbor_slurm.features.operations import parse
from harbor_slurm.store.store import Store
from harbor_slurm.util.errors import BadInput, Unreachable

DEFAULT_PERIOD = 30 * 86_400
FETCH_FOR = 60  # seconds that one request may spend on fetching history
POLL_IS_LATE = 600  # seconds without an answer from accounting, after which recent jobs count as missing
_one_at_a_time = threading.Lock()  # any user may ask, and a long period takes memory


def report(context: Context, caller: Caller, body: bytes) -> OffendersReply:
    """Surveys a period. It fails for lack of accounting only if the store has none of the period's jobs."""
    caller.must_see(privacy.INCIDENTS | privacy.OTHERS_JOBS, "how everyone's jobs have fared on each node")
    query, now = parse(body, OffendersQuery), int(time.time())
    until = now if query.until is None else min(query.until, now)
    since = max(until - DEFAULT_PERIOD, 0) if query.since is None else query.since
    if since >= until:
        raise BadInput("-S must be in the past, and before -E")
    kept_since, failure = now - context.settings.job_days * 86_400, None
    try:
        if until > kept_since:
            context.correlator.fetch_history(since, FETCH_FOR)
    except Unreachable as error:
        failure = error
    missing = _missing(context, since, until, failure)
    result = survey_of(context.store, since, until)
    if failure and not result.jobs:
        raise failure
    return OffendersReply(since, until, result, missing, context.scheduler.name, context.settings.job_days)


def survey_of(store: Store, since: float, until: float) -> Survey:
    """Surveys the stored attempts that ended in a period."""
    with _one_at_a_time:
        return survey(store.attempts.outcomes(since, until), until, partial(_excused_periods, store))


def _excused_periods(store: Store, node: str) -> list[tuple[float, float]]:
    """Failures do not count against a node from before its last verified repair, or during its maintenance."""
    return [(0, store.audit.last_time(node, "verified")), *store.maintenance.times_of(node)]


def _missing(context: Context, since: int, until: int, failure: Unreachable | None) -> list[MissingPeriod]:
    """Returns the parts of the period, at its start and at its end, whose jobs the store lacks."""
    missing, stored_since = [], context.correlator.history_since()
    if since < stored_since:
        end = min(stored_since, until)
        if end <= time.time() - context.settings.job_days * 86_400:
            missing.append(MissingPeriod(since, end, "past-retention"))
        elif failure:
            missing.append(MissingPeriod(since, end, "fetch-failed", str(failure)))
        else:
            missing.append(MissingPeriod(since, end, "not-fetched"))
    polled = int(context.store.attempts.polled_until() or stored_since)
    if polled < until - POLL_IS_LATE:
        missing.append(MissingPeriod(max(polled, since), until, "not-polled"))
    return missing
