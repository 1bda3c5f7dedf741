import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.operator_client import OperatorClient


@pytest.fixture
def operator(request, tmp_path):
    fleet = SimulatedFleet(tmp_path, getattr(request, "param", ["n2"]))
    fleet.run(1)
    return OperatorClient(fleet)
