"""What proves a repair, and what does not."""

import pytest

from harbor_slurm.features.verify.api import SnapshotQuery, VerifyRequest
from harbor_slurm.model.load import Measurement
from harbor_slurm.util.errors import Refused
from tests.support.operator_client import BURN_IN

NARROW = "pcie-width-below-rated n2 gpu3"


def double_bit_error(operator, job=7, node="n2"):
    operator.double_bit_error(job, node)
    return operator.incidents()


def test_a_reboot_that_zeroes_the_counter_proves_nothing(operator):
    double_bit_error(operator)
    operator.act("n2")
    operator.fleet.machines["n2"].gpus[0].uncorrectable = 0
    operator.fleet.boot("n2")
    idle = operator.verify("n2")
    assert idle["outcome"] == "unproven" and "--burn-in" in idle["text"]
    on_the_cpu = [Measurement(test="gemm", value=1, loads_gpus=False)]
    assert operator.verify("n2", burn_in=on_the_cpu, load_began=operator.fleet.now)["outcome"] == "unproven"
    wrong = [Measurement(test="gpu-burn", device="gpu0", problem="7 wrong results")]
    assert operator.verify("n2", burn_in=wrong, load_began=operator.fleet.now)["outcome"] == "failed"
    assert operator.verify("n2", burn_in=BURN_IN, load_began=operator.fleet.now)["outcome"] == "passed"


def test_a_failed_burn_in_undoes_an_earlier_pass(operator):
    operator.narrow()
    operator.act("n2")
    operator.narrow(width=16)
    operator.verify("n2")
    operator.verify("n2", burn_in=[Measurement(test="gemm", problem="wrong results")], load_began=operator.fleet.now)
    assert operator.outlines() == [f"drained {NARROW}"] and operator.excluded() == "n2"


def test_a_fault_that_returns_under_load_fails_whatever_the_tools_say(operator):
    double_bit_error(operator)
    operator.act("n2")
    began = operator.fleet.now
    double_bit_error(operator, job=8)
    assert operator.verify("n2", burn_in=BURN_IN, load_began=began)["outcome"] == "failed"


def test_a_missing_gpu_or_another_fault_passes_no_node(operator):
    operator.narrow()
    operator.narrow(width=16)
    operator.fleet.machines["n2"].gpus[3].lost = "unplugged"
    operator.fleet.boot("n2")
    assert operator.verify("n2")["outcome"] == "failed"


def test_no_verification_on_an_old_snapshot(operator):
    operator.fleet.now += 5
    status = operator.ask(SnapshotQuery(["n2"]))
    assert status.waiting == ["n2"]
    with pytest.raises(Refused, match="no snapshot since"):
        operator.ask(VerifyRequest(["n2"], asked=status.asked, last_try=True))
