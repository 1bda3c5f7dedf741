"""What counts as slow."""

import math
import random

import pytest

from harbor_slurm.analysis.speed import assess, summary
from harbor_slurm.model.progress import merge
from tests.support.progress_logs import START, noisy, run


def earlier(*rates, **fields):
    return {str(job): run([rate] * 6, **fields) for job, rate in enumerate(rates)}


def healthy(rng, level=1840.0):
    count = rng.choice((6, 12, 30, 100, 400, 1500))
    rates = noisy(rng, count, rng.choice((0.002, 0.01, 0.02, 0.05, 0.1)), rng.choice((0, 0, 0.5, 0.8, 0.95)), level)
    slope, swing, period = rng.uniform(-0.08, 0.08), rng.choice((0, 0.01, 0.03)), rng.uniform(0.3, 2) * count
    rates = [
        rate * (1 + slope * (i / count - 0.5) + swing * math.sin(i / period * math.tau)) for i, rate in enumerate(rates)
    ]
    for i in range(rng.randrange(min(count // 3, 10))):
        rates[i] *= 1 - 0.7 ** (i + 1)
    for i in range(rng.randrange(20, 60), count, rng.randrange(20, 200)):
        rates[i] *= rng.uniform(0.1, 0.7)
    return run(rates, rng.choice((None, 1, 10, 60)))


def test_healthy_runs_are_seldom_called_slow():
    rng = random.Random(1)
    speeds = [assess(healthy(rng), {}) for _ in range(1000)]
    assert sum(speed.slow for speed in speeds if speed) < 10


def test_healthy_runs_are_seldom_called_slow_against_earlier_ones():
    rng, slow = random.Random(2), 0
    for _ in range(1000):
        between, noise = rng.choice((0.003, 0.01, 0.025)), rng.choice((0.005, 0.02, 0.08))
        count, memory = rng.choice((5, 10, 60)), rng.choice((0, 0.7))
        *before, latest = (
            run(noisy(rng, count, noise, memory, 1840 * rng.lognormvariate(0, between)))
            for _ in range(rng.randrange(2, 8))
        )
        speed = assess(latest, {str(job): other for job, other in enumerate(before)})
        slow += bool(speed and speed.slow)
    assert slow < 10


def test_five_percent_in_a_steady_job_is_found():
    rng, caught = random.Random(3), 0
    for _ in range(200):
        at = rng.randrange(40, 200)
        speed = assess(run(noisy(rng, at, 0.007) + noisy(rng, 60, 0.007, level=1840 * 0.95), 10), {})
        caught += speed.slow and abs(speed.step - at) <= 2
    assert caught >= 196


@pytest.mark.parametrize("every", [1, 5, 15])
def test_a_large_drop_is_found_within_a_minute(every):
    rng, caught = random.Random(every), 0
    for _ in range(100):
        before = rng.choice((8, 40, 600)) + 30 // every
        speed = assess(run(noisy(rng, before, 0.02) + noisy(rng, 60 // every, 0.02, level=1288), every), {})
        caught += speed.slow and speed.began[0] <= START + before * every <= speed.began[1]
    assert caught >= 95


def test_a_slowdown_that_ended_is_dated():
    speed = assess(run([1840] * 100 + [1380] * 50 + [1840] * 100, 10), {})
    assert (speed.step, speed.ended, speed.slow_seconds, speed.loss) == (100, START + 1490, 500, 0.25)
    assert len(speed.curve) == 120


@pytest.mark.parametrize(
    "rates",
    [
        [200, 900, 1500] + [1840] * 30,
        [90_000] + [1840] * 30,
        [2100] * 6 + [1840] * 400,
        [1840] * 100 + [900] * 3,
        [1840] * 100 + [900] * 6 + [1840] * 50,
        ([1840] * 60 + [900] * 15) * 4,
        [1840 - i for i in range(300)],
        [1840] * 100 + [1840 / (1 + 30 * 0.7**i) for i in range(8)],
    ],
    ids=["warm-up", "first step", "quick start", "stumble", "short dip", "rhythm", "drift", "smoothed pause"],
)
def test_ordinary_life_is_no_slowdown(rates):
    assert assess(run(rates, 10), {}).slow is False


def test_lines_after_saves_do_not_count():
    assert assess(merge(run([1840] * 50, 20), run([600] * 5, 20, first=50, paused=True)), {}).slow is False


@pytest.mark.parametrize(
    ("before", "now", "slow", "baseline"),
    [
        ((1840, 1840, 1840), 1270, True, 1840),
        ((1840,), 1270, True, 1840),
        ((1840,), 1720, False, 1840),
        ((1840, 1835, 1845, 1840), 1745, True, 1840),
        ((1840, 1270, 1840), 1270, True, 1840),
        ((1840, 1840, 1270, 1270, 1270), 1270, True, 1840),
        ((1840, 1840, 2600, 1840), 1840, False, 1840),
        ((1840, 1840, 2600, 1840), 1270, True, 1840),
        ((1840, 1600, 2050), 1560, False, 1840),
        ((1840, 1840), 2400, False, 1840),
    ],
)
def test_a_short_run_against_earlier_ones(before, now, slow, baseline):
    speed = assess(run([now] * 5), earlier(*before))
    assert (speed.slow, speed.baseline, speed.now, speed.against, speed.dated) == (slow, baseline, now, "runs", False)


def test_a_named_baseline_is_taken_at_its_word():
    assert assess(run([1720] * 5), earlier(1840), named=True).slow


def test_unlike_runs_are_no_baseline():
    assert assess(run([1270] * 5, batch=32), earlier(1840, 1840, batch=64)) is None
    speed = assess(run([1270] * 20), earlier(1840, unit="tokens/s"))
    assert (speed.slow, speed.excuse) == (False, "the earlier runs had another measure of speed")


def test_a_run_that_is_still_warming_up_is_not_compared():
    assert assess(run([500] * 5), {"1": run([500] * 6 + [1840] * 30)}) is None


def test_a_summary_holds_the_speed_before_a_slowdown():
    assert summary(run([1840] * 30 + [1270] * 200, 10)).rate == 1840
