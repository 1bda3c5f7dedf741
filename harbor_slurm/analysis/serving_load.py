"""Whether load explains why an inference server's latency climbed."""

import math

from harbor_slurm.analysis.serving_figures import growth
from harbor_slurm.model.serving import Figures

NOTABLE = 1.05
SLOWER_SERVICE = 1.1
# A batching server at 85% of its capacity slows by about 6% for each 1% of extra work.
ELASTICITY = 6
FULL_CACHE = 0.9
PREEMPTED_FRACTION = 0.01


def excuse(before: Figures, after: Figures) -> str | None:
    """Returns how load accounts for the rise in latency, or None if the server itself got slower."""
    slower = service_growth(before, after)
    rises = _rises_in_load(before, after)
    work = math.prod(factor for factor, _ in rises)
    if work >= NOTABLE and (slower < SLOWER_SERVICE or math.log(slower) <= ELASTICITY * math.log(work)):
        return ", and ".join([words for factor, words in rises if factor >= NOTABLE] or [max(rises)[1]])
    if _cache_filled(before, after):
        preempted = ", and requests were preempted" if after.preemptions else ""
        return f"the KV cache was full{preempted}"
    if slower < SLOWER_SERVICE and _waited_longer(before, after):
        return "requests queued for longer but were served as fast as before, as with bursts or more clients at once"
    return None


def service_growth(before: Figures, after: Figures) -> float:
    """Returns how many times as long a request takes once it has left the queue."""
    if before.queue_time is not None and after.queue_time is not None:
        return growth(before.latency - before.queue_time, after.latency - after.queue_time)
    if before.per_token and after.per_token and _waited_longer(before, after):
        return after.per_token / before.per_token
    return growth(before.latency, after.latency)


def _waited_longer(before: Figures, after: Figures) -> bool:
    if before.queue_time is not None and after.queue_time is not None:
        return after.queue_time > before.queue_time
    # A queue that is already draining still delays those who joined it at its longest.
    return bool(after.waiting)


def _rises_in_load(before: Figures, after: Figures) -> list[tuple[float, str]]:
    """Returns each factor by which the load rose, with its words.

    A fall offsets no rise, because clients that wait for their answers send fewer requests when each takes longer.
    """

    def change(was: float | None, now: float | None, what: str, unit: str) -> tuple[float, str]:
        return growth(was, now), f"{what} ({_plain(was or 0)} -> {_plain(now or 0)} {unit})"

    arrivals = change(before.request_rate, after.request_rate, "more requests arrived", "a second")
    if arrivals[0] < NOTABLE:
        arrivals = max(arrivals, change(before.busy_rate, after.busy_rate, "requests came in bursts", "a second"))
    sizes = [
        change(before.prompt_tokens, after.prompt_tokens, "prompts were longer", "tokens"),
        change(before.output_tokens, after.output_tokens, "outputs were longer", "tokens"),
        change(before.inputs, after.inputs, "requests were larger", "inputs each"),
    ]
    if sizes[0][0] < NOTABLE and before.cached_tokens and after.cached_tokens is not None:
        new = [max((figures.prompt_tokens or 0) - (figures.cached_tokens or 0), 1) for figures in (before, after)]
        sizes.append(change(new[0], new[1], "less of each prompt was in the prefix cache", "new tokens"))
    return [rise for rise in (arrivals, max(sizes)) if rise[0] > 1]


def _cache_filled(before: Figures, after: Figures) -> bool:
    was, now = before.cache or 0, after.cache or 0
    preempts = (after.preemptions or 0) > max(PREEMPTED_FRACTION, 2 * (before.preemptions or 0))
    # Slower service keeps more requests running, and they fill the cache: that is an effect and no cause.
    by_slow_service = was < FULL_CACHE and was * growth(before.running, after.running) >= FULL_CACHE * now > 0
    return (preempts or was < FULL_CACHE <= now) and not by_slow_service


def _plain(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
