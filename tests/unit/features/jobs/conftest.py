import pytest

from harbor_slurm.simulator.fleet import SimulatedFleet


@pytest.fixture(scope="package")
def day(tmp_path_factory):
    """A fleet whose jobs have all ended. Tests only read it."""
    fleet = SimulatedFleet(tmp_path_factory.mktemp("day"), ["n1", "n2"])
    fleet.end(fleet.start(7, ["n1", "n2"], name="a-long-name", workdir="/home/ana/run7"), "FAILED", 2)
    fleet.end(fleet.start(8, ["n1"], name="=a|b\x1b[2J"))
    submit = int(fleet.now)
    for task, error in enumerate(["", "KeyError: 'shard 1'", "KeyError: 'shard 2'"]):
        attempt = fleet.start(20 + task, ["n1"], [task], id=f"20_{task}", name="sweep", submit=submit)
        traceback = f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n{error}\n'
        fleet.end(attempt, *(("FAILED", 1) if error else ()), output=error and traceback)
    attempt = fleet.start(9, ["n2"])
    fleet.machines["n2"].gpus[5].lost = "error"
    fleet.machines["n2"].xid(5, 79, "GPU has fallen off the bus.")
    fleet.run(30)
    fleet.end(attempt, "FAILED", 1)
    fleet.store.attempts.put(fleet.scheduler.attempts)
    return fleet
