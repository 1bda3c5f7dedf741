"""What a burn-in makes of the ways in which its job can go."""

import pytest

from harbor_slurm.config import Settings
from harbor_slurm.features.loadtests import burn_in, remote, suite
from harbor_slurm.model.load import Measurement
from harbor_slurm.schedulers.base import TaskResult
from harbor_slurm.simulator.scheduler import SimulatedScheduler
from harbor_slurm.util.errors import Refused
from harbor_slurm.util.process import Output

GEMM = Measurement(test="gemm", device="gpu0", value=640)


def printed(*measurements):
    return "\n".join(remote.encode_answer("n1", suite.Answer(list(measurements))))


def burn(text, taken_out_for=None):
    scheduler = SimulatedScheduler(["n1"])
    scheduler.cordon("n1", "riser")
    scheduler.run_task = lambda node, task: TaskResult(Output(text, 0), taken_out_for)
    return burn_in.run(Settings(), "n1", 60, str, scheduler)


def test_the_nodes_measurements_come_back():
    assert burn(f"a banner\n{printed(GEMM)}\n") == [GEMM]


def test_a_node_that_was_taken_out_under_load_fails_whatever_it_measured():
    problems = [measurement.problem for measurement in burn(printed(GEMM), "smoke")]
    assert problems == [None, "it was taken out of service under load: smoke"]


def test_an_answer_that_was_cut_off_is_a_failure():
    (measurement,) = burn(f"{printed(GEMM)[:-9]}\nKilled")
    assert measurement.problem == "the job ended before its results: Killed"


@pytest.mark.parametrize(
    ("text", "why"), [("Harbor is not installed on n1", "needs this release"), (printed(), "has no load tool")]
)
def test_a_node_that_lacks_the_means_is_not_blamed(text, why):
    with pytest.raises(Refused, match=why):
        burn(text)
