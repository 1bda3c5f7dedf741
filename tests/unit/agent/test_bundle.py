"""A bundle that is damaged is refused."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.model import bundle
from harbor_slurm.util.errors import BadInput

BUNDLE = bundle.Bundle("n1", "boot", 5, 1, tables=[bundle.Table("gpu", "nvml", ["a.new.name"], [(1, [2])])])


@settings(derandomize=True)
@given(st.integers(0, len(bundle.encode(BUNDLE))), st.binary(max_size=4), st.integers(0, 200))
def test_a_spoiled_bundle_is_refused_or_unchanged(at, inserted, dropped):
    data = bundle.encode(BUNDLE)
    with suppress(BadInput):
        assert bundle.decode(data[:at] + inserted + data[at + dropped :]) == BUNDLE


@pytest.mark.parametrize(
    "fields",
    [{"node": "../x"}, {"node": "a\n"}, {"made": -1}, {"made": 1e300}, {"jobs": ["1 2"]}],
)
def test_a_bundle_with_impossible_values(fields):
    with pytest.raises(BadInput, match="damaged"):
        bundle.decode(bundle.encode(bundle.Bundle(**{"node": "n", "boot": "b", "made": 1, "monotonic": 1} | fields)))
