"""Processes on a GPU that belong to no job."""

from harbor_slurm.agent.orphan_processes import count_orphans
from harbor_slurm.collectors.sample import Sample
from tests.support.sysfs_trees import put


def test_a_process_that_has_exited_is_no_orphan(tmp_path):
    put(tmp_path, {"proc/7/comm": "python"})
    sample = Sample("nvml", 0)
    sample.processes, sample.values = {"gpu": [7, 8]}, {"gpu": {}}
    count_orphans(sample, {}, str(tmp_path))
    assert sample.values["gpu"] == {"gpu.leftover_processes": 1}
