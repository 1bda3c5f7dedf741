"""A clock that is set back while a job runs. The recorder and the hooks are real."""

from tests.faults.stage import set_clock
from tests.integration.agent.test_recorder import OWN_ERROR, clock, recording  # noqa: F401 (fixtures)
from tests.support.site import outline
from tests.support.waiting import until

GSP = "Timeout after 6s of waiting for RPC response from GPU2 GSP!"


def test_the_job_keeps_both_halves_and_the_next_gets_neither(node, clock, recording):  # noqa: F811
    set_clock(clock, 100)
    recording().begin(1)
    node.machine.xid(2, 119, GSP)
    node.hook("healthcheck", gpus="")
    until(lambda: any(bundle.events for bundle in node.bundles()))
    set_clock(clock, 0)
    node.begin(2, gpus="2")
    assert outline(node.finish(job=1)) == "FAILED asserted faulty xid-fatal n1 gpu2"
    assert outline(node.finish(job=2, gpus="2")) == OWN_ERROR
