"""The environment variable by which a test shortens the server's timers."""

import pytest

from harbor_slurm.server.intervals import VARIABLE, Intervals
from harbor_slurm.util.errors import BadInput


def test_it_changes_only_the_timers_that_it_names(monkeypatch):
    monkeypatch.setenv(VARIABLE, "poll=1 pause=0.25")
    assert Intervals.from_environment() == Intervals(poll=1, pause=0.25)


@pytest.mark.parametrize(("text", "why"), [("pol=1", "'pol' is none of"), ("poll=0", "above 0"), ("poll", "above 0")])
def test_a_mistake_in_it_is_named(monkeypatch, text, why):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(BadInput, match=why):
        Intervals.from_environment()
