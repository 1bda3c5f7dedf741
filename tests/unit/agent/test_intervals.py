"""The recorder's timers, and the variable by which tests shorten them."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from harbor_slurm.agent import intervals
from harbor_slurm.agent.intervals import VARIABLE, Intervals
from harbor_slurm.util.errors import BadInput


def test_the_variable_changes_only_the_timers_that_it_names(monkeypatch):
    monkeypatch.setenv(VARIABLE, "heartbeat=1  follow=0.5")
    assert Intervals.from_environment() == Intervals(heartbeat=1, follow=0.5)


@pytest.mark.parametrize("text", ["hartbeat=1", "tick", "tick=0", "tick=-1", "tick=nan", "tick=inf", "tick=1s"])
def test_a_mistake_in_the_variable_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(BadInput, match=f"{VARIABLE}: '?{text.partition('=')[0]}"):
        Intervals.from_environment()


def test_nodes_that_start_together_fall_out_of_step(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(intervals, "time", clock)
    monkeypatch.setattr(intervals, "random", random.Random(1))
    fleet, beats = [intervals.Schedule(intervals.Intervals()) for _ in range(400)], Counter()
    for clock.now in range(0, 600, 2):
        beats[clock.now] = sum(node.is_due("heartbeat") for node in fleet)
    last = [count for second, count in beats.items() if second >= 300]
    assert beats[0] == 400 and 36 < sum(last) / len(last) < 42 and max(last) < 65
