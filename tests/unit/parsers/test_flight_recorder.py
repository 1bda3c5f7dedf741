"""Comparing a hung job's dumps names the rank that the others wait for."""

import pickle

import pytest

from harbor_slurm.parsers import flight_recorder
from tests.support.hung_jobs import Job


@pytest.mark.parametrize(
    ("fault", "event", "rank"),
    [({"python_stops": {6: 12}}, "job.rank_absent", 6), ({"gpu_fails": {1: 9}}, "job.gpu_stopped", 1)],
)
def test_the_rank_that_stopped_is_named(fault, event, rank):
    job = Job(**fault)
    dumps = [flight_recorder.read(f"trace_{number}", pickle.dumps(job.dump(number))) for number in job.programs]
    assert [(hit.name, hit.ranks) for hit in flight_recorder.compare(dumps).hits] == [(event, [rank])]
