"""What a job's inference servers did over time. Durations are seconds, and None is unknown."""

from msgspec import Struct

MAX_INTERVALS = 120
MAX_SERVERS = 64


class Timing(Struct, array_like=True):
    """The durations of the requests in one interval."""

    count: float
    seconds: float  # of all of them together
    bins: list[int] = []  # how many fell up to each of the server's bounds, then above the last; no trailing zeros
    p99: float | None = None  # where the server works it out itself


class Interval(Struct, omit_defaults=True):
    """What a server did from one real scrape to another, with no restart between them."""

    since: float
    until: float
    latency: Timing  # end to end, of the requests that finished
    first_token: Timing | None = None
    per_token: Timing | None = None
    queue: Timing | None = None
    succeeded: float | None = None
    failed: float | None = None
    prompt_tokens: float | None = None
    cached_tokens: float | None = None  # of the prompts, found in the prefix cache
    output_tokens: float | None = None
    inputs: float | None = None  # a request to Triton may hold a batch
    preemptions: float | None = None
    running: float | None = None  # this and the next two are means
    waiting: float | None = None
    cache: float | None = None  # the fraction of the KV cache in use
    backlog_growth: float = 0  # requests that arrived, less those that left


class Server(Struct):
    """One model at one address."""

    node: str
    address: str
    kind: str  # vLLM, NIM or Triton
    model: str
    starts: list[float]  # when it was first seen, and first seen after each restart
    bounds: dict[str, list[float]]  # of the histograms, by the name of the interval's field
    intervals: list[Interval]


class Serving(Struct):
    """All the inference servers of one job."""

    servers: list[Server]


class Figures(Struct, omit_defaults=True):
    """One server over some stretch of time. Latencies are means, except where they say p99."""

    requests: float
    request_rate: float  # arrivals a second
    busy_rate: float  # the same as a typical request met it: bursts raise this one
    latency: float
    p99: float | None = None
    first_token: float | None = None
    first_token_p99: float | None = None
    per_token: float | None = None
    queue_time: float | None = None
    success_rate: float | None = None  # from 0 to 1
    running: float | None = None
    waiting: float | None = None
    cache: float | None = None
    token_rate: float | None = None  # output tokens a second
    prompt_tokens: float | None = None  # this and the rest are for each request
    cached_tokens: float | None = None
    output_tokens: float | None = None
    inputs: float | None = None
    preemptions: float | None = None


class ServingSummary(Struct):
    """A job as a baseline for later runs: its typical server of each model."""

    models: dict[str, Figures]
