"""Queue waits and the use of reservations."""

import msgspec
import pytest

from harbor_slurm.features.summary import demand, render, service
from harbor_slurm.render.display import Display
from harbor_slurm.schedulers.base import Booking, QueuedJob, QueueStats
from harbor_slurm.simulator.fleet import SimulatedFleet

HOUR, DAY = 3600, 86_400
SINCE, UNTIL = 10 * DAY, 11 * DAY


def ran(start, end, node, reservation="big"):
    """Returns a job that waited for a minute. Its start and end are in hours after SINCE."""
    start = SINCE + start * HOUR
    return QueuedJob("gpu", start - 60, start, end and SINCE + end * HOUR, reservation, (node,))


BOOKINGS = [Booking("big", SINCE - DAY, SINCE + 10 * HOUR, ["n1", "n2"]), Booking("full", SINCE, UNTIL + DAY, ["n3"])]
JOBS = [ran(-2, 2, "n1"), ran(1, 3, "n1"), ran(9, 20, "n2"), ran(4, 8, "n2", "other"), ran(0, None, "n3", "full")]
JOBS += [QueuedJob("gpu", UNTIL - 600, None, None), QueuedJob("gpu", UNTIL + 600, None, None)]


def test_waits_count_the_jobs_that_started_in_the_period_and_those_still_waiting():
    assert msgspec.to_builtins(demand.queues(JOBS, SINCE, UNTIL)) == [
        {"partition": "gpu", "started": 4, "median_wait": 60, "longest_wait": 60, "waiting": 1, "waiting_for": 600}
    ]


@pytest.fixture
def reply(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1", "n2", "n3"])
    fleet.run(1)
    del fleet.scheduler.node_states["n3"]
    fleet.scheduler.queue_stats = lambda since, until: QueueStats(JOBS, BOOKINGS)
    return service.summary_of(fleet.context, SINCE, UNTIL)


def test_only_a_wasted_reservation_is_named_and_only_the_schedulers_nodes_count(reply):
    assert [(use.node_hours, use.unused_node_hours) for use in reply.summary.reservations] == [(20, 16), (24, 0)]
    text = render.report(reply, Display()).text
    assert "n[1-2]: empty for 80% of the time held" in text and "full" not in text and reply.summary.nodes == 2
