"""One reading that is too good is not what a device is held to from then on."""

import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.faults import adapter, gpu, json_diagnosis, load
from tests.support.operator_client import OperatorClient


def on_every_gpu(**values):
    return lambda machine: [vars(device).update(values) for device in machine.gpus]


MISREADINGS = {
    "19 NVLinks": gpu(nvlinks=[True] * 19),
    "19 NVLinks on every GPU": on_every_gpu(nvlinks=[True] * 19),
    "a width over the link's own limit": gpu(width=32),
    "a power limit": on_every_gpu(power_limit=900),
    "a port's rate": adapter(rate=800),
}


@pytest.mark.parametrize("one_bundle", [False, True])
@pytest.mark.parametrize("misread", MISREADINGS)
def test_a_brief_rise_is_forgotten_even_with_no_peers(tmp_path, misread, one_bundle):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=misread == "a port's rate")
    operator, machine = OperatorClient(fleet), fleet.machines["n1"]
    fleet.run(1)
    job = fleet.start(1, ["n1"])
    MISREADINGS[misread](machine)
    for change in (lambda: None, lambda: None, machine.repair, lambda: None):
        change()
        load(fleet, ["n1"])
        fleet.run(30, send=not one_bundle)
        assert operator.outlines() == []
    fleet.end(job)
    assert json_diagnosis(fleet)["verdict"] == "clean" and operator.outlines() == []


def test_a_first_reading_that_other_nodes_do_not_share_is_not_believed(fleet):
    MISREADINGS["19 NVLinks on every GPU"](fleet.machines["n2"])
    fleet.run(1)
    fleet.run(10)
    fleet.run(10, ["n2"])
    fleet.machines["n2"].repair()
    fleet.run(10)
    assert OperatorClient(fleet).outlines() == []


def test_a_rise_that_lasted_is_expected_from_then_on(tmp_path):
    fleet = SimulatedFleet(tmp_path, ["n1"], fitted_out=True)
    for rate, minutes in ((400, 1), (800, 1), (800, 20), (400, 1)):
        adapter(rate=rate)(fleet.machines["n1"])
        fleet.run(60 * minutes)
    (incident,) = OperatorClient(fleet).incidents()
    assert (incident["finding"]["device"], incident["finding"]["evidence"][0]["expected"]) == ("mlx5_2", 800)
