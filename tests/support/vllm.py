"""A simulated vLLM server: random arrivals, a queue, and a batch whose steps lengthen as it grows."""

import heapq
import random
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

BOUNDS = {
    "e2e_request_latency_seconds": [0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 60.0, 120.0, 480.0],
    "time_to_first_token_seconds": [0.02, 0.06, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 40.0],
}
# The prefix, the name of the time for each token, and the name of the cache's use.
GENERATIONS = {
    "vllm": ("vllm:", "inter_token_latency_seconds", "kv_cache_usage_perc"),
    "old-vllm": ("vllm:", "time_per_output_token_seconds", "gpu_cache_usage_perc"),
    "nim": ("", "time_per_output_token_seconds", "gpu_cache_usage_perc"),
}


@dataclass(frozen=True)
class Traffic:
    rate: float = 6  # requests a second
    slowdown: float = 1  # of the hardware
    prompt: float = 500  # mean tokens
    output: float = 80
    failing: float = 0
    slots: int = 48  # requests that run at once
    cache_tokens: float = 60_000


def steady(node, seconds):
    return Traffic()


def change(at, only=None, until=float("inf"), base=None, **traffic):
    """A profile that differs from `at` seconds after the start, on all nodes or `only` those."""
    usual, changed = Traffic(**base or {}), Traffic(**(base or {}) | traffic)
    return lambda node, seconds: changed if at <= seconds < until and (only is None or node in only) else usual


def simulate(nodes, start, end, profile=steady, *, every=5, seed=0, port=8000, generation="vllm", labels=None):
    """Returns [(labels, [(time, value)])]. `profile(node, seconds since start)` gives the Traffic."""
    series = []
    for node in nodes:
        requests = _serve(node, end - start, profile, random.Random(f"{seed} {node} {port}"))
        times = [step * every for step in range(int((end - start) / every) + 1)]
        columns = {}
        for at, scrape in zip(times, _scrapes(node, requests, times, profile, generation), strict=True):
            for key, value in scrape.items():
                columns.setdefault(key, []).append((start + at, value))
        common = {"instance": f"{node}:{port}", "model_name": "simulated", **(labels or {})}
        prefix = GENERATIONS[generation][0]
        series += [({"__name__": prefix + name, **dict(own), **common}, row) for (name, *own), row in columns.items()]
    return series


def _serve(node, seconds, profile, rng):
    requests, busy, arrived, began = [], [], 0.0, 0.0
    while (arrived := arrived + rng.expovariate(profile(node, arrived).rate)) < seconds:
        asked, began = profile(node, arrived), max(arrived, began)
        while busy and (busy[0] <= began or len(busy) >= asked.slots):
            began = max(began, heapq.heappop(busy))
        prompt, output = (
            max(2, round(mean * rng.lognormvariate(-0.125, 0.5))) for mean in (asked.prompt, asked.output)
        )
        slowness = profile(node, began).slowdown * (1 + len(busy) / 40) * rng.lognormvariate(0, 0.1)
        first = began + slowness * prompt * 1e-4
        ended = first + slowness * (output - 1) * 0.012
        heapq.heappush(busy, ended)
        requests.append((arrived, began, first, ended, prompt, output, rng.random() < asked.failing))
    return requests


def _scrapes(node, requests, times, profile, generation):
    _, per_token, cache = GENERATIONS[generation]
    arrivals, starts = [request[0] for request in requests], [request[1] for request in requests]
    admitted_tokens = [0, *accumulate(request[4] + request[5] for request in requests)]
    by_end = sorted(requests, key=lambda request: -request[3])
    bins = {name: [0] * (len(bounds) + 1) for name, bounds in BOUNDS.items()}
    sums, done = Counter(), 0
    for at in times:
        while by_end and by_end[-1][3] < at:
            arrived, began, first, ended, prompt, output, failed = by_end.pop()
            for name, seconds in zip(BOUNDS, (ended - arrived, first - arrived), strict=True):
                bins[name][bisect_left(BOUNDS[name], seconds)] += 1
                sums[name] += seconds
            done += 1
            sums["queue"] += began - arrived
            sums["decode"] += ended - first
            sums["prompt"] += prompt
            sums["output"] += output
            sums["failed"] += failed
        admitted = bisect_left(starts, at)
        held = admitted_tokens[admitted] - sums["prompt"] - sums["output"]
        scrape = {
            (f"{per_token}_count",): sums["output"] - done,
            (f"{per_token}_sum",): sums["decode"],
            ("prompt_tokens_total",): sums["prompt"],
            ("generation_tokens_total",): sums["output"],
            ("num_requests_running",): admitted - done,
            ("num_requests_waiting",): bisect_left(arrivals, at) - admitted,
            (cache,): min(1, held / profile(node, at).cache_tokens),
        }
        if generation == "nim":
            scrape["request_success_total",] = done - sums["failed"]
            scrape["request_failure_total",] = sums["failed"]
        else:
            scrape["request_success_total", ("finished_reason", "stop")] = done - sums["failed"]
            scrape["request_success_total", ("finished_reason", "abort")] = sums["failed"]
        if generation == "vllm":
            scrape["request_queue_time_seconds_count",] = done
            scrape["request_queue_time_seconds_sum",] = sums["queue"]
        for name, bounds in BOUNDS.items():
            scrape[f"{name}_count",], scrape[f"{name}_sum",] = done, sums[name]
            for bound, count in zip([*bounds, "+Inf"], accumulate(bins[name]), strict=True):
                scrape[f"{name}_bucket", ("le", str(bound))] = count
        yield scrape
