"""Finding slow nodes from the speeds of pairs."""

from hypothesis import given
from hypothesis import strategies as st

from harbor_slurm.features.preflight.narrowing import narrow


def narrowed(speeds):
    def measure(pairs):
        assert len({node for pair in pairs for node in pair}) == 2 * len(pairs)
        batches.append(pairs)
        return [None if None in (speeds[a], speeds[b]) else min(speeds[a], speeds[b]) for a, b in pairs]

    batches = []
    return narrow(list(speeds), measure), len(batches)


@given(st.lists(st.floats(90, 100), min_size=3, max_size=40), st.data())
def test_one_slow_or_failing_node_is_found_in_five_batches(healthy, data):
    speeds = {f"n{index}": speed for index, speed in enumerate(healthy)}
    assert not narrowed(speeds)[0].slow
    node, speed = data.draw(st.sampled_from(list(speeds))), data.draw(st.sampled_from([0, 10, 60]))
    result, batches = narrowed(speeds | {node: speed})
    assert result.slow == {node: speed} and not result.unsure and batches <= 5


@given(st.lists(st.sampled_from([100, 100, 95, 40, 0, None]), min_size=2, max_size=16))
def test_a_healthy_node_is_never_named(speeds):
    result, _ = narrowed({str(index): speed for index, speed in enumerate(speeds)})
    assert all(speeds[int(node)] in (40, 0) for node in result.slow)


def test_no_node_is_named_of_two_or_where_all_fail():
    assert narrowed({"a": 100, "b": 10})[0].unsure == ["a", "b"]
    result, batches = narrowed(dict.fromkeys("abcdef", 0))
    assert not result.slow and batches == 1
