from harbor_slurm.simulator.fleet import SimulatedFleet
from tests.support.operator_client import verdict_on


def test_a_fleet_reads_its_own_machines_after_another_fleet_was_made(tmp_path):
    first, second = (SimulatedFleet(tmp_path / name, ["n1"]) for name in ("first", "second"))
    second.machines["n1"].gpus[5].lost = "error"
    for fleet in (second, first):
        fleet.run(60)
    assert verdict_on(first.context.diagnoser, "n1").cause is None
    assert verdict_on(second.context.diagnoser, "n1").cause.signature == "gpu-off-the-bus"
