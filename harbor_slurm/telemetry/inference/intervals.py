"""Turns the raw samples of one inference server into a bounded number of intervals."""

import math
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

from harbor_slurm.model.serving import MAX_INTERVALS, Interval, Server, Timing
from harbor_slurm.telemetry.inference.names import FAILED_FINISHES, TimingNames
from harbor_slurm.telemetry.inference.owners import Candidate
from harbor_slurm.telemetry.prometheus import RawSeries

EVEN_INTERVALS = 80
SHORTEST_SECONDS = 5
NEWEST_SECONDS = 20
_MAX_BOUNDS = 64
_ABSURD = 1e18


def edges(first: float, last: float, running: bool) -> list[float]:
    """Returns the times between intervals.

    They are evenly spaced, but ever closer towards the present of a running job, so that a new fault shows in minutes.
    """
    even = max((last - first) / EVEN_INTERVALS, SHORTEST_SECONDS)
    times = [last]
    while times[-1] > first and len(times) < MAX_INTERVALS:
        times.append(times[-1] - (min(even, max(NEWEST_SECONDS, (last - times[-1]) / 3)) if running else even))
    return [first, *(edge for edge in reversed(times) if edge > first)]


def scrape_pairs(candidate: Candidate, at_edges: list[float]) -> list[tuple[float, float]]:
    """Returns the two real scrapes that bound each interval. No pair spans a restart, which resets the counters."""
    pairs: list[tuple[float, float]] = []
    for life in candidate.lives:
        chosen = {life[bisect_right(life, edge) - 1] for edge in at_edges if life[0] <= edge <= life[-1]}
        pairs += pairwise(sorted({life[0], *chosen, life[-1]}))
    return pairs[-MAX_INTERVALS:]


def server(candidate: Candidate, pairs: list[tuple[float, float]], series: list[RawSeries]) -> Server:
    """Returns the server with its figures for each pair of scrapes."""
    figures = _Figures(candidate, series)
    intervals = [interval for pair in pairs if (interval := figures.interval(*pair))]
    bounds = {
        name: [bound for bound in by_bound if bound < math.inf]
        for name, by_bound in figures.buckets.items()
        if by_bound
    }
    starts = [life[0] for life in candidate.lives][-MAX_INTERVALS:]
    return Server(candidate.node, candidate.address, candidate.dialect.kind, candidate.model, starts, bounds, intervals)


class _Figures:
    """Works out one server's figures. Series that differ only in labels such as `engine` are added up."""

    def __init__(self, candidate: Candidate, series: list[RawSeries]) -> None:
        dialect = candidate.dialect
        self.slack = candidate.scrape_seconds / 2
        self.named: dict[str, list[RawSeries]] = defaultdict(list)
        for term in series:
            self.named[term.name].append(term)
        self.plain = {
            figure: next((self.named[name] for name in names if self.named[name]), [])
            for figure, names in (dialect.counters | dialect.gauges).items()
        }
        finished = self.plain["succeeded"]
        self.plain["succeeded"] = [term for term in finished if not _is_failure(term)]
        self.plain["failed"] = self.plain["failed"] or [term for term in finished if _is_failure(term)]
        self.timings: dict[str, TimingNames] = {}
        for figure, choices in dialect.timings.items():
            for names in choices:
                if self.named[names.count] and self.named[names.total]:
                    self.timings.setdefault(figure, names)
        self.buckets = {figure: self._by_bound(names) for figure, names in self.timings.items()}

    def interval(self, since: float, until: float) -> Interval | None:
        def rise(figure: str) -> float | None:
            return self._rise(self.plain.get(figure, []), since, until)

        def means(figure: str) -> list[float]:
            return _means(self.plain.get(figure, []), since, until)

        latency = self._timing("latency", since, until)
        if latency is None:
            return None
        in_flight = self.plain.get("running", []) + self.plain.get("waiting", [])
        ends = [(self._at(series, since), self._at(series, until)) for series in in_flight]
        running, waiting, cache = means("running"), means("waiting"), means("cache")
        return Interval(
            since,
            until,
            latency,
            first_token=self._timing("first_token", since, until),
            per_token=self._timing("per_token", since, until),
            queue=self._timing("queue", since, until),
            succeeded=rise("succeeded"),
            failed=rise("failed"),
            prompt_tokens=rise("prompt_tokens"),
            cached_tokens=rise("cached_tokens"),
            output_tokens=rise("output_tokens"),
            inputs=rise("inputs"),
            preemptions=rise("preemptions"),
            running=round(sum(running), 2) if running else None,
            waiting=round(sum(waiting), 2) if waiting else None,
            cache=round(max(cache), 3) if cache else None,
            backlog_growth=sum(b - a for a, b in ends if a is not None and b is not None),
        )

    def _timing(self, figure: str, since: float, until: float) -> Timing | None:
        if (names := self.timings.get(figure)) is None:
            return None
        count = self._rise(self.named[names.count], since, until)
        total = self._rise(self.named[names.total], since, until)
        if count is None or total is None:
            return None
        own_p99 = [series for series in self.named[names.quantiles or ""] if _number(series, "quantile") == 0.99]
        p99 = max((mean * names.unit for mean in _means(own_p99, since, until)), default=None)
        return Timing(count, round(total * names.unit, 6), self._bins(figure, since, until), p99)

    def _bins(self, figure: str, since: float, until: float) -> list[int]:
        rises = [self._rise(series, since, until) for series in self.buckets[figure].values()]
        bins = [round(b - a) for a, b in pairwise([0.0, *(rise for rise in rises if rise is not None)])]
        if None in rises or any(count < 0 for count in bins):
            return []
        while bins and not bins[-1]:
            bins.pop()
        return bins

    def _by_bound(self, names: TimingNames) -> dict[float, list[RawSeries]]:
        by_bound = defaultdict(list)
        for series in self.named[names.buckets or ""]:
            if (bound := _number(series, "le")) >= 0:
                by_bound[bound * names.unit].append(series)
        return dict(sorted(by_bound.items())) if math.inf in by_bound and len(by_bound) <= _MAX_BOUNDS else {}

    def _rise(self, series: list[RawSeries], since: float, until: float) -> float | None:
        rises = []
        for term in series:
            # A series is born with the first request that has its labels.
            before = 0.0 if term.points[0][0] > since + self.slack else self._at(term, since)
            after = self._at(term, until)
            if before is not None and after is not None:
                if not 0 <= after - before < _ABSURD:
                    return None
                rises.append(after - before)
        return sum(rises) if rises else None

    def _at(self, series: RawSeries, at: float) -> float | None:
        index = bisect_right(series.points, (at + self.slack, math.inf)) - 1
        if index < 0 or series.points[index][0] < at - self.slack or abs(series.points[index][1]) > _ABSURD:
            return None
        return series.points[index][1]


def _means(series: list[RawSeries], since: float, until: float) -> list[float]:
    means = []
    for term in series:
        first, last = (bisect_right(term.points, (at, math.inf)) for at in (since, until))
        if values := [value for _, value in term.points[first:last] if 0 <= value < _ABSURD]:
            means.append(fmean(values))
    return means


def _is_failure(series: RawSeries) -> bool:
    return series.labels.get("finished_reason") in FAILED_FINISHES


def _number(series: RawSeries, label: str) -> float:
    try:
        return float(series.labels.get(label, ""))
    except ValueError:
        return math.nan
