"""The quick test by bounds never rules out what the full test of a condition would find."""

from hypothesis import given, settings
from hypothesis import strategies as st

from harbor_slurm.engine.bounds import Bounds
from harbor_slurm.engine.conditions import PartEvidence, evaluate
from harbor_slurm.model.case import Expected
from harbor_slurm.model.readings import READINGS
from harbor_slurm.model.records import Series
from harbor_slurm.model.signature_conditions import Level
from harbor_slurm.signatures.library import as_shipped


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data())
def test_what_the_bounds_rule_out_does_not_hold(data):
    on_readings = {signature.id: signature for signature in as_shipped() if signature.inputs & READINGS.keys()}
    signature = on_readings[data.draw(st.sampled_from(list(on_readings)))]
    levels = [condition for condition in signature.conditions if isinstance(condition, Level)]
    limits = [level.limit for level in levels if not isinstance(level.limit, str)]
    values = st.sampled_from([0, 1, 4, 16, 500, 1e7, *limits, *(limit + 1 for limit in limits)])
    seen = PartEvidence()
    for name in sorted({name for condition in signature.conditions for name in condition.needs} & READINGS.keys()):
        points = [(60.0 * i, value) for i, value in enumerate(data.draw(st.lists(values, max_size=4)))]
        seen.series[name].append(Series("part", name, "source", "boot", points))
        seen.expected[name] = Expected("part", name, data.draw(values), "past")
    assert Bounds().may_hold(signature.when, seen) or not evaluate(signature.when, seen).truth
