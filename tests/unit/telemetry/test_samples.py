"""Turns an exporter's raw samples into one reading."""

from harbor_slurm.telemetry import samples
from harbor_slurm.telemetry.mapping import Rule, While


def points(*values):
    return [(30 * number, value) for number, value in enumerate(values)]


def test_blank_and_invalid_samples_are_dropped_before_scaling():
    rule = Rule("m", "gpu.power", valid=(0, 5000), scale=0.5)
    assert samples.converted(points(10, -1, 1002, 9000), rule, blank=[1000]) == [(0, 5)]


def test_a_counter_that_drops_to_zero_and_returns_has_not_risen_but_a_reset_is_kept():
    assert samples.without_dropouts(points(7, 0, 7)) == [(0, 7), (60, 7)]
    assert samples.without_dropouts(points(7, 0, 1)) == points(7, 0, 1)


def test_a_sum_is_taken_only_where_every_term_was_read():
    assert samples.total([points(1, 2, 3), [(0, 10), (60, 30)]]) == [(0, 11), (60, 33)]


def test_two_scrapers_of_one_counter_are_followed_one_at_a_time():
    assert samples.stitched([points(1, 2), [(10, 0), (40, 3)]]) == [(0, 1), (30, 2), (40, 3)]


def test_with_a_lag_a_guard_must_hold_on_both_sides():
    guard, load = While("gpu.utilization", above=50), points(90, 90, 90, 0)
    assert samples.guarded(points(5, 5, 1, 1), guard, load, lag=0) == points(5, 5, 1)
    assert samples.guarded(points(5, 5, 1, 1), guard, load, lag=10) == [(30, 5)]
