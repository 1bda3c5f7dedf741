"""Time in which Slurm had suspended a job is neither a hang nor a loss of speed."""

import random

import pytest

from tests.support.faults import gpu, json_diagnosis, load
from tests.support.simulated_jobs import PAIR, text, train
from tests.support.site import outline


class Job:
    def __init__(self, fleet, job=1):
        self.fleet, self.attempt, self.noise = fleet, fleet.start(job, PAIR, name="train-run"), random.Random(job)

    def works(self, rates):
        load(self.fleet, PAIR, power=600)
        for rate in rates:
            self.fleet.work(60, PAIR)
            lines = [f"{rate * self.noise.gauss(1, 0.004):.0f} samples/s\n" for _ in range(6) if rate]
            self.fleet.prints(self.attempt, "".join(lines))
        return self

    def is_silent(self, minutes):
        """A rank that is stopped in a collective leaves the others' GPUs spinning, as in a hang."""
        load(self.fleet, ["n1"], utilization=100, power=130)
        load(self.fleet, ["n2"], utilization=0, power=70)
        for seconds in (30, 60 * minutes - 60, 30):
            self.fleet.run(seconds, PAIR)
            self.fleet.prints(self.attempt)
        return self

    def is_suspended(self, minutes):
        self.attempt.suspended += 60 * minutes
        return self.is_silent(minutes)

    def ends(self, state="COMPLETED"):
        self.fleet.end(self.attempt, state)
        return json_diagnosis(self.fleet, self.attempt.raw_id)


@pytest.mark.parametrize("rate", [1840, None])
def test_a_suspension_is_no_hang(fleet, rate):
    diagnosis = Job(fleet).works([rate] * 6).is_suspended(30).ends("CANCELLED")
    assert (diagnosis["hang"], diagnosis["slowdown"], outline(diagnosis)) == (
        None,
        None,
        "CANCELLED asserted cleared cancelled",
    )


def test_a_hang_after_a_suspension_counts_in_full(fleet):
    diagnosis = Job(fleet).works([1840] * 4).is_suspended(30).works([1840] * 4).is_silent(10).ends("TIMEOUT")
    assert diagnosis["hang"]["seconds"] == pytest.approx(600, abs=5)


def test_of_a_hang_that_was_suspended_only_the_rest_counts(fleet):
    diagnosis = Job(fleet).works([1840] * 4).is_silent(10).is_suspended(30).ends("TIMEOUT")
    assert diagnosis["hang"]["seconds"] == pytest.approx(600, abs=5)
    assert diagnosis["cost"]["gpu_hours"] == pytest.approx(16 / 6, abs=0.05)


def test_a_rate_that_is_a_mean_since_the_start_is_no_slowdown_and_no_baseline(fleet):
    means = [1840 * minute / (minute + 30) for minute in range(11, 21)]
    diagnosis = Job(fleet).works([1840] * 10).is_suspended(30).works(means).ends()
    assert outline(diagnosis) == "COMPLETED clean cleared" and "Slurm suspended it" in text(fleet, 1)
    assert train(fleet, 2, [1270] * 3)["slowdown"]["baseline"] == pytest.approx(1840, abs=10)


def test_gang_scheduling_that_halves_the_rate_is_no_slowdown_and_no_baseline(fleet):
    train(fleet, 1, [1840] * 3)
    diagnosis = train(fleet, 2, [920] * 6, suspended=180)
    assert (outline(diagnosis), diagnosis["cost"]["gpu_hours"]) == ("COMPLETED clean cleared", 0)
    assert train(fleet, 3, [1840] * 3)["speed"]["runs"] == ["1"]


def test_a_slowdown_apart_from_the_suspension_is_still_traced(fleet):
    job = Job(fleet).works([1840] * 4).is_suspended(30).works([1840] * 6)
    gpu(width=4)(fleet.machines["n2"])
    diagnosis = job.works([1270] * 4).ends()
    assert (
        outline(diagnosis) == "COMPLETED asserted faulty pcie-width-below-rated n2 gpu3"
        and diagnosis["cause"]["slowed"]
    )


def test_a_failed_job_loses_no_time_in_which_it_was_suspended(fleet):
    diagnosis = Job(fleet).works([1840] * 3).is_suspended(30).works([1840] * 3).ends("FAILED")
    assert diagnosis["cost"]["gpu_hours"] == pytest.approx(1.6, abs=0.02)
