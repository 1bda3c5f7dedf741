"""Reading a node before a burn-in, and giving its reason back afterwards."""

import pytest

from harbor_slurm.schedulers import reasons
from harbor_slurm.schedulers.slurm import burn_in, burn_in_hold
from harbor_slurm.schedulers.slurm.node_control import SlurmNodeControl


@pytest.mark.parametrize(("gres", "count"), [("gpu:8", 8), ("gpu:a100:2(S:0,1),gpu:t4:1,shard:9", 3), ("(null)", 0)])
def test_a_nodes_gpus(gres, count):
    assert burn_in_hold.parse("n1", f"NodeName=n1 Arch=x86_64\n   Gres={gres}\n   State=IDLE\n").gpus == count


@pytest.mark.parametrize(
    ("before", "meanwhile", "theirs"),
    [
        ("harbor: riser", "smoke", "smoke"),
        ("harbor: riser | was: Kim", "smoke", "Kim | since: smoke"),
        ("harbor: riser | was: Kim", "harbor: ECC", "Kim"),
        ("harbor: riser", "Not responding", ""),
    ],
)
def test_a_persons_reason_outlives_a_burn_in(before, meanwhile, theirs):
    node = burn_in_hold.Node("n1", ["IDLE", "DRAIN"], meanwhile, "", None, [], 8)
    assert reasons.someone_elses(burn_in.reason_to_restore(before, node), SlurmNodeControl.automatic_reasons) == theirs
