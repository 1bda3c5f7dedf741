"""An array with as many tasks as a site may allow."""

import pytest

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import Attempt


def attempt(start, end, **fields):
    usual = {"cluster": "c", "id": "1", "raw_id": 1, "name": "j", "user": "u", "uid": 1, "state": "FAILED"}
    return Attempt(**usual | {"submit": start, "start": start, "end": end} | fields)


@pytest.mark.slow
def test_an_array_of_10000_tasks_is_one_summary(fleet):
    now = int(fleet.now)
    fleet.scheduler.attempts = [
        attempt(now, now + 9, id=f"1_{task}", raw_id=task + 2, nodes=[f"n{task % 3 + 1}"], **ending)
        for task in range(10_000)
        for ending in [{"exit_code": 3} if task % 3 == 1 else {"state": "COMPLETED"}]
    ]
    lines = fleet.report(JobQuery(ids=["1"])).splitlines()
    assert "10,000 tasks: 6,667 COMPLETED, 3,333 FAILED" in lines[0] and "  Nodes     n2 (3,333)" in lines
    assert len(lines) < 20 and max(map(len, lines)) <= 100
