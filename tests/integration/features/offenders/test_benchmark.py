"""A short run of the accuracy benchmark."""

from benchmarks.offenders import play


def test_the_benchmark_finds_planted_nodes():
    tally = play(100, planted=True, days=70)
    assert tally["found", "all"] >= 2 and tally["alone", "bad"] >= 0.8 * tally["alone", "named"]
