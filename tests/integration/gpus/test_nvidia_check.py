"""`harbor check` on a simulated node with one GPU in trouble."""

import pytest

from tests.support.gpu_verdicts import signatures_of


@pytest.mark.parametrize(
    ("state", "verdict"),
    [
        ({"errors": {"HandleByIndex": 8}}, "asserted gpu-power-missing!"),
        ({"errors": {"HandleByIndex": 11}}, "asserted gpu-init-failed!"),
        ({"errors": {"HandleByIndex": 16}}, "asserted gpu-reset-required!"),
        ({"errors": {"HandleByIndex": 4}}, "clean"),
        ({"recovery_action": 5}, "clean gpu-recovery-advised"),
        ({"repair_pending": True}, "clean row-remap-pending"),
        ({"architecture": 5, "remapped": (0, 1, 1, 0)}, "clean row-remap-pending"),
    ],
    ids=str,
)
def test_a_check_of_one_gpu(node, state, verdict):
    vars(node.machine.gpus[2]).update(state)
    node.machine.save()
    diagnosis = node.check_in_process(int(verdict.startswith("asserted")))
    assert signatures_of(diagnosis) == verdict
    assert {finding["device"] for finding in (diagnosis["cause"], *diagnosis["also"]) if finding} <= {"gpu2"}
