"""The recorder's timers, and the variable by which tests shorten them."""

import pytest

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
