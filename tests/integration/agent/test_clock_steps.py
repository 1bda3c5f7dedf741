"""A clock that is wrong, or is set while a job runs. The recorder and the hooks are real."""

import pytest

from tests.faults.stage import compile_preload, set_clock
from tests.support.node import FAST, OWN_ERROR
from tests.support.site import outline
from tests.support.waiting import until

GSP = "Timeout after 6s of waiting for RPC response from GPU2 GSP!"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_preload(tmp_path_factory.mktemp("preload"))


@pytest.fixture
def clock(node, library):
    set_clock(node.folder / "clock", 0)
    preload = {"LD_PRELOAD": str(library), "LAB_CLOCK": str(node.folder / "clock")}
    node.loader |= preload
    node.environment |= preload
    return node.folder / "clock"


def test_a_fault_by_a_clock_that_is_minutes_ahead_is_still_the_jobs(node, clock):
    set_clock(clock, 160)
    node.start_recorder(**FAST)
    node.begin()
    node.machine.xid(2, 119, GSP)
    assert outline(node.finish()) == "FAILED asserted faulty xid-fatal n1 gpu2"


def test_a_clock_that_is_set_back_gives_no_job_anothers_fault(node, clock, recording):
    recording().begin(1)
    node.machine.xid(2, 119, GSP)
    assert outline(node.finish(job=1)) == "FAILED asserted faulty xid-fatal n1 gpu2"
    set_clock(clock, -200)
    node.begin(2)
    set_clock(clock, 0)  # in place of 200 s of work
    assert outline(node.finish(job=2)) == OWN_ERROR


def test_a_clock_that_is_set_right_twice_gives_no_job_anothers_fault(node, clock, recording):
    set_clock(clock, 100)
    recording().begin(1)
    node.finish(job=1)
    set_clock(clock, 0)
    node.begin(2)
    set_clock(clock, 100)
    assert outline(node.finish(job=2)) == OWN_ERROR
    set_clock(clock, 0)
    node.begin(3)
    node.machine.xid(2, 119, GSP)
    assert outline(node.finish(job=3)) == "FAILED asserted faulty xid-fatal n1 gpu2"
    assert outline(node.report(2)) == OWN_ERROR


def test_the_job_keeps_both_halves_and_the_next_gets_neither(node, clock, recording):
    set_clock(clock, 100)
    recording().begin(1)
    node.machine.xid(2, 119, GSP)
    node.hook("healthcheck", gpus="")
    until(lambda: any(bundle.events for bundle in node.bundles()))
    set_clock(clock, 0)
    node.begin(2, gpus="2")
    assert outline(node.finish(job=1)) == "FAILED asserted faulty xid-fatal n1 gpu2"
    assert outline(node.finish(job=2, gpus="2")) == OWN_ERROR
