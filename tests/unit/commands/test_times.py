"""Times in the forms that sacct takes."""

from datetime import datetime

import pytest

from harbor_slurm.commands import times
from harbor_slurm.util.errors import BadInput

NOW = datetime(2026, 3, 11, 10, 30)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-01-02", (2026, 1, 2)),
        ("2026-01-02T03:04:05", (2026, 1, 2, 3, 4, 5)),
        ("2026-01-02 03:04", (2026, 1, 2, 3, 4)),
        ("01/02/25-03:04", (2025, 1, 2, 3, 4)),
        ("0102", (2026, 1, 2)),
        ("010225", (2025, 1, 2)),
        ("2:15 PM", (2026, 3, 11, 14, 15)),
        ("now-2hours", (2026, 3, 11, 8, 30)),
        ("now-90", (2026, 3, 11, 10, 28, 30)),
        ("noon", (2026, 3, 11, 12)),
    ],
)
def test_times_as_sacct_takes_them(text, moment):
    assert times.parse(text, NOW) == datetime(*moment).timestamp()


@pytest.mark.parametrize("text", ["", "soon", "2026-13-01", "now-3fortnights", "now-" + "9" * 400, "1900-01-01"])
def test_what_is_not_a_time(text):
    with pytest.raises(BadInput, match="is not a time"):
        times.parse(text, NOW)


def test_a_period_cannot_end_before_it_starts():
    with pytest.raises(BadInput, match="-S is later than -E"):
        times.period("2026-01-02", "2026-01-01")
