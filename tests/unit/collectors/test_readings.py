"""Readings that need no declaration."""

import pytest

from harbor_slurm.agent.segment import Segment
from harbor_slurm.model.readings import READINGS, Reading, reading


@pytest.mark.parametrize(
    ("name", "described"),
    [
        ("host.context_switches_total", Reading("counter", "Context switches")),
        ("pump.leak_flag", Reading("state", "Leak", "flag")),
        ("pump.coolant_celsius", Reading("gauge", "Coolant", "C")),
    ],
)
def test_a_suffix_gives_a_reading_its_kind_and_unit(name, described):
    assert name in READINGS and READINGS[name] == READINGS.get(name) == reading(name) == described


@pytest.mark.parametrize("name", ["gpu.temprature", "net.snt_bytes", "errors_total", "host._total", ""])
def test_any_other_name_is_unknown_and_kept_as_a_gauge(name):
    assert name not in READINGS and READINGS.get(name) is None and reading(name) == Reading("gauge", name)
    with pytest.raises(KeyError):
        READINGS[name]


def test_a_misspelt_declared_name_is_never_taken_for_a_new_reading():
    assert [name for name in READINGS if f"x{name}" in READINGS] == []


def test_thinning_keeps_the_change_of_an_undeclared_counter():
    segment = Segment()
    for second in range(50):
        segment.add_row("", "pump", (1000 + second, {"pump.stalls_total": int(second >= 20)}), False)
    assert [time for time, _ in segment.contents()[0][0].rows] == [1000, 1019, 1020, 1049]
