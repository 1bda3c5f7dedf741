"""Matches a node's Prologs and Epilogs to a job's attempts."""

import pytest

from harbor_slurm.cases import node_allocations
from harbor_slurm.model.bundle import HookEvent
from tests.support.records import attempt


@pytest.mark.parametrize("ahead", [0, 200, -200])
def test_hooks_pair_by_order_whatever_the_clock_says(ahead):
    times = [
        ("a", "prolog", 1000),
        ("b", "prolog", 1100),
        ("b", "epilog", 1150),
        ("b", "prolog", 1152),
        ("b", "epilog", 1160),
    ]
    paired = node_allocations.pair([(boot, HookEvent("1", hook, at + ahead, at + ahead)) for boot, hook, at in times])
    attempts = [attempt("1", 1000, 1090), attempt("1", 1100, 1150), attempt("1", 1152, 1160)]
    assert [len(allocation.hook_events) for allocation in paired] == [1, 2, 2]
    assert [node_allocations.allocation_of(attempt, attempts, paired, 0) for attempt in attempts] == paired
    assert [node_allocations.allocation_of(attempt, attempts, paired[1:], ahead) for attempt in attempts] == [
        None,
        *paired[1:],
    ]


@pytest.mark.parametrize(
    ("prolog", "epilog", "by_heartbeats", "offset"),
    [(160.5, 161, 0, 160.5), (-90, -89, 0, -90), (1, 0.5, 200, 0), (201, 202, 200, 200), (30, 1, 0, 0), (1, 60, 0, 0)],
)
def test_hooks_that_are_off_alike_tell_the_clock_of_their_time(prolog, epilog, by_heartbeats, offset):
    (allocation,) = node_allocations.pair(
        [("a", HookEvent("1", "prolog", 1000 + prolog, 0)), ("a", HookEvent("1", "epilog", 1090 + epilog, 0))]
    )
    assert node_allocations.clock_offset_in(allocation, attempt("1", 1000, 1090), by_heartbeats) == offset
