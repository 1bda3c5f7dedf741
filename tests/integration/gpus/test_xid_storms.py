"""A storm of Xids on a simulated node."""

import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.simulated_jobs import job_with_xids


@pytest.mark.parametrize("storm", [1, 8, 200])
def test_a_gpu_that_is_lost_amid_a_programs_xids(tmp_path, storm):
    fleet = SimulatedFleet(tmp_path, ["n1"])
    diagnosis = job_with_xids(fleet, [*[(1, 0, 13)] * storm, (6, 6, 79)], then=6)
    assert diagnosis["verdict"] == "unconfirmed"
    assert {suspect["signature"] for suspect in diagnosis["suspects"]} == {"xid-application", "gpu-off-the-bus"}
