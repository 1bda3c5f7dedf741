"""What each inference server calls its figures. Of several names for one figure, the first that is there is read."""

from msgspec import Struct


class TimingNames(Struct, frozen=True):
    """The metrics that make up one histogram or summary of times."""

    count: str
    total: str
    unit: float = 1  # in seconds
    buckets: str | None = None
    quantiles: str | None = None


class Dialect(Struct, frozen=True):
    """The names that one kind of server uses."""

    kind: str
    marker: str  # a count of requests, by which such a server is found
    model_labels: tuple[str, ...]
    timings: dict[str, tuple[TimingNames, ...]]
    counters: dict[str, tuple[str, ...]]
    gauges: dict[str, tuple[str, ...]]

    @property
    def names(self) -> set[str]:
        timings = [timing for choices in self.timings.values() for timing in choices]
        return {
            *(name for t in timings for name in (t.count, t.total, t.buckets, t.quantiles) if name),
            *(name for choices in (*self.counters.values(), *self.gauges.values()) for name in choices),
        }


# vLLM counts these among its successes.
FAILED_FINISHES = frozenset({"abort", "error"})


def _histogram(name: str, unit: float = 1) -> TimingNames:
    return TimingNames(f"{name}_count", f"{name}_sum", unit, buckets=f"{name}_bucket")


def _sums(name: str) -> TimingNames:
    return TimingNames(f"{name}_count", f"{name}_sum")


def _like_vllm(kind: str, prefix: str) -> Dialect:
    def named(*names: str) -> tuple[str, ...]:
        return tuple(prefix + name for name in names)

    return Dialect(
        kind,
        marker=f"{prefix}e2e_request_latency_seconds_count",
        model_labels=("model_name",),
        timings={
            "latency": (_histogram(f"{prefix}e2e_request_latency_seconds"),),
            "first_token": (_histogram(f"{prefix}time_to_first_token_seconds"),),
            "per_token": tuple(map(_sums, named("inter_token_latency_seconds", "time_per_output_token_seconds"))),
            "queue": tuple(map(_sums, named("request_queue_time_seconds", "time_in_queue_requests"))),
        },
        counters={
            "succeeded": named("request_success_total"),
            "failed": named("request_failure_total"),
            "prompt_tokens": named("request_prompt_tokens_sum", "prompt_tokens_total"),
            "cached_tokens": named("prefix_cache_hits_total", "gpu_prefix_cache_hits_total"),
            "output_tokens": named("request_generation_tokens_sum", "generation_tokens_total"),
            "preemptions": named("num_preemptions_total"),
        },
        gauges={
            "running": named("num_requests_running"),
            "waiting": named("num_requests_waiting"),
            "cache": named("kv_cache_usage_perc", "gpu_cache_usage_perc"),
        },
    )


def _triton_timing(stage: str) -> tuple[TimingNames, ...]:
    summary = f"nv_inference_{stage}_summary_us"
    return (
        TimingNames(f"{summary}_count", f"{summary}_sum", 1e-6, quantiles=summary),
        TimingNames("nv_inference_request_success", f"nv_inference_{stage}_duration_us", 1e-6),
    )


_TRITON = Dialect(
    "Triton",
    marker="nv_inference_request_success",
    model_labels=("model", "version"),
    timings={
        "latency": _triton_timing("request"),
        "first_token": (_histogram("nv_inference_first_response_histogram_ms", 1e-3),),
        "queue": _triton_timing("queue"),
    },
    counters={
        "succeeded": ("nv_inference_request_success",),
        "failed": ("nv_inference_request_failure",),
        "inputs": ("nv_inference_count",),
    },
    gauges={"waiting": ("nv_inference_pending_request_count",)},
)

# Where one address speaks several, as Triton in front of vLLM does, the first is read.
BY_MARKER = {dialect.marker: dialect for dialect in (_like_vllm("vLLM", "vllm:"), _like_vllm("NIM", ""), _TRITON)}
