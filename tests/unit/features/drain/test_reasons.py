"""The reason that a drain leaves in the scheduler."""

import pytest

from harbor_slurm.schedulers import reasons


@pytest.mark.parametrize(
    ("present", "words", "front"),
    [
        ("harbor: DIMM swap; keep it out", "", "DIMM swap; keep it out; "),
        ("harbor: DIMM swap; gpu1 is hot [heat]; and 2 more | was: Kim", "riser", "riser; DIMM swap; "),
        ("harbor: riser; gpu1 is hot [heat]", "riser", "riser; "),
        ("harbor: gpu1 is hot [heat]", "", ""),
        ("Kim", "x" * 200, "x" * 200 + "; "),
    ],
)
def test_no_drain_loses_an_operators_words_or_the_cause(present, words, front):
    assert reasons.ours(present, words, [("gpu3 is lost; gone", "lost")]) == f"harbor: {front}gpu3 is lost, gone [lost]"
