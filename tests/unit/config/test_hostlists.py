"""Hostlists, by which settings name nodes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.util import hostlist
from harbor_slurm.util.errors import BadInput


def test_hostlists():
    assert hostlist.expand("r[1-2]n[09-10],login") == ["r1n09", "r1n10", "r2n09", "r2n10", "login"]
    assert hostlist.compress(["n10", "n9", "n01", "n02", "n", "m7"]) == "m7,n,n[9,01-02,10]"
    for text in ("n[2-1]", "n[a]", "n]", "n[0-999999999]", "n[0-999][0-999]"):
        with pytest.raises(BadInput):
            hostlist.expand(text)


@settings(derandomize=True)
@given(st.sets(st.from_regex(r"[ab]-?[0-9]{0,3}", fullmatch=True)))
def test_a_compressed_hostlist_expands_to_the_same_names(names):
    assert sorted(hostlist.expand(hostlist.compress(names))) == sorted(names)
