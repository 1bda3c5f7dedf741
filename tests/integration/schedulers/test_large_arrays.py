"""An array of more tasks than a query may name ids."""

from harbor_slurm.features.jobs.api import JobQuery
from harbor_slurm.model.attempt import Attempt


def attempt(start, end, **fields):
    usual = {"cluster": "c", "id": "1", "raw_id": 1, "name": "j", "user": "u", "uid": 1, "state": "FAILED"}
    return Attempt(**usual | {"submit": start, "start": start, "end": end} | fields)


def test_an_array_of_1500_tasks_is_one_summary(fleet):
    now = int(fleet.now)
    fleet.scheduler.attempts = [
        attempt(now, now + 9, id=f"1_{task}", raw_id=task + 2, nodes=[f"n{task % 3 + 1}"], **ending)
        for task in range(1500)
        for ending in [{"exit_code": 3} if task % 3 == 1 else {"state": "COMPLETED"}]
    ]
    lines = fleet.report(JobQuery(ids=["1"])).splitlines()
    assert "1,500 tasks: 1,000 COMPLETED, 500 FAILED" in lines[0] and "  Nodes     n2 (500)" in lines
    assert len(lines) < 20 and max(map(len, lines)) <= 100
