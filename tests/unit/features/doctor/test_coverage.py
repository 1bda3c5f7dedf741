"""The choice of nodes for the coverage table."""

from harbor_slurm.features.doctor.server_checks import coverage


def test_a_large_fleet_is_sampled_evenly():
    picked = coverage.sample([f"a{i:04}" for i in range(4000)], [f"b{i}" for i in range(96)])
    assert len(set(picked)) == coverage.SAMPLE and max(node for node in picked if node < "b") > "a3800"
    assert any(node.startswith("b") for node in picked)
