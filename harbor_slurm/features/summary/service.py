"""`harbor summary`."""

from typing import Any

from harbor_slurm.auth.access import Caller
from harbor_slurm.features.context import Context
from harbor_slurm.features.offenders.history import USUAL_PERIOD
from harbor_slurm.features.offenders.service import FETCH_FOR, POLL_IS_LATE
from harbor_slurm.features.operations import as_json, parse
from harbor_slurm.features.summary import render as rendering
from harbor_slurm.features.summary.api import Receipt, SummaryQuery
from harbor_slurm.features.summary.gather import FromSlurm, summarise
from harbor_slurm.render.display import Display
from harbor_slurm.render.text import moment
from harbor_slurm.schedulers.slurm import demand
from harbor_slurm.schedulers.slurm.commands import Commands
from harbor_slurm.store.database import Database
from harbor_slurm.util.errors import Unreachable

DAY, LONGEST = 86_400, 7 * 86_400
_MAILED_UNTIL, _FAILED = "summary_mailed_until", "summary_failed"


def report(context: Context, caller: Caller, body: bytes) -> dict[str, Any]:
    caller.must_be_admin("read the fleet's summary")
    query: SummaryQuery | Receipt = parse(body, SummaryQuery | Receipt)  # type: ignore[arg-type]
    db, until = context.store.db, int(context.clock())
    if isinstance(query, Receipt):
        _keep(db, query)
        return {}
    since = until - DAY
    if query.for_mail:  # a night whose mail was not sent is in the next
        since = max(min(since, int(db.fact(_MAILED_UNTIL) or since)), until - LONGEST)
    context.catch_up()
    slurm = _from_slurm(context, since, until, query.display)
    slurm.gaps += context.alerter.troubles()
    if failed := db.fact(_FAILED):
        slurm.gaps.append(f"The summary of {moment(failed, query.display)} did not reach all its recipients.")
    summary = summarise(context.store, context.diagnoser, slurm, since, until)
    forms = rendering.render(summary, query.display, context.settings.panel.url)
    return forms._asdict() | {"json": as_json(summary), "since": since, "until": until}


def _keep(db: Database, receipt: Receipt) -> None:
    db.set_fact(_MAILED_UNTIL, receipt.until if receipt.delivered else receipt.since)
    db.set_fact(_FAILED, receipt.until if receipt.failed else 0)


def _from_slurm(context: Context, since: int, until: int, display: Display) -> FromSlurm:
    """Whatever does not answer becomes a gap: the rest is worth sending."""
    slurm, accounting, correlator = FromSlurm(), context.accounting, context.correlator
    polled = context.store.attempts.polled_until()
    if polled < until - POLL_IS_LATE:
        when = f"since {moment(polled, display)}" if polled else "yet"
        slurm.gaps.append(f"Slurm's accounting has not answered {when}, so jobs may be missing.")
    wanted = until - int(min(USUAL_PERIOD, context.settings.job_days * DAY - DAY))
    try:
        correlator.fetch_history(wanted, FETCH_FOR)
        if (held := correlator.history_since()) > wanted:
            slurm.gaps.append(f"Repeat offenders: jobs from before {moment(held, display)} are not fetched yet.")
    except Unreachable as error:
        slurm.gaps.append(f"Repeat offenders: earlier jobs are missing, as {error}.")
    if not isinstance(accounting, Commands):  # simulated: it has no holds, dependencies or reservations
        attempts = accounting.attempts_between(since, until, 0)
        slurm.requests = [
            demand.Request(attempt.partition, attempt.submit, attempt.start, attempt.end) for attempt in attempts
        ]
        return slurm
    try:
        slurm.requests, slurm.bookings = demand.requests(since, until), demand.bookings(since, until)
    except Unreachable as error:
        slurm.gaps.append(f"Queue waits and reservations: {error}.")
    try:
        slurm.nodes = {name for name, node in accounting.nodes().items() if not node.powered_down}
    except Unreachable as error:
        slurm.gaps.append(f"Which nodes Slurm still has: {error}.")
    return slurm
