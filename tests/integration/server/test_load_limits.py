"""What keeps the server's work, and its calls to Slurm, within bounds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.scale import traffic
from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.simulator.fleet import SimulatedFleet
from harbor_slurm.util.errors import Unreachable
from harbor_slurm.util.token_bucket import TokenBucket
from tests.support.waiting import until


def test_questions_past_the_limit_share_the_next_poll(tmp_path):
    fleet, asked = SimulatedFleet(tmp_path, [], ago=0), []
    correlator = fleet.context.correlator
    correlator.lookups = TokenBucket(0, 1)
    fleet.scheduler.attempts_of = lambda ids, timeout: asked.append(list(ids)) or []
    correlator.look_up(["1"], 1)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(correlator.look_up, [str(number)], 60) for number in (2, 3, 4)]
        until(lambda: len(correlator.wanted) == 3)
        correlator.poll()
    assert asked == [["1"], ["2", "3", "4"]] and [future.exception() for future in waiting] == [None] * 3
    with pytest.raises(Unreachable, match="too busy"):
        correlator.look_up(["5"], 0.01)


@pytest.mark.real_peer
@pytest.mark.parametrize("tls", [False, True])
def test_the_real_server_stores_all_of_a_small_fleets_burst(tmp_path, tls):
    figures = traffic.measure(tmp_path, 6, warm_up=0, seconds=1, curve="prime256v1" if tls else None)
    assert (figures["lost"], figures["incidents"]) == (0, 0)


@pytest.mark.parametrize(("busy", "ago", "awaited"), [(False, 1, True), (True, 1, False), (False, 60, False)])
def test_a_report_waits_only_for_output_that_will_come_soon(fleet, busy, ago, awaited):
    attempt = fleet.start(1, ["n1"])
    fleet.run(60)
    deliver = fleet.deliver
    fleet.deliver = lambda sent: sent.outputs or deliver(sent)  # no node has read the output yet
    fleet.end(attempt, "FAILED", 1)
    fleet.now += ago
    fleet.context.is_busy = lambda: busy
    assert fleet.ask(JobQuery(ids=["1"])).awaits_output is awaited
