"""Whether an inference job's latency climbed, and whether load explains it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import median

from msgspec import Struct

from harbor_slurm.analysis import serving_load
from harbor_slurm.analysis.serving_changes import (
    MIN_REQUESTS,
    TAIL_CORROBORATION,
    Block,
    climbed,
    mean_latency,
    rises,
    warm_blocks,
)
from harbor_slurm.analysis.serving_figures import figures, growth
from harbor_slurm.model.serving import MAX_INTERVALS, Figures, Server, Serving, ServingSummary
from harbor_slurm.model.speed import Speed

_RUN_DEVIATIONS = 4


class Assessment(Struct, kw_only=True):
    """Whether a job's inference servers slowed, and which of them."""

    speed: Speed  # of the server that slowed most; if none did, of the one that load hit most, or the busiest
    node: str  # that server's
    model: str
    before: Figures
    after: Figures  # the same as `before` where there is nothing to compare
    degraded: list[str]  # the nodes whose servers slowed
    unaffected: list[str]  # the other nodes that served enough to be assessed
    summary: ServingSummary


class _Comparison(Struct):
    server: Server
    blocks: list[Block]  # all that were assessed
    before: Figures
    after: Figures
    during: list[Block] = []  # empty if latency did not climb
    runs: list[str] = []
    excuse: str | None = None

    @property
    def slow(self) -> bool:
        return bool(self.during) and self.excuse is None


def assess(serving: Serving, earlier: Mapping[str, ServingSummary]) -> Assessment | None:
    """Assesses the job's servers, or returns None if none finished enough requests after warming up.

    `earlier` holds like runs, by job id.
    """
    assessable = [
        (server, blocks)
        for server in serving.servers
        if (blocks := warm_blocks(server)) and _figures(server, blocks).requests >= MIN_REQUESTS
    ]
    if not assessable:
        return None
    comparisons = [
        max(_comparisons(server, blocks, assessable, earlier), key=_gravity) for server, blocks in assessable
    ]
    lead = max(comparisons, key=_gravity)
    degraded = {comparison.server.node for comparison in comparisons if comparison.slow}
    return Assessment(
        speed=_speed(lead, loss=sum(map(_capacity_lost, comparisons)) / len(comparisons)),
        node=lead.server.node,
        model=lead.server.model,
        before=lead.before,
        after=lead.after,
        degraded=sorted(degraded),
        unaffected=sorted({server.node for server, _ in assessable} - degraded),
        summary=_summary(comparisons),
    )


def _comparisons(
    server: Server, blocks: list[Block], peers: list[tuple[Server, list[Block]]], earlier: Mapping[str, ServingSummary]
) -> Iterator[_Comparison]:
    """Yields the server's rises against its own earlier part, up to the first slow one, then its whole run."""
    whole = _figures(server, blocks)
    for usual, during in rises(blocks):
        before, after = _figures(server, usual), _figures(server, during)
        if climbed(before, after):
            comparison = _Comparison(server, blocks, before, after, during, excuse=serving_load.excuse(before, after))
            if comparison.excuse and any(_coped(peer, its_blocks, comparison) for peer, its_blocks in peers):
                comparison.excuse = None
            yield comparison
            if comparison.slow:
                return
    runs = {job: summary.models[server.model] for job, summary in earlier.items() if server.model in summary.models}
    if not runs:
        yield _Comparison(server, blocks, whole, whole)
        return
    baseline = _typical(list(runs.values()))
    spread = median(abs(growth(baseline.latency, run.latency) - 1) for run in runs.values())
    comparison = _Comparison(server, blocks, baseline, whole, runs=list(runs))
    # By its median block, so that one bad stretch does not pass for a run that was slow throughout.
    mostly = growth(baseline.latency, median(mean_latency(block) for block in blocks))
    if climbed(baseline, whole) and mostly > max(TAIL_CORROBORATION, 1 + _RUN_DEVIATIONS * spread):
        comparison.during, comparison.excuse = blocks, serving_load.excuse(baseline, whole)
    yield comparison


