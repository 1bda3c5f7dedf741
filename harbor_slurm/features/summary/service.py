"""The server's side of `harbor summary`. A source that does not answer becomes a gap, and the rest is still sent."""

from collections.abc import Iterator

from harbor_slurm.auth.access import Caller
from harbor_slurm.delivery.failures import delivery_failures
from harbor_slurm.features.context import Context
from harbor_slurm.features.offenders.service import DEFAULT_PERIOD, FETCH_FOR, POLL_IS_LATE
from harbor_slurm.features.operations import parse
from harbor_slurm.features.summary import losses
from harbor_slurm.features.summary.api import Gap, Receipt, SummaryQuery, SummaryReply
from harbor_slurm.features.summary.gather import summarise
from harbor_slurm.schedulers.base import QueueStats
from harbor_slurm.util.errors import Unreachable

DAY = 86_400
LONGEST_PERIOD = 7 * DAY
DIAGNOSE_FOR = 120  # seconds that may go on jobs with no stored diagnosis


def report(context: Context, caller: Caller, body: bytes) -> SummaryReply:
    """Answers a SummaryQuery."""
    caller.must_be_admin("read the fleet's summary")
    query, until = parse(body, SummaryQuery), int(context.clock())
    since = until - DAY
    if query.for_mail:  # a day whose mail was not delivered is covered by the next
        mailed_until = int(context.store.facts.summary_mailed_until.get() or since)
        since = max(min(since, mailed_until), until - LONGEST_PERIOD)
    context.catch_up()
    return summary_of(context, since, until)


def summary_of(context: Context, since: int, until: int, diagnose_for: float = DIAGNOSE_FOR) -> SummaryReply:
    """Sums up a period from the store and the scheduler."""
    store, gaps = context.store, list(_accounting_gaps(context, until))
    queue_stats, nodes = QueueStats([], []), store.layout.nodes()
    try:
        queue_stats = context.scheduler.queue_stats(since, until)
    except Unreachable as error:
        gaps.append(Gap("queue-stats-failed", error=str(error)))
    try:
        present = {name for name, node in context.scheduler.nodes().items() if not node.powered_down}
        nodes = [node for node in nodes if node in present]
    except Unreachable as error:
        gaps.append(Gap("nodes-failed", error=str(error)))
    gaps += _delivery_gaps(context)
    jobs, undiagnosed = losses.tally(store, context.diagnoser, since, until, diagnose_for)
    if undiagnosed:
        gaps.append(Gap("undiagnosed-jobs", count=undiagnosed))
    if not nodes:
        gaps.append(Gap("no-nodes"))
    summary = summarise(store, context.diagnoser, nodes, jobs, queue_stats, since, until)
    summary.quiet = not (gaps or summary.has_news())
    return SummaryReply(summary, gaps, since, until, context.scheduler.name, context.settings.panel.url)


def record_receipt(context: Context, caller: Caller, body: bytes) -> None:
    """Records where the next mailed summary must begin, and whether this one missed anybody."""
    caller.must_be_admin("read the fleet's summary")
    receipt, facts = parse(body, Receipt), context.store.facts
    facts.summary_mailed_until.set(receipt.until if receipt.delivered else receipt.since)
    facts.summary_failed.set(receipt.until if receipt.failed else 0)


def _accounting_gaps(context: Context, until: int) -> Iterator[Gap]:
    """Fetches the history that the list of repeat offenders needs, and yields what is still missing of the jobs."""
    if (polled := context.store.attempts.polled_until()) < until - POLL_IS_LATE:
        yield Gap("not-polled", polled)
    wanted = until - int(min(DEFAULT_PERIOD, context.settings.job_days * DAY - DAY))
    try:
        context.correlator.fetch_history(wanted, FETCH_FOR)
        if (stored_since := context.correlator.history_since()) > wanted:
            yield Gap("history-not-fetched", stored_since)
    except Unreachable as error:
        yield Gap("history-failed", error=str(error))


def _delivery_gaps(context: Context) -> Iterator[Gap]:
    for failure in delivery_failures(context.settings, context.store.outbox.failing()):
        yield Gap("alerts-failing", error=str(failure))
    if failed := context.store.facts.summary_failed.get():
        yield Gap("mail-failed", failed)
