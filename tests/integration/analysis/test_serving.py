"""The verdict on simulated inference servers."""

import math
import random

import msgspec
import pytest

from harbor_slurm.analysis.serving import assess
from harbor_slurm.model.serving import Serving, ServingSummary
from harbor_slurm.telemetry.inference import intervals as inference_intervals
from harbor_slurm.telemetry.inference.names import BY_MARKER
from harbor_slurm.telemetry.inference.owners import Candidate, lives_of
from harbor_slurm.telemetry.prometheus import RawSeries
from tests.support import vllm
from tests.support.vllm import Traffic, change

START = 1_700_000_000


def served(profile=vllm.steady, seconds=600, nodes=("n1",), running=False, every=15, **options):
    servers = []
    for node in nodes:
        made = vllm.simulate([node], START, START + seconds, profile, every=every, **options)
        series = [RawSeries(*fields) for fields in made]
        marker = next(raw for raw in series if raw.name in BY_MARKER)
        candidate = Candidate(node, node, "simulated", BY_MARKER[marker.name], False, lives_of(marker.points))
        pairs = inference_intervals.scrape_pairs(candidate, inference_intervals.edges(START, START + seconds, running))
        servers.append(inference_intervals.server(candidate, pairs, series))
    return Serving(servers)


def noisy_healthy_run(seed, slowdown=1):
    """Load that swings, drifts and bursts, on hardware that warms up and whose speed wanders by a few percent."""
    rng = random.Random(seed)
    seconds, every = rng.choice([(120, 2), (300, 5), (600, 15), (1200, 30)])
    rate, swing, period = rng.uniform(1.5, 10), rng.choice([0, 0.2, 0.6]), seconds * rng.uniform(0.3, 2)
    slots, phase, drift = rng.choice([16, 48, 128]), rng.uniform(0, 6.3), rng.choice([0, 0.03, 0.08])
    steps, size, wander = [], 0.0, 0.0
    for at in range(0, seconds + 1, 10):
        size, wander = 0.9 * size + rng.gauss(0, drift), 0.8 * wander + rng.gauss(0, 0.015)
        burst = 2.5 if rng.random() < 0.04 else 1
        hardware = math.exp(wander) * (3 if at < 10 else 1) * (slowdown if at > seconds / 2 else 1)
        arrivals = rate * burst * (1 + swing * math.sin(phase + math.tau * at / period))
        steps.append(Traffic(arrivals, hardware, 500 * math.exp(size), 80 * math.exp(size), slots=slots))
    generation = rng.choice(list(vllm.GENERATIONS))

    def profile(node, at):
        return steps[min(int(at / 10), len(steps) - 1)]

    return served(profile, seconds, every=every, seed=seed, generation=generation)


def fraction_called_slow(seeds, slowdown=1):
    assessments = [assessment for seed in seeds if (assessment := assess(noisy_healthy_run(seed, slowdown), {}))]
    assert len(assessments) > 0.9 * len(seeds)
    return sum(assessment.speed.slow for assessment in assessments) / len(assessments)


@pytest.mark.slow
def test_noisy_healthy_runs_are_not_called_slow():
    assert fraction_called_slow(range(150)) < 0.01


def test_most_noisy_runs_that_lose_half_their_speed_are_called_slow():
    assert fraction_called_slow(range(30), slowdown=2) > 0.5


@pytest.mark.parametrize("generation", vllm.GENERATIONS)
def test_slower_service_is_dated_and_not_excused(generation):
    assessment = assess(served(change(300, slowdown=2, failing=0.1), generation=generation), {})
    speed = assessment.speed
    assert (speed.slow, speed.excuse, speed.unit, speed.against) == (True, None, "s at p99", "itself")
    assert speed.now > 1.5 * speed.baseline
    assert speed.began[0] <= START + 300 <= speed.began[1] <= speed.began[0] + 45
    assert speed.ended is None
    assert 0.45 < speed.loss < 0.7
    assert assessment.before.success_rate > 0.99
    assert assessment.after.success_rate == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("generation", vllm.GENERATIONS)