def _coped(peer: Server, blocks: list[Block], suspect: _Comparison) -> bool:
    """Returns whether a peer that was no faster before took as much load at the same time, and stayed fast.

    If so, load is no excuse for the suspect.
    """
    since, until = suspect.during[0][0].since, suspect.during[-1][-1].until
    usual = [block for block in blocks if block[-1].until <= since]
    during = [block for block in blocks if since <= block[0].since < until]
    if peer is suspect.server or peer.model != suspect.server.model or not usual or not during:
        return False
    before, after = _figures(peer, usual), _figures(peer, during)
    return (
        after.requests >= MIN_REQUESTS
        and growth(before.latency, suspect.before.latency) < TAIL_CORROBORATION
        and climbed(after, suspect.after)
        and serving_load.excuse(after, suspect.after) is None
    )


def _gravity(comparison: _Comparison) -> tuple[bool, bool, bool, float]:
    """Orders comparisons: slow ones, then excused rises, then the busiest servers."""
    if not comparison.during:
        return False, False, False, comparison.after.requests
    return comparison.slow, True, not comparison.runs, growth(comparison.before.latency, comparison.after.latency)


def _capacity_lost(comparison: _Comparison) -> float:
    return 1 - 1 / max(serving_load.service_growth(comparison.before, comparison.after), 1) if comparison.slow else 0


def _speed(comparison: _Comparison, loss: float) -> Speed:
    before, after, during = comparison.before, comparison.after, comparison.during
    # Within one wide bucket the p99 stands still, whatever the requests take.
    by_p99 = bool(before.p99 and after.p99) and (not during or growth(before.p99, after.p99) >= TAIL_CORROBORATION)

    def shown(some: Figures) -> float:
        return (some.p99 or math.nan) if by_p99 else some.latency

    curve = [
        (block[-1].until, shown(figures(comparison.server, block))) for block in comparison.blocks[-MAX_INTERVALS:]
    ]
    speed = Speed(
        unit="s at p99" if by_p99 else "s on average",
        basis="latency",
        baseline=shown(before),
        now=shown(after),
        slow=comparison.slow,
        against="runs" if comparison.runs else "itself",
        runs=comparison.runs,
        loss=loss,
        excuse=comparison.excuse,
        curve=[point for point in curve if not math.isnan(point[1])],
    )
    if comparison.slow:
        speed.slow_seconds = sum(block[-1].until - block[0].since for block in during)
    if during and not comparison.runs:
        # A request is counted when it ends, so the change may be older than the block that shows it.
        previous = comparison.blocks[comparison.blocks.index(during[0]) - 1]
        speed.began = min(previous[0].since, during[0][0].since - before.latency), during[0][-1].until
        later = comparison.blocks[comparison.blocks.index(during[-1]) + 1 :]
        if later and not climbed(before, _figures(comparison.server, later)):
            speed.ended = during[-1][-1].until
        elif later and comparison.slow:
            speed.slow_seconds = later[-1][-1].until - during[0][0].since
    return speed


def _summary(comparisons: list[_Comparison]) -> ServingSummary:
    by_model = defaultdict(list)
    for comparison in comparisons:
        slowed_midway = comparison.slow and not comparison.runs
        by_model[comparison.server.model].append(
            comparison.before if slowed_midway else _figures(comparison.server, comparison.blocks)
        )
    return ServingSummary({model: _typical(servers) for model, servers in by_model.items()})


def _typical(several: list[Figures]) -> Figures:
    """Returns the figures with the median latency."""
    return sorted(several, key=lambda server: server.latency)[(len(several) - 1) // 2]


def _figures(server: Server, blocks: list[Block]) -> Figures:
    return figures(server, [interval for block in blocks for interval in block])
