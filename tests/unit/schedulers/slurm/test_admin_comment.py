"""Harbor's line shares AdminComment with the site's own text."""

import pytest

from harbor_slurm.schedulers.slurm.admin_comment import merged


@pytest.mark.parametrize("theirs", ['"a"', "it's", "a\\b", "a\nb"])
def test_text_that_sacctmgr_would_alter_is_left_alone(theirs):
    assert merged(theirs, "clean", case_is_kept=True) is None


def test_an_earlier_verdict_is_replaced_in_place():
    assert merged("A [harbor: clean] b", "GPU", case_is_kept=True) == "A [harbor: GPU] b"


def test_capitals_are_not_risked_with_a_sacctmgr_that_lowers_them():
    assert merged("A", "GPU", case_is_kept=False) is None
    assert merged("a", "GPU", case_is_kept=False) == "a [harbor: gpu]"
