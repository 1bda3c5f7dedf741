from harbor_slurm.lab.fleet import SimulatedFleet


def test_a_fleet_reads_its_own_machines_after_another_fleet_was_made(tmp_path):
    first, second = (SimulatedFleet(tmp_path / name, ["n1"]) for name in ("first", "second"))
    second.machines["n1"].gpus[5].lost = "error"
    for fleet in (second, first):
        fleet.run(60)
    assert first.service.judge.node("n1").cause is None
    assert second.service.judge.node("n1").cause.signature == "gpu-off-the-bus"
