import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet


@pytest.fixture
def pair(tmp_path):
    """The first two nodes of `full_fleet`, for a test that reads no other."""
    return SimulatedFleet(tmp_path, ["n1", "n2"], ago=12 * 3600, fitted_out=True)