def test_a_queue_and_a_full_cache_that_slower_service_caused_are_not_load(generation):
    assessment = assess(
        served(change(300, base={"slots": 16, "cache_tokens": 9000}, slowdown=3), generation=generation), {}
    )
    assert assessment.after.waiting > 100 and assessment.after.cache > 0.9
    assert assessment.after.request_rate == pytest.approx(assessment.before.request_rate, rel=0.1)
    assert assessment.speed.slow


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (change(300, rate=18), "more requests arrived"),
        (change(300, base={"slots": 10}, rate=10), "more requests arrived"),
        (change(300, prompt=6000), "prompts were longer"),
        (change(300, output=200, rate=3), "outputs were longer"),
        (change(300, slots=6, cache_tokens=2500), "KV cache was full"),
        (change(300, slots=6), "served as fast as before"),
    ],
)
def test_load_is_an_excuse(profile, words):
    assessment = assess(served(profile), {})
    assert words in assessment.speed.excuse
    assert (assessment.speed.slow, assessment.speed.loss, assessment.degraded) == (False, 0, [])


def test_a_little_more_load_does_not_excuse_much_slower_service():
    assert assess(served(change(300, rate=6.6, slowdown=3)), {}).speed.slow


def test_a_peak_of_load_does_not_hide_a_later_fault():
    def profile(node, at):
        return Traffic(output=300) if 200 < at < 400 else Traffic(slowdown=1.6 if at > 700 else 1)

    speed = assess(served(profile, 900), {}).speed
    assert speed.slow and speed.began[0] <= START + 700 <= speed.began[1]


def test_the_one_node_that_slowed_is_named():
    assessment = assess(served(change(300, only=["n2"], slowdown=2), nodes=["n1", "n2", "n3"]), {})
    assert (assessment.node, assessment.degraded, assessment.unaffected) == ("n2", ["n2"], ["n1", "n3"])
    assert 0.15 < assessment.speed.loss < 0.25


def test_load_that_a_peer_coped_with_is_no_excuse():
    def profile(node, at):
        return Traffic() if at < 300 else Traffic(rate=10, slowdown=2 if node == "n2" else 1)

    assert assess(served(profile, nodes=["n2"]), {}).speed.excuse
    assert assess(served(profile, nodes=["n1", "n2"]), {}).degraded == ["n2"]


def test_a_recovery_is_dated():
    speed = assess(served(change(200, until=400, slowdown=2)), {}).speed
    assert speed.ended == pytest.approx(START + 400, abs=30)
    assert speed.slow_seconds == pytest.approx(200, abs=30)


def test_a_new_fault_in_a_long_running_job_shows_within_three_minutes():
    profile = change(4 * 3600, base={"rate": 1.5}, slowdown=2)
    assert assess(served(profile, 4 * 3600 + 150, running=True), {}).speed.slow


@pytest.mark.parametrize("profile", [change(0, until=40, slowdown=4), change(300, until=308, slowdown=4)])
def test_warm_up_and_one_stall_are_no_slowdown(profile):
    assert not assess(served(profile), {"1": assess(served(seed=1), {}).summary}).speed.slow


def test_too_few_requests_give_no_verdict():
    assert assess(served(change(300, base={"rate": 0.1}, slowdown=5)), {}) is None


def test_the_mean_is_shown_where_one_bucket_hides_the_change():
    speed = assess(served(change(300, base={"output": 3, "prompt": 50}, slowdown=2)), {}).speed
    assert (speed.slow, speed.unit) == (True, "s on average")


def test_earlier_runs_are_the_baseline_of_a_run_that_was_always_slow():
    stored = {str(seed): msgspec.json.encode(assess(served(seed=seed), {}).summary) for seed in (1, 2, 3)}
    assert all(len(summary) < 1000 for summary in stored.values())
    earlier = {job: msgspec.json.decode(summary, type=ServingSummary) for job, summary in stored.items()}
    speed = assess(served(change(0, slowdown=1.6)), earlier).speed
    assert (speed.slow, speed.against, speed.runs, speed.began) == (True, "runs", ["1", "2", "3"], None)
    assert not assess(served(), earlier).speed.slow
    assert "more requests" in assess(served(change(0, rate=18)), earlier).speed.excuse
    other_model = {"1": ServingSummary({"another": earlier["1"].models["simulated"]})}
    assert not assess(served(change(0, slowdown=1.6)), other_model).speed.slow


def test_a_summary_leaves_out_the_slow_part():
    slowed, healthy = (assess(served(profile), {}).summary for profile in (change(300, slowdown=2), vllm.steady))
    assert slowed.models["simulated"].latency == pytest.approx(healthy.models["simulated"].latency, rel=0.1)
