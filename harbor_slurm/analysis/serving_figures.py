"""Adds up an inference server's intervals."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from harbor_slurm.model.serving import Figures, Interval, Server, Timing


def figures(server: Server, intervals: Sequence[Interval]) -> Figures:
    """Returns the server's figures over these intervals, in which at least one request must have finished."""

    def per_request(name: str) -> float | None:
        return _ratio((getattr(interval, name), interval.latency.count) for interval in intervals)

    def over_time(name: str) -> float | None:
        known = [
            (value, _seconds(interval)) for interval in intervals if (value := getattr(interval, name)) is not None
        ]
        return _ratio((value * seconds, seconds) for value, seconds in known)

    def timings(name: str) -> list[Timing]:
        return [timing for interval in intervals if (timing := getattr(interval, name))]

    def mean(name: str) -> float | None:
        return _ratio((timing.seconds, timing.count) for timing in timings(name))

    arrivals = [(_arrivals(interval), _seconds(interval)) for interval in intervals]
    counted = any(interval.failed is not None for interval in intervals)
    outcomes = [(interval.succeeded, (interval.succeeded or 0) + (interval.failed or 0)) for interval in intervals]
    return Figures(
        requests=sum(interval.latency.count for interval in intervals),
        request_rate=_ratio(arrivals) or 0,
        # Each request meets the others of its interval, so the interval's length does not bias this.
        busy_rate=_ratio((count * max(count - 1, 0) / seconds, count) for count, seconds in arrivals) or 0,
        latency=mean("latency") or 0,
        p99=_p99(timings("latency"), server.bounds.get("latency", [])),
        first_token=mean("first_token"),
        first_token_p99=_p99(timings("first_token"), server.bounds.get("first_token", [])),
        per_token=mean("per_token"),
        queue_time=mean("queue"),
        success_rate=_ratio(outcomes) if counted else None,
        running=over_time("running"),
        waiting=over_time("waiting"),
        cache=over_time("cache"),
        token_rate=_ratio((interval.output_tokens, _seconds(interval)) for interval in intervals),
        prompt_tokens=per_request("prompt_tokens"),
        cached_tokens=per_request("cached_tokens"),
        output_tokens=per_request("output_tokens"),
        inputs=per_request("inputs"),
        preemptions=per_request("preemptions"),
    )


def growth(before: float | None, after: float | None) -> float:
    """Returns how many times as large `after` is. What is unknown has not grown."""
    return after / before if before and after is not None and before > 0 else 1


def _seconds(interval: Interval) -> float:
    return max(interval.until - interval.since, 0.001)


def _arrivals(interval: Interval) -> float:
    """Returns how many requests arrived. A server that has slowed finishes fewer than that."""
    left = max(interval.latency.count, (interval.succeeded or 0) + (interval.failed or 0))
    return max(left + interval.backlog_growth, 0)


def _ratio(pairs: Iterable[tuple[float | None, float]]) -> float | None:
    known = [(above, below) for above, below in pairs if above is not None]
    total = sum(below for _, below in known)
    return sum(above for above, _ in known) / total if total > 0 else None


def _p99(timings: list[Timing], bounds: list[float]) -> float | None:
    bins = [sum(column) for column in zip_longest(*(timing.bins for timing in timings), fillvalue=0)]
    if not any(bins):
        return _ratio((timing.p99 * timing.count, timing.count) for timing in timings if timing.p99 is not None)
    rank, lower = 0.99 * sum(bins), 0.0
    for count, upper in zip(bins, bounds, strict=False):
        if count >= rank > 0:
            return lower + (upper - lower) * rank / count
        rank, lower = rank - count, upper
    return None  # above the last bound, where the histogram cannot tell
